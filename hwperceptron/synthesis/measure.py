"""`synthesize`: a core's area, clock rate and exemplars per second on one FPGA."""

import dataclasses
import functools
import os
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from hwperceptron._support.checks import whole
from hwperceptron._support.parallel import parallel_map
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.export.hdl import core_verilog
from hwperceptron.model import Model
from hwperceptron.spec import CoreSpec
from hwperceptron.synthesis import flow
from hwperceptron.synthesis.liberty import CellSynthesis, map_cells, read_library
from hwperceptron.synthesis.pace import UPDATE_SHARES, Pace, simulate_pace
from hwperceptron.synthesis.parts import DEFAULT_PART, Area, Part, find_part
from hwperceptron.synthesis.shortage import Shortage, larger_part, placed_shortage, shortages
from hwperceptron.synthesis.toolchain import find_program
from hwperceptron.values import Weights

MAX_SEEDS = 100
_TOP = "measured_core"


@dataclass(frozen=True)
class Synthesis:
    spec: CoreSpec
    part: Part
    area: Area  # of the bare core, bus logic included
    pace: Pace
    tools: list[str]
    shortages: list[Shortage]
    mhz_by_seed: list[float]  # empty if it was not placed

    @property
    def fits(self) -> bool:
        return not self.shortages

    @property
    def mhz(self) -> float | None:
        """The median over the seeds."""
        return statistics.median(self.mhz_by_seed) if self.mhz_by_seed else None

    @property
    def rates(self) -> dict[float, float]:
        """Exemplars per second, by the share of them that update. Empty if it was not placed."""
        mhz = self.mhz
        return (
            {} if mhz is None else {share: mhz * 1e6 / cycles for share, cycles in self.pace.cycles.items()}
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "core": self.spec.options(),
            "part": self.part.name,
            **self.area._asdict(),
            "available": self.part.capacity._asdict(),
            "fits": self.fits,
            "shortages": [shortage._asdict() for shortage in self.shortages],
            "mhz": self.mhz,
            "mhz_by_seed": self.mhz_by_seed,
            **self.pace.to_json(self.rates),
            "tools": self.tools,
        }


class _Options(TypedDict, total=False):
    part: str | None
    area_only: bool
    seeds: int
    updating: Sequence[float]
    toolchain: str
    jobs: int | None
    progress: Callable[[str], None]


@overload
def synthesize(
    core: CoreSpec | Model | Design,
    weights: Weights | None = None,
    *,
    liberty: None = None,
    **options: Unpack[_Options],
) -> Synthesis: ...
@overload
def synthesize(
    core: CoreSpec | Model | Design,
    weights: Weights | None = None,
    *,
    liberty: str | os.PathLike[str],
    **options: Unpack[_Options],
) -> CellSynthesis: ...
def synthesize(
    core: CoreSpec | Model | Design,
    weights: Weights | None = None,
    *,
    part: str | None = None,
    liberty: str | os.PathLike[str] | None = None,
    area_only: bool = False,
    seeds: int = 3,
    updating: Sequence[float] = UPDATE_SHARES,
    toolchain: str = "auto",
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Synthesis | CellSynthesis:
    """Measure the core that `export` would write for a model, or for a spec and its weights after reset.

    It is placed and routed with the seeds 1 to `seeds`, unless `area_only` is set, it does not fit, or
    nextpnr does not know the part. With `liberty`, it is mapped to that file's standard cells instead.
    """
    design = Design.given(core, weights)
    design.layer.check_buildable()
    spec = design.spec
    whole("seeds", seeds, 1, MAX_SEEDS)
    if liberty is not None and part is not None:
        raise InputError("a core is measured on an FPGA or in standard cells; leave out --part or --liberty")
    target, library = find_part(part or DEFAULT_PART), None if liberty is None else read_library(liberty)
    progress("finding the tools (YoWASP takes a minute or two on first use)")
    yosys = find_program("yosys", toolchain)
    nextpnr = find_program(target.placer, toolchain) if target.place and not (area_only or library) else None
    pace = simulate_pace(design, updating)

    progress(f"synthesizing with {yosys.version}")
    verilog = core_verilog(design, _TOP)
    if liberty is not None and library:
        return CellSynthesis(
            spec, Path(liberty).name, map_cells(verilog, _TOP, library, yosys), pace, [yosys.version]
        )
    mapped = flow.map_cells(verilog, _TOP, target, yosys)
    larger = larger_part(mapped.area, target)
    lacking = shortages(design, mapped.area, target, larger)
    result = Synthesis(spec, target, mapped.area, pace, [yosys.version], lacking, mhz_by_seed=[])
    if nextpnr is None or not result.fits:
        return result

    progress(f"placing and routing with {nextpnr.version}")
    result = dataclasses.replace(result, tools=[yosys.version, nextpnr.version])
    route = functools.partial(flow.clock_rate, flow.add_harness(mapped, target, yosys), target, nextpnr)
    try:
        return dataclasses.replace(result, mhz_by_seed=list(parallel_map(route, range(1, seeds + 1), jobs)))
    except flow.Overflow as overflow:
        shortage = placed_shortage(design, mapped.area, overflow, larger, " (with the timing harness)")
        return dataclasses.replace(result, shortages=[shortage])
