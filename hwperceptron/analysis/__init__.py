"""What one unit can learn, with proof.

    analysis = analyze("iris")                     # or analyze(X, y, input_format="s10/5")
    analysis.separable, analysis.units[1].before.contradiction, analysis.safe_weight_format

`analyze_inputs` does the same for inputs that are already encoded, and `separate` answers for one unit.

    explain(x, labels, spec, saturations=0) -> str | None

says in a sentence or two why training did not converge and what to do next. `x` holds the training rows
as the quantiser gets them (scaled, real; an array or a SciPy sparse matrix), `labels` their class numbers,
and `saturations` is the run's count. It never loads SciPy, and returns None at once on large data.
"""

from hwperceptron.analysis.analyzer import analyze, analyze_inputs, separate
from hwperceptron.analysis.convergence import Guarantee
from hwperceptron.analysis.diagnosis import explain, explain_run
from hwperceptron.analysis.proofs import Contradiction, Plane
from hwperceptron.analysis.result import Analysis, UnitAnalysis
from hwperceptron.analysis.separability import Verdict
from hwperceptron.analysis.truth_table import Inequality, TruthTable

__all__ = [
    "Analysis",
    "Contradiction",
    "Guarantee",
    "Inequality",
    "Plane",
    "TruthTable",
    "UnitAnalysis",
    "Verdict",
    "analyze",
    "analyze_inputs",
    "explain",
    "explain_run",
    "separate",
]
