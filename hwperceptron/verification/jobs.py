"""Playing a campaign's scenarios, here or in several processes. The report is the same either way."""

import contextlib
import copy
import functools
import itertools
import time
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple

import pyrtl

from hwperceptron._support.parallel import parallel_map
from hwperceptron.design import Design
from hwperceptron.design.rules import RULES, Rule
from hwperceptron.uart import Target
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.harness import ScenarioResult, Subject, run_scenario
from hwperceptron.verification.stimulus import WHOLE, Piece, Scenario

_PIECES_PER_JOB = 64  # so that the processes end together, and soon after a failure


class Played(NamedTuple):
    name: str
    verdict: ScenarioResult
    seconds: float


class Series(NamedTuple):
    """Scenarios for one design, which can be drawn a piece at a time."""

    design: Design
    coverage: Coverage
    scenarios: Callable[[Piece], Iterable[Scenario]]
    netlist: pyrtl.Block | None = None  # stands in for the design's own


class _Outcome(NamedTuple):
    played: list[Played]
    hits: Counter[str]
    failed: Scenario | None  # the last of those played


def play(
    campaign: list[Series], engine: Target, jobs: int
) -> tuple[list[Played], tuple[Subject, Scenario] | None]:
    """Play up to the first scenario that fails, and return that too. Each series' coverage gains its hits."""
    played: list[Played] = []
    with warnings.catch_warnings(), contextlib.closing(_outcomes(campaign, engine, jobs)) as outcomes:
        warnings.filterwarnings("ignore", module="joblib")  # of the work that a failure leaves undone
        for series, outcome in outcomes:
            played += outcome.played
            series.coverage.hits.update(outcome.hits)
            if outcome.failed:
                return played, (Subject.of(series.design, engine, series.netlist), outcome.failed)
    return played, None


def _outcomes(
    campaign: list[Series], engine: Target, jobs: int
) -> Generator[tuple[Series, _Outcome], None, None]:
    if jobs == 1 or any(series.netlist for series in campaign):  # a netlist cannot be sent to a process
        for series in campaign:
            yield series, _play(Subject.of(series.design, engine, series.netlist), series, WHOLE)
        return
    *pieces, last = (Piece(number, jobs * _PIECES_PER_JOB) for number in range(jobs * _PIECES_PER_JOB))
    # The last piece has the long run. It is begun second, or one process would be left to finish it alone.
    order = [pieces[0], last, *pieces[1:]]
    work = functools.partial(_play_elsewhere, engine, campaign[0].design.layer.rule)
    blanks = [series._replace(coverage=_blank(series.coverage)) for series in campaign]
    with contextlib.closing(parallel_map(work, itertools.product(blanks, order), jobs)) as outcomes:
        for series in campaign:
            yield series, next(outcomes)
            of_last = next(outcomes)
            yield from ((series, next(outcomes)) for _ in pieces[1:])
            yield series, of_last


def _blank(coverage: Coverage) -> Coverage:
    blank = copy.copy(coverage)
    blank.hits, blank.network = Counter(), None
    return blank


def _play(subject: Subject, series: Series, piece: Piece) -> _Outcome:
    coverage, played = _blank(series.coverage), []
    for scenario in series.scenarios(piece):
        started = time.perf_counter()
        verdict = run_scenario(subject, scenario, coverage)
        played.append(Played(scenario.name, verdict, time.perf_counter() - started))
        if verdict.mismatch:
            return _Outcome(played, coverage.hits, scenario)
    return _Outcome(played, coverage.hits, None)


_worker_subject = functools.lru_cache(maxsize=2)(Subject.of)


def _play_elsewhere(engine: Target, rule: Rule, task: tuple[Series, Piece]) -> _Outcome:
    RULES.setdefault(rule.name, rule)  # which the caller may have added
    series, piece = task
    return _play(_worker_subject(series.design, engine), series, piece)
