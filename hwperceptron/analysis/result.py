"""What an analysis found: plain values, for the terminal, for JSON and for reports."""

from dataclasses import dataclass
from typing import Any

from hwperceptron._support.shown import Shown
from hwperceptron.analysis.convergence import Guarantee, safe_bits, weight_format
from hwperceptron.analysis.separability import Verdict, all_separable
from hwperceptron.analysis.truth_table import TruthTable
from hwperceptron.data import Encoder, Table
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, Format


@dataclass(frozen=True)
class UnitAnalysis:
    """One class against the rest."""

    label: int  # the number of the class that the unit fires for
    before: Verdict  # on the values as given, before scaling and quantisation
    after: Verdict  # on the real values that the core sees
    unquantised: Guarantee | None  # on the scaled values
    guarantee: Guarantee | None  # on the real values that the core sees


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Shown):
    """All that `analyze` proves about one data set and one core."""

    _kind = "analysis"

    spec: CoreSpec
    x: Any  # the scaled inputs, an array or a CSR array, before quantisation
    labels: Codes
    classes: tuple[Any, ...]  # the name of each class number
    clipped: int  # inputs that lie outside the input format's range
    units: tuple[UnitAnalysis, ...]
    by_winner: bool | None  # whether the largest sum can name every class; None if not looked at
    separating_format: Format | None  # for inputs, where quantisation costs separability
    truth_table: TruthTable | None
    table: Table | None = None  # what was read, and how it became `x`; None for inputs that came encoded
    encoder: Encoder | None = None
    run_spec: CoreSpec | None = None  # with `run`'s default rule and margin, unless they are the textbook's

    @property
    def separable(self) -> bool | None:
        """Every class against the rest, before quantisation. None is undecided."""
        return all_separable([unit.before for unit in self.units])

    @property
    def separable_quantised(self) -> bool | None:
        return all_separable([unit.after for unit in self.units])

    @property
    def update_bound(self) -> int | None:
        """The most exemplars on which any unit can learn, from zero weights that never saturate."""
        return sum(each.updates for each in self._guarantees) if self._guarantees else None

    @property
    def safe_weight_bits(self) -> int | None:
        """Bits, with the core's fraction, that no weight can outgrow."""
        return safe_bits(self._guarantees) if self._guarantees else None

    @property
    def safe_weight_format(self) -> Format | None:
        """Those bits as a format, unless they are more than a core can have."""
        return weight_format(self.spec, bits) if (bits := self.safe_weight_bits) else None

    @property
    def _guarantees(self) -> list[Guarantee]:
        found = [unit.guarantee for unit in self.units if unit.guarantee]
        return found if len(found) == len(self.units) else []
