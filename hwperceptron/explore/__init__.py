"""The search for the smallest core that does a job.

found = explore("breast_cancer", min_accuracy=0.97, lanes=30, out="build")     # or explore(X, y)
found.recommended.spec, found.model, found.front
"""

from hwperceptron.explore.area import Estimate, estimate_area
from hwperceptron.explore.result import Candidate, Exploration, Needs
from hwperceptron.explore.search import explore

__all__ = ["Candidate", "Estimate", "Exploration", "Needs", "estimate_area", "explore"]
