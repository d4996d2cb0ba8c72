"""A verification in words."""

from collections.abc import Iterator

from hwperceptron.verification import Verification


def headline(report: Verification) -> str:
    if failure := report.failure:
        return f"FAIL in {failure.scenario.name}: {failure.mismatch}."
    return f"PASS: 0 mismatches in {report.exemplars:,} exemplars, which hit {bins_hit(report)} bins."


def bins_hit(report: Verification) -> str:
    coverage = report.coverage
    return f"{coverage.reachable - len(coverage.missed)} of {coverage.reachable}"


def work(report: Verification) -> str:
    cycles = "" if report.port else f" and {report.cycles:,} cycles"
    return (
        f"{report.exemplars:,} exemplars{cycles} in {len(report.played)} "
        f"scenarios, on {report.engine} with seed {report.seed}"
    )


def lines(report: Verification, every_bin: bool = False) -> Iterator[str]:
    """Without `every_bin`, only those that were missed are listed."""
    yield from (f"Network    {line}" for line in report.design.describe_stages())
    yield f"Core       {report.spec.describe()}"
    yield f"Checked    {work(report)}"
    if failure := report.failure:
        scenario = failure.scenario
        yield f"FAIL       {scenario.name}: {failure.mismatch}"
        if failure.stimulus:
            size = f"packets: {scenario.packets}, accesses: {scenario.accesses}"
            yield f"Stimulus   {failure.stimulus} ({size})"
            yield f"Waveform   {failure.waveform}"
            yield f"Replay     {failure.command}"
        return
    if report.weight_checks:
        yield f"Weights    compared {report.weight_checks:,} times, after every update and host write"
    yield f"Coverage   {bins_hit(report)} reachable bins"
    for entry in report.coverage:
        state = f"unreachable: {entry.unreachable}" if entry.unreachable else f"{entry.hits or 'MISSED':>7}"
        if every_bin or entry.missed:
            yield f"  {entry.name:<35}{state}"
    yield "PASS       0 mismatches"
