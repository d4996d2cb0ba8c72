"""Telling the columns that only say which row this is, or when it was taken.

In a table that was recorded class by class they predict the label perfectly, and on new rows not at all.
"""

import re

import numpy as np

from hwperceptron.data import cells
from hwperceptron.data.columns import FEW, SAMPLE, Column
from hwperceptron.spec.formats import Reals

DATES, IDS, EMPTY = "dates or times", "ids or running numbers", "empty"

_ID = re.compile(r"#|unnamed 0|(.* )?(id|index|idx|uid)|((row|sample|record|serial|seq) ?)?(no|nr|number)")
_STAMP = re.compile(r"\b(time ?stamp|date ?time|date|unix ?time)\b")
_TIME = re.compile(
    r"\b(t|ts|time|epoch|day|elapsed|uptime|clock|ticks?|millis|micros|[mun]?s|secs?|seconds)\b"
)
# Spreadsheets' days, dates written 20240131, and Unix time in seconds down to nanoseconds.
_CALENDARS = [(36526, 55000), (19900101, 20500101), *((1.2e9 * k, 2.2e9 * k) for k in (1, 1e3, 1e6, 1e9))]


def why_not_text(column: Column) -> str | None:
    """Why a column of words would make no sensible inputs."""
    filled = [word not in column.missing for word in column.words]
    words, rows = sum(filled), int(column.counts[filled].sum())
    if column.declared or not words:
        return None if words else EMPTY
    if column.at == 0 and column.grid.names and not column.grid.names[0] and words == rows:
        return IDS  # the row names of R and pandas
    if all(word in column.missing or cells.MOMENT.fullmatch(word) for word in column.words[:SAMPLE]):
        return DATES
    seldom_recur = words > max(FEW, rows / 2) or words == rows >= FEW / 2
    return "text that only identifies a row" if seldom_recur else None


def why_not_numbers(values: Reals, name: str | None, first: bool) -> str | None:
    """Why a column of numbers is no measurement. That it is sorted is never enough."""
    if np.isnan(values[0]) and np.isnan(values).all():
        return EMPTY
    words = _words_of(name or "")
    if _STAMP.search(words) and np.nanmax(values) > 31:  # more than a day of the month
        return DATES
    called_id = (first and name == "") or _ID.fullmatch(words)
    if not (called_id or _TIME.search(words) or _is_worth_a_look(values[:100].tolist(), first)):
        return None

    head = values[:SAMPLE][np.isfinite(values[:SAMPLE])]
    distinct = len(set(head.tolist()))
    could_be_ids = distinct > 2 and distinct >= 0.9 * len(head) and (head % 1 == 0).all()
    if could_be_ids and called_id:
        return IDS
    if distinct < FEW / 2:
        return None
    if _tells_time(head, words):
        return DATES
    if len(head) < FEW:
        return None
    leads_unnamed = first and name is None
    if (could_be_ids or leads_unnamed) and _is_steady(head):
        return IDS
    if could_be_ids and ((leads_unnamed and _is_serial(head)) or _is_running(head, values)):
        return IDS
    return None


def _words_of(name: str) -> str:
    """`sampleNo` and `Sample_No.` are both `sample no`."""
    return re.sub(r"[\W_]+(?<!#)", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()


def _is_worth_a_look(top: list[float], first: bool) -> bool:
    """A quick test of the top rows, which clears most columns."""
    all_differ = len(set(top)) >= 0.9 * max(FEW, len(top))
    return (all_differ and (first or all(map(float.is_integer, top)))) or top[0] >= _CALENDARS[0][0]


def _tells_time(head: Reals, words: str) -> bool:
    """It is named for time and steps evenly, or two weaker signs agree."""
    called_time = bool(_TIME.search(words))
    only_called_time = called_time and not _TIME.sub("", words).strip()
    in_a_calendar = any(low <= head.min() <= head.max() < end for low, end in _CALENDARS)
    signs = [_share_in_order(head) >= 0.95, in_a_calendar, only_called_time]
    return (called_time and _is_steady(head)) or signs.count(True) >= 2


def _share_in_order(head: Reals) -> float:
    steps = np.diff(head)
    return float(max((steps >= 0).mean(), (steps <= 0).mean()))


def _is_steady(head: Reals) -> bool:
    """Whether nearly every step from a row to the next is near the median step."""
    steps = np.diff(head)
    median = np.sort(steps)[len(steps) // 2]
    return bool(median != 0 and (abs(steps - median) <= abs(median) / 2).mean() >= 0.9)


def _is_serial(head: Reals) -> bool:
    """With no header to go by, long serial numbers show by being mostly in order, if only as text."""
    if head.mean() <= 1e5 or _share_in_order(head) == 1:
        return False
    return bool((head[1:].astype(str) >= head[:-1].astype(str)).mean() >= 0.75)


def _is_running(head: Reals, values: Reals) -> bool:
    """Whether the values, in any order, count up by one with few gaps."""
    return bool(np.ptp(head) < 2 * len(values) and (np.diff(np.sort(values)) == 1).mean() >= 2 / 3)
