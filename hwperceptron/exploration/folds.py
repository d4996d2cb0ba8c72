"""The rows that a search uses: a sample of the table, split into folds."""

import dataclasses

import numpy as np

from hwperceptron.data import Classes, Table
from hwperceptron.training.holdout import first_copies, share_of_each
from hwperceptron.values import Indices


def sample(table: Table, share: float, seed: int) -> Table:
    """That share of each class's rows, in file order. A class of any size keeps one."""
    grouped, sizes = _by_class(table, seed)
    starts, counts = np.cumsum(sizes) - sizes, np.maximum(share_of_each(sizes, share), 1)
    chosen = np.zeros(len(table), bool)
    chosen[grouped] = np.arange(len(table)) < np.repeat(starts + counts, sizes)
    return dataclasses.replace(table.take(chosen), grid=None)  # workers need not be sent the other rows


def assign_folds(table: Table, folds: int, seed: int) -> Indices:
    """Each row's fold. Classes are dealt out evenly, and a row's copies follow it so that none is learnt."""
    fold_of_row = np.empty(len(table), np.int64)
    fold_of_row[_by_class(table, seed)[0]] = np.arange(len(table)) % folds
    return np.unique(fold_of_row[first_copies(table)], return_inverse=True)[1]


def splits(table: Table, fold_of_row: Indices) -> list[tuple[Table, Table]]:
    """Training and test rows for each fold. A single fold is both."""
    if not fold_of_row.any():
        return [(table, table)]
    return [(table.take(fold_of_row != k), table.take(fold_of_row == k)) for k in np.unique(fold_of_row)]


def _by_class(table: Table, seed: int) -> tuple[Indices, Indices]:
    """The row numbers class by class, shuffled within each, and the size of each class."""
    labels = Classes.fit(table).indices(table.labels)
    shuffled = np.random.default_rng([seed, 0]).permutation(len(table))  # epochs are numbered from 1
    return shuffled[np.argsort(labels[shuffled], kind="stable")], np.bincount(labels)
