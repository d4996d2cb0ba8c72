"""Designs: a layer, and the stages in front of it. Each part joins its hardware half to its golden half."""

from hwperceptron.design.banked import Madaline, Symmetric
from hwperceptron.design.design import Design
from hwperceptron.design.fire_bits import Feedback, Hidden
from hwperceptron.design.layer import Layer
from hwperceptron.design.learning_hidden import LearningHidden
from hwperceptron.design.rules import RULES, Rule, add_rule
from hwperceptron.design.stage import Stage
from hwperceptron.design.stages import STAGES

__all__ = [
    "RULES",
    "STAGES",
    "Design",
    "Feedback",
    "Hidden",
    "Layer",
    "LearningHidden",
    "Madaline",
    "Rule",
    "Stage",
    "Symmetric",
    "add_rule",
]
