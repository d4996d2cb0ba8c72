"""Networks of cores. Each is a `Topology`: one netlist, and one golden model composed from the one rule.

`hwperceptron.training.networks` makes models of them, which are trained, saved and exported as any other.
"""

from hwperceptron.networks.layer import Layer
from hwperceptron.networks.topologies import MAX_LAYERS, Chain, Madaline, Symmetric

__all__ = ["MAX_LAYERS", "Chain", "Layer", "Madaline", "Symmetric"]
