"""What `synth` and `build` found, in words."""

from collections.abc import Iterator, Mapping

from hwperceptron.design import Design
from hwperceptron.summaries.layout import aligned, titled
from hwperceptron.synthesis import Build, CellSynthesis, Pace, Synthesis
from hwperceptron.synthesis.parts import RESOURCES

_MARGIN = 12


def synthesis_lines(design: Design, result: Synthesis | CellSynthesis) -> Iterator[str]:
    if isinstance(result, Synthesis):
        size, rates = _on_fpga(result), result.rates
    else:
        size, rates = _in_cells(result), {}
    sections = {
        "network": design.describe_stages(),
        "core": [result.spec.describe()],
        **{title: [line] for title, line in size.items()},
        "latency": [f"{result.pace.latency:,} cycles"],
        "throughput": list(_throughput(design, result.pace, rates)),
    }
    return aligned(sections, _MARGIN)


def synthesis_warnings(design: Design, result: Synthesis) -> Iterator[str]:
    for shortage in result.shortages:
        yield f"the core does not fit the {result.part.name}: {shortage}"
    has_rom = design.layer.weights and not (design.spec.frozen or design.spec.bare)
    if has_rom and any(shortage.resource != RESOURCES["dsps"] for shortage in result.shortages):
        yield "reset restores the model's weights from a second copy; with --blank the host loads them"


def build_lines(done: Build, predict_command: str, board_note: str | None) -> Iterator[str]:
    board = done.board
    used = zip(done.area, board.part.capacity, RESOURCES.values(), strict=True)
    sections = {
        "Core": [done.spec.describe()],
        "Board": [f"{board.title} ({board.part.name}), by {' and '.join(done.tools)}"],
        "Area": [", ".join(f"{need:,} of {have:,} {name}" for need, have, name in used)],
        "Timing": [f"met: {done.mhz:.1f} MHz, for a clock of {board.hertz / 1e6:g} MHz"],
        "Wrote": [", ".join(map(str, done.files))],
    }
    if board_note:
        sections["Board"].append(board_note)
    yield from titled(sections)
    yield from ("", "Program the board, and then use it:")
    yield from (f"  {done.program_command}", f"  {predict_command}")


def _on_fpga(result: Synthesis) -> dict[str, str]:
    facts = {"part": f"{result.part.name}, by {' and '.join(result.tools)}"}
    for name, used, available in zip(RESOURCES.values(), result.area, result.part.capacity, strict=True):
        facts[name] = f"{used:,} of {available:,}{' (too many)' if used > available else ''}"
    return facts | {"clock": _clock(result)}


def _clock(result: Synthesis) -> str:
    if result.mhz is None:
        return "not placed" if result.part.place else "not placed: that takes the maker's own tools"
    if len(result.mhz_by_seed) == 1:
        return f"{result.mhz:.1f} MHz"
    return f"{result.mhz:.1f} MHz (median of {', '.join(map(str, result.mhz_by_seed))})"


def _in_cells(result: CellSynthesis) -> dict[str, str]:
    cells = result.cells
    return {
        "library": f"{result.library}, by {' and '.join(result.tools)}",
        "cell area": f"{cells.area:,.0f} in the library's unit, before buffers, clock tree and wires",
        "cells": f"{cells.number:,}, of which {cells.ffs:,} are flip-flops",
    }


def _throughput(design: Design, pace: Pace, rates: Mapping[float, float]) -> Iterator[str]:
    for share, cycles in pace.cycles.items():
        rate = f", {rates[share] / 1e6:.4g} M exemplars/s" if rates else ""
        yield f"{cycles:,.2f} cycles per exemplar{rate} with {100 * share:.3g}% updating"
    spec = design.spec
    if spec.rehearse:
        yield f"for a labelled exemplar with its {spec.rehearse:,} rehearsals"
    if pace.hides_updates:
        wait = "the memory draws the next rehearsal" if spec.rehearse else "it waits for the next exemplar"
        yield f"these updates cost no cycles: the layer makes them while {wait}"
    if spec.bus == "uart":
        yield "behind the serial line, which is far slower and sets the pace"
