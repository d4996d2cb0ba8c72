"""The model file: JSON, exact, and with nothing in it that runs."""

import contextlib
import dataclasses
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import orjson

from hwperceptron._support.checks import whole
from hwperceptron._support.file_names import MODEL_FILE
from hwperceptron._support.files import MARK
from hwperceptron.data import Classes, Encoder
from hwperceptron.design import RULES, STAGES, Design, Stage
from hwperceptron.errors import InputError
from hwperceptron.golden.sample import Remembered
from hwperceptron.model import older
from hwperceptron.model.origin import Origin
from hwperceptron.model.state import State
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.arrays import Role
from hwperceptron.values import Exemplars, Weights

VERSION = 3
MAX_BYTES = 1 << 30

_SAME = "weights"  # stands for a copy of the kept weights
_CRC = "weights_crc"  # in the state: of the kept weights as they were saved, which shows an edit
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
T = TypeVar("T")


def text(
    design: Design,
    encoder: Encoder,
    classes: Classes,
    bank: Encoder | None,
    state: State | None,
    origin: Origin,
) -> Iterator[str]:
    """The file, in pieces."""
    spec, weights = design.spec, design.weights

    def plain(value: Any) -> Any:
        if isinstance(value, Remembered):
            return _memory_json(value)
        if not isinstance(value, Weights):
            return value
        return _SAME if value == weights else weights_json(spec, value)

    kept = weights_json(spec, weights)
    parts = {
        "about": MARK,
        "version": VERSION,
        "core": spec.options(),
        "stages": stages_json(tuple(stage for stage in design.stages if stage.has_units)),
        "classes": classes.to_json(),
        "weights": kept,
        "encoder": encoder.to_json(),
        "bank": bank and bank.to_json(),
        "origin": origin.to_json(),
        "state": state and {name: plain(value) for name, value in vars(state).items()} | {_CRC: _crc(kept)},
    }
    for number, (name, part) in enumerate(parts.items()):
        yield f'{"," if number else "{"}\n  "{name}": '
        yield from _json(part)
    yield "\n}\n"


def _json(value: Any) -> Iterator[str]:
    """As `json.dumps`, which takes ten times as long for an array of millions."""
    if isinstance(value, np.ndarray):
        yield orjson.dumps(np.ascontiguousarray(value), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    elif isinstance(value, dict) and value:
        for number, (name, item) in enumerate(value.items()):
            yield f"{', ' if number else '{'}{json.dumps(str(name))}: "
            yield from _json(item)
        yield "}"
    else:
        yield json.dumps(value, allow_nan=False, default=np.ndarray.tolist)


def weights_json(spec: CoreSpec, weights: Weights) -> dict[str, Any]:
    """An event core lists only its non-zero weights, with their flat positions `at`."""
    bias = weights.bias + 0.0  # adding zero turns -0.0 into 0.0
    arrays = {name: np.atleast_1d(values + 0.0) for name, values in weights.arrays.items()}
    if not spec.events:
        return {"w": weights.w + 0.0, "bias": bias} | arrays
    at = np.flatnonzero(weights.w)
    return {"at": at, "w": weights.w.reshape(-1)[at], "bias": bias} | arrays


def _memory_json(memory: Remembered) -> dict[str, Any]:
    """Events are listed as in a CSR matrix."""
    exemplars, x = memory.exemplars, memory.exemplars.x
    parts = {"seen": memory.seen, "turn": memory.turn, "labels": exemplars.labels, "banks": exemplars.banks}
    if isinstance(x, np.ndarray):
        return parts | {"x": x + 0.0}
    return parts | {"x": x.data, "indices": x.indices, "starts": x.indptr}


def _memory(inlet: CoreSpec, data: Any) -> Remembered:
    rows, x = len(data["labels"]), data["x"]
    if "starts" in data:
        from scipy.sparse import csr_array

        parts = (
            _numbers(x, (len(x),)),
            _numbers(data["indices"], (len(x),), "i"),
            _numbers(data["starts"], (rows + 1,), "i"),
        )
        x = csr_array(parts, shape=(rows, inlet.inputs))
        x.check_format()
    else:
        x = _numbers(x, (rows, inlet.inputs))
    checked = Exemplars.quantise(inlet, x, data["labels"], banks=data["banks"])
    seen = _numbers(data["seen"], (len(data["seen"]),))
    turn = whole("turn", data["turn"], 0, len(seen) - 1)
    _require((seen >= 0).all() and (seen % 1 == 0).all())
    return Remembered(dataclasses.replace(checked, x=x * 1.0, step=1.0, clipped=0), seen * 1.0, turn)


def _crc(weights: dict[str, Any]) -> int:
    """Of what `weights_json` gives."""
    crc = 0
    for values in weights.values():
        crc = zlib.crc32(np.ascontiguousarray(values, "<f8").data, crc)
    return crc


def stages_json(stages: tuple[Stage, ...]) -> list[dict[str, Any]]:
    """Each stage's kind and fields. A field may be a spec, or a design of its own."""

    def plain(value: Any) -> Any:
        if not isinstance(value, Design):
            return {"core": value.options()} if isinstance(value, CoreSpec) else value
        weights = weights_json(value.spec, value.layer.initial_weights)
        return {"core": value.spec.options(), "weights": weights, "stages": stages_json(value.stages)}

    kinds = {kind: name for name, kind in STAGES.items()}
    return [
        {"kind": kinds[type(stage)]}
        | {field.name: plain(getattr(stage, field.name)) for field in dataclasses.fields(stage)}
        for stage in stages
    ]


def _parts(path: Path) -> dict[str, Any]:
    """The file's JSON, brought up to the present format."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{path} is over {MAX_BYTES >> 30} GiB, too large for a model; give a {MODEL_FILE}"
            )
        with path.open("rb") as file:
            raw = file.read(path.stat().st_size or 1 << 26)  # a pipe has no size
    except OSError as error:
        raise InputError(
            f"cannot read the model {path}: {error.strerror}; give the {MODEL_FILE} that a run saved"
        ) from None
    try:
        parts = json.loads(raw)
    except (ValueError, RecursionError):
        if MARK.encode() in raw[:100] and raw.lstrip().startswith(b"{"):
            raise _damaged(path, "it is cut short or not JSON") from None
        parts = None
    if not isinstance(parts, dict) or parts.get("about") != MARK:
        raise InputError(f"{path} is not a model file; give the {MODEL_FILE} that a run saved")
    version = parts.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} has model format {version}, and this hwperceptron reads {VERSION}; install a newer one"
        )
    if type(version) is not int or version < 1:
        raise _damaged(path, "it has no valid version")

    try:
        return older.upgraded(parts, version)
    except _MALFORMED:
        raise _damaged(path, "a part of it is missing or malformed") from None


def read(path: Path, model: Callable[..., T]) -> T:
    """The file's parts, handed to `model`."""
    with contextlib.suppress(OSError):  # which reading it then reports
        path = path / MODEL_FILE if path.is_dir() else path
    parts = _parts(path)

    def part(name: str, parse: Callable[[Any], Any], optional: bool = False) -> Any:
        try:
            return None if optional and parts[name] is None else parse(parts[name])
        except InputError as error:
            raise _damaged(path, f"in {name!r}, {str(error).partition(';')[0]}") from None
        except _MALFORMED:
            raise _damaged(path, f"{name!r} is missing or malformed") from None

    spec = part("core", _spec)
    if spec.rule not in RULES:
        raise InputError(
            f"{path} needs the rule {spec.rule!r}; open it in a program that gives that to add_rule"
        )
    blank = part("stages", lambda data: Design.of(spec, None, stages_from_json(data)))
    weights = part("weights", lambda data: _on_grid(blank, _weights(blank, data)))
    others = (
        part("encoder", Encoder.from_json),
        part("classes", Classes.from_json),
        part("bank", _bank, optional=True),
        part("state", lambda data: _state(blank, weights, data), optional=True),
        tuple(stage for stage in blank.stages if stage.has_units),
        part("origin", Origin.from_json),
    )
    try:
        return model(spec, weights, *others)
    except InputError:
        raise _damaged(path, "its core does not fit its encoder, classes or stages") from None


def _damaged(path: Path, how: str) -> InputError:
    return InputError(f"{path} is damaged ({how}); restore it or train again")


def _require(sound: Any) -> None:
    if not sound:
        raise ValueError


def _require_fields(data: Any, kind: Any) -> None:
    _require(data.keys() == {field.name for field in dataclasses.fields(kind)})


def _spec(data: Any) -> CoreSpec:
    _require_fields(data, CoreSpec)
    return CoreSpec.from_options(data)


def stages_from_json(data: Any) -> tuple[Stage, ...]:
    def value(plain: Any) -> Any:
        if not isinstance(plain, dict):
            return plain
        spec = _spec(plain["core"])
        if plain.keys() == {"core"}:
            return spec
        blank = Design.of(spec, None, stages_from_json(plain["stages"]))
        return blank.with_weights(_on_grid(blank, _weights(blank, plain["weights"])))

    stages = []
    for saved in data:
        kind, fields = STAGES[saved["kind"]], {name: value(saved[name]) for name in saved.keys() - {"kind"}}
        _require_fields(fields, kind)
        stages.append(kind(**fields))
    return tuple(stages)


def _bank(data: Any) -> Encoder:
    bank = Encoder.from_json(data)
    _require(bank.sparse and len(bank.categories) == bank.columns)
    _require(sum(map(bool, bank.categories.values())) == 1)
    return bank


def _numbers(data: Any, shape: tuple[int, ...], kinds: str = "if") -> Any:
    values = np.array(data)
    _require(values.shape == shape and (values.dtype.kind in kinds or not values.size))
    _require(np.isfinite(values).all())
    return values


def _weights(design: Design, data: Any) -> Weights:
    held = [array for array in design.arrays if array.role is Role.MODEL]
    arrays = {
        array.name: _numbers(data[array.name], array.shape or (1,)).reshape(array.shape) for array in held
    }
    weights = Weights.zeros(design.spec).with_arrays(arrays)
    weights.bias[...] = _numbers(data["bias"], weights.bias.shape)
    if "at" in data:
        at = _numbers(data["at"], (len(data["at"]),), "i").astype(np.int64)
        _require((np.diff(at, prepend=-1) > 0).all())
        weights.w.reshape(-1)[at] = _numbers(data["w"], at.shape)
    else:
        weights.w[...] = _numbers(data["w"], weights.w.shape)
    return weights


def _on_grid(design: Design, weights: Weights) -> Weights:
    return design.with_weights(weights.on(design.spec).seal()).weights


def _state(design: Design, kept: Weights, data: Any) -> State:
    fields = dict(data)
    crc = fields.pop(_CRC)
    _require_fields(fields, State)
    for name in ("last", "best", "total"):
        if data[name] == _SAME:
            fields[name] = kept
        elif data[name] is not None or name == "last":
            weights = _weights(design, data[name])
            fields[name] = weights if name == "total" else _on_grid(design, weights)
    fields["memory"] = None if data["memory"] is None else _memory(design.inlet, data["memory"])
    state = State(kept).given(**fields)
    _require((state.total is None) == (state.summed == 0))
    edited = crc is not None and crc != _crc(weights_json(design.spec, kept))
    return state.starting_at(kept) if edited else state
