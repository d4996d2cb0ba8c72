"""Finding the first difference between the hardware and the golden model, and saying what it is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hwperceptron.errors import MismatchError
from hwperceptron.packets import Bytes, pack_results
from hwperceptron.simulation.sink import UNKNOWN_CYCLE
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import result_layout
from hwperceptron.values import Results, Weights


def compare_results(hardware: Results, golden: Results, place: Callable[[int], str]) -> None:
    """Raise at the first difference. `place` says where the kth result belongs."""
    wrong = {
        name: np.argwhere(column != getattr(golden, name))[0]
        for name, column in vars(hardware).items()
        if not np.array_equal(column, getattr(golden, name))
    }
    if wrong:
        name = min(wrong, key=lambda name: (wrong[name][0], name != "bad"))
        at = tuple(wrong[name])
        where = place(int(at[0])) + (f", unit {at[1]}" if len(at) > 1 else "")
        raise mismatch(where, name, getattr(hardware, name)[at], getattr(golden, name)[at])


def compare_beats(spec: CoreSpec, beats: Bytes, golden: Results, place: Callable[[int], str]) -> None:
    """Every bit of the result stream, padding included. The scoreboard sees to TLAST."""
    size = result_layout(spec).framing.tdata_bits // 8
    beats, expected = beats[:, :size], pack_results(spec, golden)[:, :size]
    if not np.array_equal(beats, expected):
        beat, byte = np.argwhere(beats != expected)[0]
        result, within = divmod(int(beat), len(beats) // len(golden))
        raise mismatch(
            place(result), f"byte {byte} of beat {within}", beats[beat, byte], expected[beat, byte]
        )


def compare_weights(hardware: Weights, golden: Weights, when: str) -> None:
    if hardware == golden:
        return
    for ours, theirs in ((hardware.w, golden.w), (hardware.bias, golden.bias)):
        if not np.array_equal(ours, theirs):
            bank, unit, *index = at = tuple(np.argwhere(ours != theirs)[0])
            where = f"{when}, unit {unit}" + (f" of bank {bank}" if len(ours) > 1 else "")
            raise mismatch(where, f"weight {index[0]}" if index else "the bias", ours[at], theirs[at])


def at_cycle(cycle: Any) -> str:
    return "" if cycle == UNKNOWN_CYCLE else f", cycle {cycle}"


def mismatch(where: str, what: str, hardware: Any, golden: Any) -> MismatchError:
    ours, theirs = (
        int(v) if isinstance(v, bool | np.bool_) else np.asarray(v).item() for v in (hardware, golden)
    )
    return MismatchError(f"{where}: {what} is {ours} in the hardware but {theirs} in the golden model")
