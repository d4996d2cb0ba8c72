"""A learning perceptron in hardware, simulated cycle by cycle and checked bit for bit."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.5.0"

# Names load on first use, so that the command line starts without NumPy, LLVM or scikit-learn.
_HOMES = {
    "CheckedCore": "conformance",
    "CheckedDevice": "conformance",
    "CoreSpec": "spec",
    "Design": "design",
    "Exemplars": "values",
    "Format": "spec.formats",
    "HardwarePerceptron": "estimator",
    "InputError": "errors",
    "MismatchError": "errors",
    "Model": "model",
    "Rule": "design",
    "SimulatedBoard": "uart",
    "Traffic": "simulation",
    "Weights": "values",
    "add_rule": "design",
    "analyze": "analysis",
    "build": "synthesis",
    "compare_vectors": "verification",
    "explore": "exploration",
    "export_core": "export",
    "export_tiny_tapeout": "export",
    "feed_forward": "training",
    "from_classifier": "training",
    "from_weights": "training",
    "layer": "training",
    "pack": "packets",
    "read_core": "spec.corefile",
    "recurrent": "training",
    "replay": "verification",
    "show": "report",
    "store": "training",
    "symmetric": "training",
    "synthesize": "synthesis",
    "train": "training",
    "verify": "verification",
    "write_report": "report",
    "write_run": "report.run_folder",
    "write_vectors": "verification",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from hwperceptron.analysis import analyze as analyze
    from hwperceptron.conformance import CheckedCore as CheckedCore
    from hwperceptron.conformance import CheckedDevice as CheckedDevice
    from hwperceptron.design import Design as Design
    from hwperceptron.design import Rule as Rule
    from hwperceptron.design import add_rule as add_rule
    from hwperceptron.errors import InputError as InputError
    from hwperceptron.errors import MismatchError as MismatchError
    from hwperceptron.estimator import HardwarePerceptron as HardwarePerceptron
    from hwperceptron.exploration import explore as explore
    from hwperceptron.export import export_core as export_core
    from hwperceptron.export import export_tiny_tapeout as export_tiny_tapeout
    from hwperceptron.model import Model as Model
    from hwperceptron.packets import pack as pack
    from hwperceptron.report import show as show
    from hwperceptron.report import write_report as write_report
    from hwperceptron.report.run_folder import write_run as write_run
    from hwperceptron.simulation import Traffic as Traffic
    from hwperceptron.spec import CoreSpec as CoreSpec
    from hwperceptron.spec.corefile import read_core as read_core
    from hwperceptron.spec.formats import Format as Format
    from hwperceptron.synthesis import build as build
    from hwperceptron.synthesis import synthesize as synthesize
    from hwperceptron.training import feed_forward as feed_forward
    from hwperceptron.training import from_classifier as from_classifier
    from hwperceptron.training import from_weights as from_weights
    from hwperceptron.training import layer as layer
    from hwperceptron.training import recurrent as recurrent
    from hwperceptron.training import store as store
    from hwperceptron.training import symmetric as symmetric
    from hwperceptron.training import train as train
    from hwperceptron.uart import SimulatedBoard as SimulatedBoard
    from hwperceptron.values import Exemplars as Exemplars
    from hwperceptron.values import Weights as Weights
    from hwperceptron.verification import compare_vectors as compare_vectors
    from hwperceptron.verification import replay as replay
    from hwperceptron.verification import verify as verify
    from hwperceptron.verification import write_vectors as write_vectors


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
