"""The options of a core's memory of past exemplars, and the names of its register arrays."""

import zlib
from typing import Any, NamedTuple, Self

from hwperceptron._support.checks import flag, whole
from hwperceptron._support.words import counted
from hwperceptron.errors import InputError

MAX_MEMORY = 1 << 16
MAX_STORED_INPUTS = 1 << 24
MAX_REHEARSALS = 1023
MAX_HORIZON = (1 << 31) - 1  # with no other horizon, the count of exemplars seen stops here
DEFAULT_REHEARSALS = 32

GENERATOR, REHEARSALS, TURN = "MEMORY_GENERATOR", "MEMORY_REHEARSALS", "MEMORY_TURN"
HELD, SEEN = "MEMORY_HELD", "MEMORY_SEEN"
LABELS, BANKS, EVENTS = "MEMORY_LABELS", "MEMORY_BANKS", "MEMORY_EVENTS"
INPUTS, INDICES = "MEMORY_INPUTS", "MEMORY_INDICES"


class Shares(NamedTuple):
    """A balanced memory has a share for each class, and any other has one for all."""

    number: int
    slots: int  # in each
    horizon: int  # at which each one's count of exemplars seen stops

    @classmethod
    def of(cls, slots: int, classes: int, balance: bool, horizon: int | None) -> Self:
        number = classes if balance else 1
        return cls(number, slots // number, MAX_HORIZON if horizon is None else horizon // number)


def first_state(seed: int) -> int:
    """The random generator's state after reset, which is never 0."""
    return 1 + zlib.crc32(f"memory {seed}".encode()) % ((1 << 32) - 1)


def memory_options(memory: Any, rehearse: Any, balance: Any, horizon: Any, classes: int) -> dict[str, Any]:
    """The four options, checked and filled in, as `CoreSpec` holds them. A memory of 0 is none."""
    slots, balance = whole("memory", memory or 0, 0, MAX_MEMORY), flag("balance", balance)
    if not slots:
        for name, value in {"rehearse": rehearse, "balance": balance, "horizon": horizon}.items():
            if value:
                raise InputError(f"{name} is a setting of the core's memory; add --memory N, such as 1024")
        return {"memory": None, "rehearse": None, "balance": False, "horizon": None}
    if balance and slots < classes:
        raise InputError(f"a balanced memory has a share for each class; use --memory {classes} or more")
    rehearse = whole("rehearse", DEFAULT_REHEARSALS if rehearse is None else rehearse, 0, MAX_REHEARSALS)
    horizon = None if horizon is None else whole("horizon", horizon, slots, MAX_HORIZON)
    return {"memory": slots, "rehearse": rehearse, "balance": balance, "horizon": horizon}


def describe_memory(slots: int, rehearse: int | None, balance: bool, horizon: int | None) -> str:
    text = f"{'balanced ' if balance else ''}memory of {slots:,} with {counted(rehearse or 0, 'rehearsal')}"
    return text + (f" and a horizon of {horizon:,}" if horizon else "")
