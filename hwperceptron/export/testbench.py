"""A self-checking test bench for any netlist with our two stream ports."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import pyrtl

from hwperceptron.export.hdl import modules
from hwperceptron.export.ports import ports
from hwperceptron.export.render import render
from hwperceptron.packets import Bytes

FOLDER = Path("tb")
STIMULUS, EXPECTED = FOLDER / "stimulus.hex", FOLDER / "expected.hex"
VECTOR_FILES = (STIMULUS, EXPECTED)


class Vectors(NamedTuple):
    stimulus: Bytes  # both laid out as `Packets.beats`
    expected: Bytes
    timeout: int  # more cycles than a sound core ever lets pass without moving a beat


def bench_path(name: str, suffix: str = "v") -> Path:
    return FOLDER / f"{name}_tb.{suffix}"


def bench_files(
    block: pyrtl.Block, name: str, vectors: Vectors, suffix: str = "v", master: pyrtl.Block | None = None
) -> dict[Path, str]:
    """The files of tb/. Inputs of `block` other than reset and the streams are held at zero.

    For a core with other pins, `master` has the two streams, and is printed into the bench to drive them.
    """
    instances = {"under_test": (name, ports(block))}
    if master:
        instances["master"] = (f"{name}_tb_master", ports(master))
    every = [pin for _, pins in instances.values() for pin in pins]
    # A pin that joins the two instances is an output of one, and so a wire and not a register of the bench.
    signals = {pin.name: pin for pin in every} | {pin.name: pin for pin in every if pin.direction == "output"}
    bits = {pin.name: pin.bits for pin in every}
    texts = {
        STIMULUS: _hex_lines(vectors.stimulus, bits["s_axis_tdata"]),
        EXPECTED: _hex_lines(vectors.expected, bits["m_axis_tdata"]),
    }
    digests = {path.name: digest(text.encode()) for path, text in texts.items()}
    bench = render(
        f"bench.{suffix}",
        name=name,
        ports=signals.values(),
        instances=instances,
        master="".join(modules(master, instances["master"][0], suffix)) if master else None,
        bits=bits,
        vectors=vectors,
        digests=digests,
    )
    return {bench_path(name, suffix): bench} | texts


def digest(contents: bytes) -> str:
    """A vector file holds only beats, so its bench records this to show that we wrote it."""
    return hashlib.sha256(contents.replace(b"\r\n", b"\n")).hexdigest()


def _hex_lines(beats: Bytes, tdata_bits: int) -> str:
    digits = tdata_bits // 4 + 1
    return "".join(f"{beat[::-1].tobytes().hex()[-digits:]}\n" for beat in beats)
