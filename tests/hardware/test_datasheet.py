"""docs/datasheet.md says what the circuit does: its formulas, tables and waveform are checked here."""

import re
from pathlib import Path

import numpy as np
import pytest

from hwperceptron import CheckedCore, CoreSpec, Exemplars, pack
from hwperceptron.export import tables
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.spec import REFERENCE_CORES
from hwperceptron.spec.layout import exemplar_layout, interval, result_layout
from hwperceptron.verification.decode import decode

PAGE = Path(__file__).parents[2] / "docs" / "datasheet.md"
SPECS = REFERENCE_CORES | {
    "banked": CoreSpec(3, 2, 3, "bipolar", "s5/0", banks=3),
    "events": CoreSpec(12, 3, events=True),
    "narrow stream": CoreSpec(6, 3, 6, stream_width=16),
    "passes": CoreSpec(3, 5, 3, passes=3),
    "one row short of overlapping": CoreSpec(14, 1, 2),
    "overlapping, in passes": CoreSpec(15, 3, 2, passes=3),
    "passes and a narrow stream": CoreSpec(60, 3, 2, stream_width=8, passes=2),
}


def formulas(spec):
    values = {
        "log2": lambda n: (n - 1).bit_length(),
        "lanes": spec.lanes,
        "units": spec.units,
        "passes": spec.passes,
        "folded": spec.folded,
        "in_ram": spec.folded or spec.banks > 1 or spec.passes > 1,
        "multiplies": spec.input_format.bits > 1,
        "events": spec.events,
        "banks": spec.banks,
        "frames": exemplar_layout(spec).frames,
        "in_beats": exemplar_layout(spec).framing.beats,
        "out_beats": result_layout(spec).framing.beats,
    }
    for name, formula in re.findall(
        r"^\| `(\w+)` \| `(.+?)` \|", PAGE.read_text().split("## Timing")[1], re.M
    ):
        values[name] = eval(formula, values)
    return values


@pytest.mark.parametrize("name", SPECS)
def test_the_formulas_equal_the_simulation(name):
    spec, count = SPECS[name], 200
    said, x = formulas(spec), np.full((count, spec.inputs), 1 if spec.input_format.bits == 1 else 0.5)
    with CheckedCore(spec) as core:
        inferring = pack(spec, Exemplars.quantise(spec, x))
        assert core.present(inferring, [0]).cycles == said["latency"]
        streamed = core.present(inferring).cycles
        assert streamed == said["latency"] + (count - 1) * said["interval"]
        if not spec.stream_width:
            labels, learn = np.arange(count) // 40 % 2, np.arange(count) % 40 == 5
            run = core.present(pack(spec, Exemplars.quantise(spec, x, labels, learn)))
            assert run.updates >= 3
            assert run.cycles == streamed + run.updates * said["penalty"]
    timing, frames = Timing(spec), said["frames"]
    assert (interval(spec, frames), timing.update_penalty(frames), timing.latency(frames)) == (
        said["interval"],
        said["penalty"],
        said["latency"],
    )
    if name in REFERENCE_CORES:
        assert f"| {name} | {said['interval']} | {said['penalty']} | {said['latency']} |" in PAGE.read_text()


def test_an_update_has_a_pass_to_itself_if_the_next_packet_is_faulty():
    spec = REFERENCE_CORES["small30"]
    said, x = formulas(spec), np.full((2, spec.inputs), 0.5)
    packets = pack(spec, Exemplars.quantise(spec, x, [0, 0], [True, False]))
    packets.beats[said["frames"], 0] = 0xFF  # no such label
    with CheckedCore(spec) as core:
        run = core.present(decode(spec, packets.beats))
    assert (run.results.updated.tolist(), run.results.bad.tolist()) == ([True, False], [False, True])
    assert run.cycles == said["latency"] + 1 + said["alone"]  # the faulty packet ends at its header
    assert Timing(spec).late_update_penalty(said["frames"]) == said["alone"]


def generated_tables():
    digits = REFERENCE_CORES["digits"]
    kinds = ("exemplar", "result", "register", "field", "address")
    return {kind: getattr(tables, f"{kind}_table")(digits) for kind in kinds}


def test_the_tables_are_current():
    for table in generated_tables().values():
        assert table in PAGE.read_text(), table


def test_the_timing_diagrams_are_current(need):
    need(module="schemdraw")
    from timing_diagrams import DIAGRAMS

    for name, draw in DIAGRAMS.items():
        assert draw() == (PAGE.parent / "images" / name).read_text(), "run sim/timing_diagrams.py docs/images"
