"""Evidence that a core equals the golden model: stimulus, checks, coverage, and failures cut short."""

from hwperceptron.verification.junit import junit_text
from hwperceptron.verification.specs import random_core
from hwperceptron.verification.suite import Failure, Report, replay, verify

__all__ = ["Failure", "Report", "junit_text", "random_core", "replay", "verify"]
