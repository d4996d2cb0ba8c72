"""The core options that say how a design is connected. No result depends on them."""

from typing import Any

from hwperceptron._support.checks import whole
from hwperceptron.errors import InputError

MAX_STREAM_WIDTH = 4096

DEFAULT_PORTS: dict[str, Any] = {"bus": "axi", "stream_width": None, "framing": "packet"}

BEAT_BITS = {"axi": None, "axi-lite": 32, "wishbone": 32, "uart": 8, "bare": 8}
"""For each bus, the bits that move at a time. AXI4-Stream has any width."""


def port_options(bus: Any, stream_width: Any, framing: Any, events: bool) -> dict[str, Any]:
    """The three options, checked."""
    options: dict[str, Any] = {
        "bus": _bus(bus),
        "stream_width": None if stream_width is None else _stream_width(stream_width),
        "framing": _framing(framing, events),
    }
    if bits := BEAT_BITS[options["bus"]]:
        if options["stream_width"] not in (None, bits):
            raise InputError(f"the bus {bus} moves {bits} bits at a time; leave out --stream-width")
        if options["framing"] == "batch":
            raise InputError(f"batches are for a DMA engine, which {bus} has no use for; leave out --framing")
    return options


def _bus(value: Any) -> str:
    name = str(value or DEFAULT_PORTS["bus"]).strip().lower().replace("_", "-")
    if name not in BEAT_BITS:
        raise InputError(f"{value!r} is not a bus; use one of {', '.join(BEAT_BITS)}")
    return name


def _framing(value: Any, events: bool) -> str:
    if (framing := str(value or "packet").strip().lower()) not in ("packet", "batch"):
        raise InputError(f"{value!r} is not a framing; use packet or batch")
    if framing == "batch" and events:
        raise InputError(
            "an event core's exemplars differ in length, so each needs its own TLAST; "
            "use --framing packet with a scatter-gather DMA, or --no-events"
        )
    return framing


def _stream_width(value: Any) -> int:
    if whole("stream_width", value, 1, MAX_STREAM_WIDTH) % 8:
        raise InputError(f"stream_width is in bits and must be whole bytes, not {value}; try 32 or 64")
    return int(value)
