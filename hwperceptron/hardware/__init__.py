"""The circuit, in PyRTL: the only description of the hardware."""

from hwperceptron.hardware.core import build_core, core_latency
from hwperceptron.hardware.timing import Timing

__all__ = ["Timing", "build_core", "core_latency"]
