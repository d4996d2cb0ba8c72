"""Setting test rows aside by their content, so that no row, and no copy of it, is both learnt and tested."""

import contextlib
import hashlib
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from hwperceptron.data import Classes, Encoder, Table, cells
from hwperceptron.errors import InputError
from hwperceptron.model import Model
from hwperceptron.model.origin import Holdout
from hwperceptron.spec.formats import Reals
from hwperceptron.values import Flags, Indices

Hashes = NDArray[np.uint64]

_BLOCK = 1 << 15  # cells hashed at a time, which stay in the processor's cache
_UNSURE_BITS = 22  # of a float64, which another program may change when it saves the table again
_DRAWS = 16  # copies of a row stay together, so one draw can miss the share and another is tried
_NEAR = 0.002  # of the test rows that were asked for: a draw that misses by no more is taken


def draw_holdout(table: Table, classes: Classes, share: float, seed: int) -> tuple[Holdout, Flags]:
    """That share of each class, as near as can be, and the rows that it holds. Each class keeps a row."""
    encoder = Encoder.fit(table, "none")  # only to learn which columns give inputs
    ignored = _unused_columns(table, encoder)
    hashes, labels = row_hashes(table, encoder, ignored), classes.indices(table.labels)
    members = [np.flatnonzero(labels == label) for label in range(len(classes))]
    sizes = np.array([len(rows) for rows in members])
    wanted = share_of_each(sizes, share)
    possible = np.minimum(wanted, np.maximum(sizes - 1, 0))

    draws = []
    for salt in np.random.default_rng([seed, 0]).integers(2**53, size=_DRAWS).tolist():
        keys = _keys(hashes, salt)
        by_class = [_cut(keys[rows], count, share) for rows, count in zip(members, wanted, strict=True)]
        cuts, counts = zip(*by_class, strict=True)
        missed = np.abs(possible - counts).sum()
        draws.append((missed, Holdout(share, seed, salt, cuts, ignored)))
        if missed <= _NEAR * wanted.sum():
            break
    holdout = min(draws, key=lambda draw: draw[0])[1]
    held = _held(holdout, hashes, labels)
    if not held.any():
        raise InputError(
            f"holding out {share:g} of {len(np.unique(hashes)):,} different rows leaves none to test on; "
            "use more"
        )
    return holdout, held


def share_of_each(sizes: Indices, share: float) -> Indices:
    """That share of each class's rows. Rounding the running total makes the sum come out right."""
    return np.asarray(np.diff(np.rint(np.cumsum(sizes) * share), prepend=0), np.int64)


def held_rows(table: Table, model: Model, holdout: Holdout) -> Flags:
    """Which of these rows belong to a holdout that was drawn earlier."""
    hashes = row_hashes(table, model.encoder, holdout.ignored)
    return _held(holdout, hashes, model.classes.indices(table.labels))


def repeats(table: Table, learnt: Table, model: Model) -> Flags:
    """Which rows of `table` are also in `learnt`, with the same label."""
    ignored = set(_unused_columns(learnt, model.encoder))
    if model.bank is not None:
        ignored.discard(model.bank.input(0).column)
    ours, theirs = (
        row_hashes(rows, model.encoder, ignored) + model.classes.indices(rows.labels).astype(np.uint64)
        for rows in (table, learnt)
    )
    return np.isin(ours, theirs)


def rows_digest(table: Table, model: Model) -> int:
    """Of the cells that give the model its inputs, in the order of the rows."""
    hashes = row_hashes(table, model.encoder, _unused_columns(table, model.encoder))
    return int.from_bytes(hashlib.blake2b(hashes.astype("<u8").tobytes(), digest_size=6).digest())


def first_copies(table: Table) -> Indices:
    """For each row, the number of the first with the same cells."""
    encoder = Encoder.fit(table, "none")
    hashes = row_hashes(table, encoder, _unused_columns(table, encoder))
    _, first, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    return first[copy_of]


def row_hashes(table: Table, encoder: Encoder, ignored: Collection[int] = ()) -> Hashes:
    """A sum over each row's cells, to which zeros add nothing, so that sparse and dense rows agree."""
    values, words = encoder.aligned(table)
    if not isinstance(values, np.ndarray):
        terms = _cell_hashes(values.data) * _column_factors(values.indices)
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
        return np.asarray(np.diff(totals[values.indptr]))
    columns = np.arange(values.shape[1])
    factors = _column_factors(columns) * ~np.isin(columns, list(ignored))
    stand_ins = {at: _as_numbers(known) for at, known in words.items() if factors[at]}
    hashes, step = np.empty(len(values), np.uint64), 1 + _BLOCK // len(columns)
    for first in range(0, len(values), step):
        block = values[first : first + step].copy()
        for at, numbers in stand_ins.items():
            block[:, at] = numbers[np.nan_to_num(block[:, at], nan=-1).astype(np.intp)]
        hashes[first : first + step] = _cell_hashes(block) @ factors
    return hashes


def _unused_columns(table: Table, encoder: Encoder) -> tuple[int, ...]:
    if table.sparse:
        return ()
    used = {encoder.input(index).column for index in range(encoder.inputs)}
    return tuple(column for column in range(encoder.columns) if column not in used)


def _held(holdout: Holdout, hashes: Hashes, labels: Indices) -> Flags:
    return (_keys(hashes, holdout.salt) < np.array(holdout.cuts)[labels]) & (labels >= 0)


def _cut(keys: Reals, wanted: float, share: float) -> tuple[float, int]:
    """A cut with about `wanted` of these keys below it, but never all, and how many there are.

    It lies as near to `share` as that allows, so that rows which come later are split alike.
    """
    distinct, copies = np.unique(keys, return_counts=True)
    if not len(distinct):
        return share, 0
    below = np.cumsum(copies) - copies
    least = int(wanted > 0 and len(distinct) > 1)
    taken = least + int(np.abs(below[least:] - wanted).argmin())
    lowest = np.nextafter(distinct[taken - 1], 1) if taken else 0.0
    return float(np.clip(share, lowest, distinct[taken])), int(below[taken])


def _keys(hashes: Hashes, salt: int) -> Reals:
    """From 0 to 1, evenly spread."""
    return (_mixed(hashes + np.uint64(salt)) >> np.uint64(11)) * 2.0**-53


def _as_numbers(words: Sequence[str]) -> Reals:
    """A number for each word, whatever its spelling and its place in the list; then NaN, for no word."""

    def number(key: str) -> float:
        with contextlib.suppress(ValueError):
            return float(key)  # as it is read in a file whose column happens to hold only numbers
        digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=6).digest()
        return float(int.from_bytes(digest))

    return np.array([*(number(cells.word_key(word)) for word in words), np.nan])


def _cell_hashes(values: Reals) -> Hashes:
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)  # one NaN, and one zero
    return _mixed((bits + np.uint64(1 << _UNSURE_BITS - 1)) >> np.uint64(_UNSURE_BITS))


def _column_factors(columns: NDArray[np.integer]) -> Hashes:
    return _mixed(columns.astype(np.uint64) + np.uint64(1)) | np.uint64(1)


def _mixed(bits: Hashes) -> Hashes:
    """SplitMix64's finaliser. Saved holdouts depend on every step of the hash, so it must never change."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
