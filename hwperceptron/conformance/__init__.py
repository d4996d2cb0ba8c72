"""Hardware against the golden model."""

from hwperceptron.conformance.activity import Tallied, Tally
from hwperceptron.conformance.checked import CheckedCore, CheckedDevice, Presentation

__all__ = ["CheckedCore", "CheckedDevice", "Presentation", "Tallied", "Tally"]
