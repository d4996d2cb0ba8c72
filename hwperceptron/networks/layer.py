"""One layer of a network."""

from dataclasses import dataclass, field

from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights


@dataclass(frozen=True)
class Layer:
    """A core, and the weights that it holds after reset."""

    spec: CoreSpec
    weights: Weights = field(hash=False)

    def __post_init__(self) -> None:
        vars(self)["weights"] = Weights.of(self.spec, self.weights.w, self.weights.bias)
        self.weights.seal()  # netlists are cached by them
