"""The options that a core on the bus `bare` refuses."""

from collections.abc import Mapping
from typing import Any

from hwperceptron.errors import InputError

MAX_WEIGHTS = 4096
"""Not counting biases. Every bit of a weight is a flip-flop."""

_LACKS = {
    "events": "takes every input, and no events; use --no-events",
    "memory": "has no memory; leave out --memory",
    "raw_format": "has no scaler; leave out --raw-format",
    "halvings": "has one rate; leave out --halvings",
}


def check_bare(options: Mapping[str, Any]) -> None:
    for name, lack in _LACKS.items():
        if options[name]:
            raise refusal(lack)
    if options["banks"] > 1:
        raise refusal("has one set of weights; leave out --bank and --banks")
    if (weights := options["inputs"] * options["units"]) > MAX_WEIGHTS:
        raise refusal(f"holds up to {MAX_WEIGHTS:,} weights, not {weights:,}; use fewer inputs or units")


def refusal(cause_and_remedy: str) -> InputError:
    return InputError(f"a bare core {cause_and_remedy}, or use another --bus")
