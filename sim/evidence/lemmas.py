"""Lemmas about a sound design: which one suits it, and how it is put into a netlist."""

import pyrtl

from evidence.circuit import LEMMA
from evidence.framing import GateBuffer
from evidence.replay_framing import ReplayBuffer
from hwperceptron import engines
from hwperceptron.design import Design
from hwperceptron.hardware.lib.wires import drive, join, new_block

Lemma = type[GateBuffer] | type[ReplayBuffer]

_MOST_SLOTS = 128  # each has claims of its own

POINTERS = (
    *("buffer_write", "buffer_read", "buffer_oldest", "buffer_kept", "decided_frames", "packet_start"),
    *("refetch_address", "gate_front", "gate_tail", "gate_end_of_whole_packets"),
)
"""Registers that a proof of control logic does better without. A lemma's facts say what matters of them."""


def first_buffer(design: Design) -> Lemma | None:
    """The one that packets enter first, if all good ones have the same number of frames, and several."""
    core = design.netlist()
    if not design.inlet.folded or design.inlet.events:
        return None
    for kind, pointer in ((GateBuffer, "gate_tail"), (ReplayBuffer, "buffer_write")):
        if pointer in core.wirevector_by_name:
            return kind if 1 << len(core.wirevector_by_name[pointer]) <= _MOST_SLOTS else None
    return None


def watched(core: pyrtl.Block, design: Design, kind: Lemma, supported: bool) -> pyrtl.Block:
    """A copy with one more output, in which a bit is high when one of the lemma's claims is broken."""
    core = engines.link([core])
    with new_block(), pyrtl.set_working_block(core, no_sanity_check=True):
        buffer = kind(core, design.inlet)
        claims = [*buffer.facts(), *(buffer.support() if supported else ())]
        drive(pyrtl.Output(len(claims), LEMMA), ~join(claims))
    return core
