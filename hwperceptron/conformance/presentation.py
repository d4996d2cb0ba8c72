"""What a `Runner` gives back for a stream of exemplars."""

from dataclasses import dataclass, field

from hwperceptron.conformance.tally import Tally
from hwperceptron.uart.client import LineUse
from hwperceptron.values import Indices, Results


@dataclass(kw_only=True)
class Presentation(Tally):
    """One stream of exemplars through a design."""

    results: Results  # empty if they were not kept, as are `result_cycles`
    result_cycles: Indices
    """From the first beat offered to each result taken, both included. A serial line gives none."""
    cycles: int  # the same for the last result; 0 on a board, which does not tell
    seconds: float  # spent simulating; checking is left out
    line: LineUse = field(default_factory=LineUse)
