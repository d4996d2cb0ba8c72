"""Networks of cores. Each is a `Topology`: one netlist, and one golden model composed from the one rule.

`hwperceptron.training.networks` makes models of them, which are trained, saved and exported as any other.
"""

from hwperceptron.networks.layer import Layer
from hwperceptron.networks.topologies import Chain, Madaline, Symmetric

__all__ = ["Chain", "Layer", "Madaline", "Symmetric"]
