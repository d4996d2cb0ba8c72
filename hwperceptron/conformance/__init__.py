"""Hardware against the golden model."""

from hwperceptron.conformance.activity import Activity
from hwperceptron.conformance.checked import CheckedCore, CheckedDevice, Run

__all__ = ["Activity", "CheckedCore", "CheckedDevice", "Run"]
