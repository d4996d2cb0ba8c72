"""Which rows a run learns and which it tests on. A resumed run never holds out a row that it has learnt."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hwperceptron._support.words import counted, listed
from hwperceptron.data import Classes, Table
from hwperceptron.errors import InputError
from hwperceptron.model import Model, Origin
from hwperceptron.model.origin import Holdout, HoldoutLast, checked_share
from hwperceptron.training.holdout import draw_holdout, held_rows, rows_digest
from hwperceptron.training.tables import DataOptions, read_data
from hwperceptron.values import Flags, Indices

_FEWEST_IN_A_LOG = 100  # rows; in fewer, labels may come in runs by chance


class Split(NamedTuple):
    """The rows of a run's data, and how any were held out."""

    training: Table
    held: Table | None = None
    holdout: Holdout | None = None
    last_share: float | None = None
    warning: str | None = None

    def warnings(self, classes: Classes) -> Iterator[str]:
        if self.warning:
            yield self.warning
        if self.held is not None and self.last_share is not None:  # a random holdout draws from each class
            tested = set(classes.indices(self.held.labels).tolist())
            if absent := [repr(label) for index, label in enumerate(classes.labels) if index not in tested]:
                yield (
                    f"no test row has the label {listed(absent)}, so the test says nothing of that class; "
                    "try a larger --holdout-last"
                )

    def origin_of(self, model: Model, learnt: bool) -> Origin:
        """The model's origin after a run, with what a resumed run needs to split the rows in the same way."""
        last = None
        if self.last_share is not None:
            last = HoldoutLast(self.last_share, len(self.training), rows_digest(self.training, model))
        return Origin(model.origin.learnt or learnt, self.holdout, model.origin.unclipped, last)


class TestOptions(NamedTuple):
    """The three ways to choose test rows."""

    test: Any
    holdout: float | None
    holdout_last: float | None

    def check(self) -> None:
        given = [name for name, value in zip(self._fields, self, strict=True) if value is not None]
        if len(given) > 1:
            first, second = (name.replace("_", "-") for name in given[:2])
            raise InputError(f"--{first} and --{second} both choose the test rows; give only one")

    def check_resumed(self, origin: Origin, seed: int | None) -> None:
        """Refuse options that would test a resumed model on rows that it has learnt."""
        if not origin.learnt or self.test is not None:
            return
        for option, asked, recorded in (
            ("--holdout", self.holdout, origin.holdout),
            ("--holdout-last", self.holdout_last, origin.holdout_last),
        ):
            if asked is not None and recorded is None:
                raise InputError(
                    f"the resumed model records no holdout of this kind, so {option} would test on rows that "
                    "it has learnt; give new rows with --test, or train anew"
                )
        drawn = origin.holdout
        if drawn and (self.holdout not in (None, drawn.share) or seed not in (None, drawn.seed)):
            raise InputError(
                "another --holdout or --seed would test on rows that the resumed model has learnt; "
                "leave them out"
            )

    def split(self, table: Table, resumed: Model | None, classes: Classes | None, seed: int) -> Split:
        if self.test is not None:
            return Split(table)
        if resumed is not None and resumed.origin.learnt:
            if drawn := resumed.origin.holdout:
                return _by_content(table, drawn, held_rows(table, resumed, drawn))
            if recorded := resumed.origin.holdout_last:
                return self._in_order_again(table, resumed, recorded)
        elif self.holdout is not None:
            share = checked_share(self.holdout)
            return _at_random(table, share, classes or Classes.fit(table), seed)
        elif self.holdout_last is not None:
            return _in_order_anew(table, checked_share(self.holdout_last, "--holdout-last"), classes)
        return Split(table)

    def _in_order_again(self, table: Table, resumed: Model, recorded: HoldoutLast) -> Split:
        """Only if the rows begin with all that the model has learnt are the later ones known to be new."""
        asked = self.holdout_last
        share = recorded.share if asked is None else checked_share(asked, "--holdout-last")
        learnt = f"the {counted(recorded.learnt, 'row')} that the resumed model has learnt"
        if rows_digest(table.take(slice(recorded.learnt)), resumed) != recorded.digest:
            cause = f"these rows do not begin with {learnt}, so it may have learnt any of them"
            if asked is None:
                return Split(table, warning=f"{cause}; none is held out, so give new rows with --test")
            raise InputError(f"{cause}; leave out --holdout-last, and give new rows with --test")
        count = _rows_before(table, share)
        if count < recorded.learnt and share > recorded.share:
            raise InputError(f"--holdout-last {share:g} would test on some of {learnt}; leave it out")
        split = _in_order(table, share, max(count, recorded.learnt))
        if split.held is None:
            return split._replace(warning=f"no row follows {learnt}; give rows to test on with --test")
        return split

    def read(self, model: Model, reading: DataOptions) -> Table:
        """The rows of `test`, read as the model's training rows were."""
        if isinstance(self.test, tuple):
            table = read_data(self.test[0], self.test[1], DataOptions(**reading.of_file), model)
        else:
            table = model.read(self.test, labelled=True, **reading.of_file)
        if table.labels is None:
            raise InputError("the test rows have no labels; give test=(X, y)")
        return table


def _by_content(table: Table, holdout: Holdout, held: Flags) -> Split:
    if held.all():
        raise InputError("the resumed model holds out every one of these rows; give rows to learn too")
    return Split(table.take(~held), table.take(held) if held.any() else None, holdout)


def _at_random(table: Table, share: float, classes: Classes, seed: int) -> Split:
    split = _by_content(table, *draw_holdout(table, classes, share, seed))
    if not _is_log(classes.indices(table.labels), _rows_before(table, share)):
        return split
    return split._replace(
        warning="labels come in runs, as in a log, so a random holdout may score too well; "
        f"if the rows are in time order, use --holdout-last {share:g}"
    )


def _is_log(labels: Indices, cut: int) -> bool:
    """Whether labels change half as often as by chance, in a table that is not just sorted by class."""
    if len(labels) < _FEWEST_IN_A_LOG or not np.array_equal(np.unique(labels[:cut]), np.unique(labels[cut:])):
        return False
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return bool(np.mean(labels[1:] != labels[:-1]) < (1 - shares @ shares) / 2)


def _rows_before(table: Table, last_share: float) -> int:
    return len(table) - round(last_share * len(table))


def _in_order_anew(table: Table, share: float, classes: Classes | None) -> Split:
    count, what = (
        _rows_before(table, share),
        f"holding out the last {share:g} of {counted(len(table), 'row')}",
    )
    if not 0 < count < len(table):
        raise InputError(
            f"{what} leaves none to {'test on' if count else 'learn'}; use more rows, or another share"
        )
    if classes is None and len(np.unique(Classes.fit(table).indices(table.labels)[:count])) == 1:
        raise InputError(f"{what} leaves only one class to learn; use a smaller share, or --holdout")
    return _in_order(table, share, count)


def _in_order(table: Table, share: float, count: int) -> Split:
    held = table.take(slice(count, None)) if count < len(table) else None
    return Split(table.take(slice(count)), held, last_share=share)
