"""The one training path, for the command line, Python and the estimator.

    run = train("penguins.csv", label="species", holdout=0.2, lanes=2)     # or train(X, y)
    run.model, run.history, run.stream.cycles, run.scores.test.accuracy, run.unquantised

Weights from elsewhere come in through `from_weights` and `from_classifier`, and networks from
`feed_forward`, `recurrent`, `symmetric` and `store`.
"""

from hwperceptron.model import Score
from hwperceptron.training.classifier import from_classifier
from hwperceptron.training.given import Loaded, from_weights
from hwperceptron.training.loop import Epoch
from hwperceptron.training.networks import feed_forward, layer, recurrent, store, symmetric
from hwperceptron.training.record import Run, Scores
from hwperceptron.training.trainer import Interrupted, train

__all__ = [
    "Epoch",
    "Interrupted",
    "Loaded",
    "Run",
    "Score",
    "Scores",
    "feed_forward",
    "from_classifier",
    "from_weights",
    "layer",
    "recurrent",
    "store",
    "symmetric",
    "train",
]
