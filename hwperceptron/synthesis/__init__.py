"""What a core costs and how fast it runs on an FPGA, or what it costs in standard cells.

result = synthesize(CoreSpec(30, lanes=1), part="ice40-up5k")     # or a Model
result.area.luts, result.mhz, result.rates
"""

from hwperceptron.synthesis.bitstream import Build, build
from hwperceptron.synthesis.liberty import CellSynthesis
from hwperceptron.synthesis.measure import Synthesis, synthesize
from hwperceptron.synthesis.pace import Pace, simulate_pace
from hwperceptron.synthesis.parts import PARTS, Area

__all__ = [
    "PARTS",
    "Area",
    "Build",
    "CellSynthesis",
    "Pace",
    "Synthesis",
    "build",
    "simulate_pace",
    "synthesize",
]
