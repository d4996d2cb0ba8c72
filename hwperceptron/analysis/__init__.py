"""What one unit can learn, with proof.

    explain(x, labels, spec, saturations=0) -> str | None

says in a sentence or two why training did not converge and what to do next. `x` holds the training rows
as the quantiser gets them (scaled, real; an array or a SciPy sparse matrix), `labels` their class numbers,
and `saturations` is the run's count. It never loads SciPy, and returns None at once on large data.
"""

from hwperceptron.analysis.diagnosis import explain

__all__ = ["explain"]
