"""The stages that a model file can name."""

from hwperceptron.design.banked import Madaline, Symmetric
from hwperceptron.design.fire_bits import Feedback, Hidden
from hwperceptron.design.learning_hidden import LearningHidden
from hwperceptron.design.memory import Memory
from hwperceptron.design.scaler import Scaler
from hwperceptron.design.stage import Stage

STAGES: dict[str, type[Stage]] = {
    "scaler": Scaler,
    "memory": Memory,
    "learning_hidden": LearningHidden,
    "hidden": Hidden,
    "feedback": Feedback,
    "madaline": Madaline,
    "symmetric": Symmetric,
}
