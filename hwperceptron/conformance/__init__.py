"""Hardware against the golden model: the scoreboard, and the `Runner` under every simulation."""

from hwperceptron.conformance.checked_core import CheckedCore
from hwperceptron.conformance.checked_device import CheckedDevice
from hwperceptron.conformance.presentation import Presentation
from hwperceptron.conformance.runner import Runner
from hwperceptron.conformance.tally import Tally

__all__ = ["CheckedCore", "CheckedDevice", "Presentation", "Runner", "Tally"]
