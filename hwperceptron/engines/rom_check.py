"""Reading a word that a ROM does not have is an error on every engine, as it is in PyRTL's simulator."""

from collections.abc import Callable, Sequence
from typing import Any

import pyrtl

from hwperceptron.engines.base import Engine
from hwperceptron.engines.merge import merged
from hwperceptron.engines.wiring import Wiring
from hwperceptron.hdl import missing_words


def start_checked(blocks: Sequence[pyrtl.Block], start: Callable[[Sequence[pyrtl.Block]], Engine]) -> Engine:
    """An engine for `blocks` whose `run` raises PyRTL's error if a missing word has been read."""
    memories = (memory for block in blocks for memory in block.memblock_by_name.values())
    if not any(missing_words(memory) for memory in memories if isinstance(memory, pyrtl.RomBlock)):
        return start(blocks)
    block = merged(Wiring(blocks))
    with pyrtl.set_working_block(block, no_sanity_check=True):
        ports = [net for net in block.logic if net.op == "m" and isinstance(net.op_param[1], pyrtl.RomBlock)]
        monitors = {_monitor(port): port.op_param[1] for port in ports}
    engine = start([block])
    run = engine.run

    def checked_run(cycles: int) -> int:
        done = run(cycles)
        for register, rom in monitors.items():
            missed, address = divmod(engine.get(register), 1 << rom.addrwidth)
            if missed:
                rom._get_read_data(address)  # raises
        return done

    engine.run = checked_run  # type: ignore[method-assign]
    return engine


def _monitor(port: pyrtl.LogicNet) -> str:
    """Add a register that keeps a read port's first bad address, below a flag. Return its name."""
    rom, address = port.op_param[1], port.args[0]
    flags: Any = dict.fromkeys(missing_words(rom), 1)
    missing = pyrtl.RomBlock(1, rom.addrwidth, flags, asynchronous=True, pad_with_zeros=True)
    first: Any = pyrtl.Register(rom.addrwidth + 1, f"rom_miss_{port.dests[0].name}")
    first.next <<= pyrtl.select(first[-1], first, pyrtl.concat(missing[address], address))
    return str(first.name)
