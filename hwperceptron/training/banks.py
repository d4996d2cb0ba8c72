"""Setting aside the column that names each row's bank."""

import dataclasses

import numpy as np

from hwperceptron._support.words import number_text
from hwperceptron.data import Encoder, Table, cells
from hwperceptron.errors import InputError
from hwperceptron.spec.limits import MAX_BANKS


def split_bank(table: Table, column: str | int, banks: int | None) -> tuple[Table, Encoder]:
    """The table with that column blanked, so that it gives no input, and an encoder of that column alone.

    Whole numbers below `banks` are bank numbers. Other values are numbered in sorted order.
    """
    layout = table.layout
    if table.sparse:
        raise InputError("sparse data has no column to name a bank; leave out --bank")
    position = layout.find(column, "--bank")
    if position not in layout.kept:
        raise InputError(f"{layout.name(position)} is the label or was left out; choose another --bank")
    at = layout.kept.index(position)
    seen = np.unique(table.values[:, at])
    if np.isnan(seen).any() or len(seen) > MAX_BANKS:
        raise InputError(
            f"{layout.name(position)} must name one of up to {MAX_BANKS:,} banks in every row; "
            "fill it in or choose another --bank"
        )
    if at in table.words:
        names = sorted((table.words[at][int(code)] for code in seen), key=cells.word_key)
    else:
        numbered = banks is not None and seen[0] >= 0 and seen[-1] < banks and (seen == np.rint(seen)).all()
        names = [number_text(number) for number in (np.arange(float(banks or 0)) if numbered else seen)]
    categories = {other: names if other == at else [] for other in range(len(layout.kept))}
    zeros = np.zeros(len(names))
    values = table.values.copy()
    values[:, at] = np.nan
    blanked = dataclasses.replace(table, values=values, words={**table.words, at: []})
    return blanked, Encoder(layout, categories, zeros, zeros + 1, zeros, sparse=True)
