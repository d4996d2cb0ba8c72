"""Draw the manual's timing diagrams from simulations of the circuits. It needs the `dev` extra.

python sim/timing_diagrams.py docs/images
"""

import argparse
from pathlib import Path

import schemdraw
from schemdraw import logic

from hwperceptron import CheckedCore, CoreSpec, Exemplars, Traffic, pack
from hwperceptron.engines.words import from_words
from hwperceptron.spec.core import REFERENCE_CORES


class Waves:
    """A probe.

    `buses` gives, for each wire of several bits, the wires that must be high for it to be shown.
    """

    window = (0, 1000)

    def __init__(self, shown, buses=None):
        self.shown, self.buses = shown.split(), buses or {}
        self.signals = sorted({*self.shown, *(name for names in self.buses.values() for name in names)})
        self.values = {name: [] for name in self.signals}

    def record(self, _, values):
        for name in self.signals:
            self.values[name] += from_words(values[name])

    def svg(self, first, end):
        rows = [{"name": "cycle", "wave": "=" * (end - first), "data": [*map(str, range(end - first))]}]
        rows.append({"name": "aclk", "wave": "p" + "." * (end - first - 1)})
        rows += [self._row(name, range(first, end)) for name in self.shown]
        schemdraw.svgconfig.text = "text"
        drawing = schemdraw.Drawing(canvas="svg", show=False, bgcolor="white", font="sans-serif", margin=0.4)
        drawing += logic.TimingDiagram(
            {"signal": rows}, fontsize=11, datafontsize=8, namecolor="black", risetime=0.1
        )
        return drawing.get_imagedata("svg").decode()

    def _row(self, name, cycles):
        wave, data, before = "", [], None
        for cycle in cycles:
            state = value = self.values[name][cycle]
            if name in self.buses:
                state = f"{value:X}" if all(self.values[high][cycle] for high in self.buses[name]) else None
                mark = "x" if state is None else "="
            else:
                mark = "lh"[value]
            changed = cycle == cycles[0] or state != before
            wave, before = wave + (mark if changed else "."), state
            data += [state] * (changed and mark == "=")
        return {"name": name, "wave": wave, "data": data}


def streamed(spec, x, labels, waves, traffic=None):
    with CheckedCore(spec, traffic=traffic, probes=[waves]) as core:
        first = core.device.cycle
        run = core.present(pack(spec, Exemplars.quantise(spec, x, labels)))
    return waves.svg(first, first + run.cycles)


def replay():
    waves = Waves("s_axis_tvalid s_axis_tready fetch refetching writing commit update m_axis_tvalid")
    return streamed(REFERENCE_CORES["gate"], [[1, 1], [0, 0], [0, 1], [1, 0]], [1, 0, 0, 0], waves)


def packet():
    buses = {"s_axis_tdata": ["s_axis_tvalid"], "m_axis_tdata": ["m_axis_tvalid"]}
    names = [f"{port}_axis_t{pin}" for port in "sm" for pin in ("valid", "ready", "data", "last")]
    buses |= {f"{port}_axis_tlast": [f"{port}_axis_tvalid"] for port in "sm"}
    spec = CoreSpec(2, lanes=1, input_format="s8/5", weight_format="s8/5", stream_width=16)
    return streamed(
        spec, [[1.0, -0.5]], [0], Waves(" ".join(names), buses), Traffic(stalls=[False] * 3 + [True])
    )


def registers():
    buses = {"s_axil_awaddr": ["s_axil_awvalid"], "s_axil_wdata": ["s_axil_wvalid"]}
    buses |= {"s_axil_araddr": ["s_axil_arvalid"], "s_axil_rdata": ["s_axil_rvalid"]}
    pins = "awvalid awready awaddr wvalid wready wdata bvalid arvalid arready araddr rvalid rdata"
    waves = Waves(" ".join(f"s_axil_{pin}" for pin in pins.split()), buses)
    with CheckedCore(REFERENCE_CORES["gate"], probes=[waves]) as core:
        host, first = core.device.host, core.device.cycle
        core.wait(host.access([host.map["MARGIN"].address] * 2, [True, False], 5))
        end = core.device.cycle
    return waves.svg(first, end)


DIAGRAMS = {"replay.svg": replay, "packet.svg": packet, "registers.svg": registers}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, draw in DIAGRAMS.items():
        (folder / name).write_text(draw())
