"""Hardware against the golden model."""

from hwperceptron.conformance.activity import Activity
from hwperceptron.conformance.checked import CheckedCore, CheckedDevice, Presentation

__all__ = ["Activity", "CheckedCore", "CheckedDevice", "Presentation"]
