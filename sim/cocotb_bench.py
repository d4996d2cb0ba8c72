"""Drive an exported core with cocotbext-axi, an independent bus client, with pauses on every channel.

    python sim/cocotb_bench.py [--simulator verilator] [--seed S] [core options, such as --core digits]

It trains the core, reads the weights back, loads others, infers, resets and flushes half a packet. With
--framing batch it also sends 1,000 exemplars in one packet, and faulty batches. Every step must equal the
golden model. This one file is both the launcher and the module that cocotb loads in the simulator.
"""

import argparse
import itertools
import json
import logging
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

try:
    import cocotb
    from cocotb.clock import Clock
    from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
    from cocotb_tools.runner import get_results, get_runner
    from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource
except ModuleNotFoundError as error:
    sys.exit(f"this needs {error.name}; install it with: pip install cocotb cocotbext-axi")

from hwperceptron import CoreSpec, InputError
from hwperceptron._support import tools
from hwperceptron.cli import options
from hwperceptron.design import Design
from hwperceptron.export import core_verilog
from hwperceptron.golden import GoldenLayer
from hwperceptron.hdl.verilog import NO_POWER_UP
from hwperceptron.packets import pack, pack_results, unpack_buffer
from hwperceptron.spec import registers
from hwperceptron.spec.layout import exemplar_layout, interval, result_layout
from hwperceptron.values import Exemplars, Weights

TOP, PERIOD_NS = "perceptron", 10
SPEC_VARIABLE = "BENCH_CORE"
ROWS, EPOCHS, BATCH = 24, 3, 1000
MOST_WEIGHTS = 1 << 15  # each is read three times, at a few hundred bus accesses a second


def pauses(seed: int) -> Iterator[bool]:
    """Runs of paused cycles and of busy ones."""
    chance = random.Random(seed)
    while True:
        yield from [True] * chance.choice([0, 1, 1, 2, 9])
        yield from [False] * chance.randint(1, 8)


class Host:
    """What a processor and a DMA would do."""

    def __init__(self, dut: Any, spec: CoreSpec, seed: int, pausing: bool = True) -> None:
        logging.getLogger(f"cocotb.{TOP}").setLevel(logging.WARNING)
        self.dut, self.spec, self.map = dut, spec, registers.register_map(spec)
        clocking = (dut.aclk, dut.aresetn, False)  # reset is active low
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), *clocking)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), *clocking)
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), *clocking)
        writes, reads = self.bus.write_if, self.bus.read_if
        channels = [self.source, self.sink, writes.aw_channel, writes.w_channel, writes.b_channel]
        for number, channel in enumerate([*channels, reads.ar_channel, reads.r_channel] * pausing):
            channel.set_pause_generator(pauses(seed * 7 + number))
        beats = exemplar_layout(spec).frames * exemplar_layout(spec).framing.beats
        startup = Design.of(spec).layer.timing.startup
        self.patience = startup + 20 * (beats + result_layout(spec).framing.beats) + 1000

    async def reset(self) -> None:
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1
        await ClockCycles(self.dut.aclk, 1)

    async def read(self, address: int, response: AxiResp = AxiResp.OKAY) -> int:
        answer = await self._in_time(self.bus.read(int(address), 4))
        assert answer.resp == response, f"reading {address:#x} gave {answer.resp!r}"
        return int.from_bytes(answer.data, "little", signed=True)

    async def write(self, address: int, value: int) -> None:
        answer = await self._in_time(
            self.bus.write(int(address), int(value).to_bytes(4, "little", signed=True))
        )
        assert answer.resp == AxiResp.OKAY, f"writing {address:#x} gave {answer.resp!r}"

    async def read_weights(self) -> Weights:
        weights, step = Weights.zeros(self.spec), self.spec.weight_format.step
        for values, at, address in self._places(weights):
            values[at] = await self.read(address) * step
        return weights

    async def load_weights(self, weights: Weights) -> None:
        for values, at, address in self._places(weights):
            await self.write(address, values[at] / self.spec.weight_format.step)

    async def present(self, exemplars: Exemplars, golden: GoldenLayer) -> int:
        """Stream the exemplars and check every byte of every result. Return how many caused an update."""
        packets, results = pack(self.spec, exemplars), golden.present(exemplars)
        sent = packets.beats[:, : exemplar_layout(self.spec).framing.tdata_bits // 8]
        wanted = pack_results(self.spec, results)[:, : result_layout(self.spec).framing.tdata_bits // 8]
        parts = 1 if self.spec.batches else len(exemplars)
        for beats in [sent] if self.spec.batches else np.split(sent, packets.starts[1:-1]):
            await self.source.send(beats.tobytes())
        for number, result in enumerate(wanted.reshape(parts, -1)):
            got = await self.receive(len(exemplars) // parts)
            assert got == result.tobytes(), f"result {number} is {got.hex()}, not {result.tobytes().hex()}"
        return int(results.updated.sum())

    async def receive(self, results: int = 1) -> bytes:
        """One packet."""
        return bytes((await self._in_time(self.sink.recv(), results)).tdata)

    async def send_without_tlast(self, data: bytes) -> None:
        """As a DMA that is stopped in mid-transfer."""
        dut, size = self.dut, self.source.byte_lanes
        await ClockCycles(dut.aclk, 2)  # by when the source has let go of the port
        for at in range(0, len(data), size):
            dut.s_axis_tdata.value = int.from_bytes(data[at : at + size], "little")
            dut.s_axis_tvalid.value, dut.s_axis_tlast.value = 1, 0
            await RisingEdge(dut.aclk)
            while not dut.s_axis_tready.value:
                await RisingEdge(dut.aclk)
        dut.s_axis_tvalid.value = 0

    def _places(self, weights: Weights) -> Iterator[tuple[Any, tuple[int, ...], int]]:
        for values, address in ((weights.w, self.map.weight_address), (weights.bias, self.map.bias_address)):
            for at in np.ndindex(values.shape):
                yield values, at, address(*reversed(at))

    async def _in_time(self, action: Any, times: int = 1) -> Any:
        return await with_timeout(action, times * self.patience * PERIOD_NS, "ns")


def random_exemplars(spec: CoreSpec, rng: np.random.Generator, rows: int = ROWS) -> Exemplars:
    x = rng.uniform(spec.input_format.min, spec.input_format.max, (rows, spec.inputs))
    if spec.max_events:
        x[rng.random(x.shape).argsort() >= rng.integers(spec.max_events + 1, size=(rows, 1))] = 0
    labels, banks = (rng.integers(count, size=rows) for count in (spec.classes, spec.banks))
    return Exemplars.quantise(spec, x, labels, banks=banks)


def random_weights(spec: CoreSpec, rng: np.random.Generator) -> Weights:
    form, blank = spec.weight_format, Weights.zeros(spec)
    codes = (rng.integers(form.min_code, form.max_code + 1, values.shape) for values in (blank.w, blank.bias))
    return Weights(*map(form.real, codes))


async def start(dut: Any, pausing: bool = True) -> tuple[Host, GoldenLayer, np.random.Generator]:
    spec, seed = CoreSpec.from_options(json.loads(os.environ[SPEC_VARIABLE])), cocotb.RANDOM_SEED
    dut.aresetn.value = 0
    Clock(dut.aclk, PERIOD_NS, "ns").start()
    await ClockCycles(dut.aclk, 2)  # with no power-up values, the outputs are unknown until now
    host = Host(dut, spec, seed, pausing)
    await host.reset()
    return host, Design.of(spec).golden().layers[-1], np.random.default_rng(seed)


@cocotb.test()
async def train_read_back_reload_and_infer(dut: Any) -> None:
    host, golden, rng = await start(dut)
    spec = host.spec
    for register in host.map.registers.values():
        if register.constant:
            assert await host.read(register.address) % 2**32 == register.reset, register.name

    exemplars, updates = random_exemplars(spec, rng), 0
    for _ in range(EPOCHS):
        updates += await host.present(exemplars, golden)
    assert updates, "nothing was learnt, so nothing was shown"
    assert await host.read_weights() == golden.weights
    counters = [await host.read(host.map[name].address) for name in registers.COUNTERS]
    assert counters == [ROWS * EPOCHS, golden.count("mistakes"), updates, golden.count("saturations")]

    golden = Design.of(spec, random_weights(spec, rng)).golden().layers[-1]
    await host.load_weights(golden.weights)
    inference = cocotb.start_soon(host.present(random_exemplars(spec, rng).inferring(), golden))
    assert await host.read_weights() == golden.weights  # while exemplars flow
    await inference

    assert await host.read(host.map["ERRORS"].address) == 0
    await host.read(host.map.region.mask, AxiResp.SLVERR)
    assert await host.read(host.map["ERRORS"].address) == registers.Fault.ACCESS

    await host.reset()
    golden = Design.of(spec).golden().layers[-1]
    await host.present(exemplars, golden)
    assert await host.read_weights() == golden.weights


@cocotb.test()
async def flush_half_a_packet(dut: Any) -> None:
    host, golden, rng = await start(dut, pausing=False)
    spec, status, control = host.spec, host.map["STATUS"].address, host.map["CONTROL"].address
    exemplars, settings = random_exemplars(spec, rng), await host.read(control)
    await host.write(control, settings | registers.FLUSH.mask)  # with nothing begun, it does nothing
    await host.present(exemplars, golden)

    packets = pack(spec, exemplars)
    half = packets.buffer()[: max(1, packets.starts[1] // 2) * host.source.byte_lanes]
    await host.send_without_tlast(half.tobytes())
    await ClockCycles(dut.aclk, 100)
    assert await host.read(status) == registers.BUSY.mask
    await host.write(control, settings | registers.FLUSH.mask)
    results = unpack_buffer(spec, await host.receive())
    if spec.batches and packets.starts[1] == 1:  # that beat was a whole exemplar
        assert results[:1] == golden.present(exemplars, np.arange(1))
        results = results[1:]
    assert results.bad.tolist() == [True]
    await ClockCycles(dut.aclk, 4)
    assert (await host.read(status), await host.read(control)) == (0, settings)
    await host.present(exemplars, golden)


@cocotb.test(skip='"batch"' not in os.environ.get(SPEC_VARIABLE, ""))
async def a_long_batch_loses_no_cycle(dut: Any) -> None:
    host, golden, rng = await start(dut, pausing=False)
    spec, timing, frames = host.spec, Design.of(host.spec).layer.timing, exemplar_layout(host.spec).frames
    await host.present(random_exemplars(spec, rng), golden)
    await ClockCycles(dut.aclk, host.patience // 10)
    beats = []

    async def watch() -> None:
        for cycle in itertools.count():
            await RisingEdge(dut.aclk)
            if dut.s_axis_tvalid.value or dut.m_axis_tvalid.value:
                beats.append(cycle)

    cocotb.start_soon(watch())
    await host.present(random_exemplars(spec, rng, BATCH).inferring(), golden)
    await RisingEdge(dut.aclk)
    cycles = beats[-1] - beats[0] + 1
    cocotb.log.info("%d exemplars in one packet took %d cycles", BATCH, cycles)
    assert cycles == timing.latency(frames) + (BATCH - 1) * interval(spec, frames)


@cocotb.test(skip='"batch"' not in os.environ.get(SPEC_VARIABLE, ""))
async def faults_in_a_batch_spoil_nothing_else(dut: Any) -> None:
    """The second exemplar has a label that is out of range, and the fourth is cut short."""
    host, golden, rng = await start(dut)
    spec, exemplars = host.spec, random_exemplars(host.spec, rng)
    layout, packets = exemplar_layout(spec), pack(spec, exemplars)
    sent, beat = packets.buffer().reshape(ROWS, -1), host.source.byte_lanes
    sent[1, : layout.learn.end // 8] = 0xFF
    await host.source.send(sent[:4].tobytes()[:-beat])
    results = unpack_buffer(spec, await host.receive(4))
    assert results.bad.tolist() == [False, True, False] + [True] * (sent.shape[1] > beat)
    for row in (0, 2):
        assert results[row : row + 1] == golden.present(exemplars, np.array([row]))
    assert await host.read(host.map["ERRORS"].address) & registers.Fault.LABEL
    await host.present(exemplars, golden)


def simulate(spec: CoreSpec, verilog: str, simulator: str = "icarus", seed: int = 0) -> bool:
    """Whether the bench passes on this text of a module named `TOP`."""
    if (count := spec.weight_count) > MOST_WEIGHTS:
        raise InputError(
            f"this bench reads up to {MOST_WEIGHTS:,} weights, not {count:,}; use a smaller core"
        )
    tools.find("iverilog" if simulator == "icarus" else simulator)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, f"{TOP}.v")
        source.write_text(verilog, encoding="utf-8")
        runner, common = get_runner(simulator), {"hdl_toplevel": TOP, "build_dir": folder}
        try:
            runner.build(sources=[source], defines={NO_POWER_UP: 1}, timescale=("1ns", "1ps"), **common)
        except RuntimeError:
            needs = "Verilator 5.036 or later and its C++ compiler" if simulator == "verilator" else "Icarus"
            raise InputError(
                f"the bench did not build, as shown above; check that you have {needs}"
            ) from None
        variables = {
            SPEC_VARIABLE: json.dumps(spec.options()),
            "COCOTB_REWRITE_ASSERTION_FILES": Path(__file__).name,  # by default, all of NumPy's too
            "PYTHONWARNINGS": "ignore::DeprecationWarning",
        }
        results = runner.test(Path(__file__).stem, seed=seed, extra_env=variables, **common)
        tests, failures = get_results(results)
    return tests > 0 and not failures


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__.partition("\n")[0], epilog="The default core is small30."
    )
    parser.add_argument("--simulator", choices=("icarus", "verilator"), default="icarus")
    options.add_seed_option(parser)
    options.add_core_options(parser, without=["frozen"])
    parser.set_defaults(model=None)
    args = parser.parse_args()
    if args.core is None and "inputs" not in args:
        args.core = "small30"
    try:
        spec = options.source_from(args)
        return 0 if simulate(spec, core_verilog(spec, TOP), args.simulator, args.seed) else 1
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
