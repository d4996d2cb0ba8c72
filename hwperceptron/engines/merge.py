"""Wired blocks as one block, for whatever can run only one."""

import copy

import pyrtl

from hwperceptron._support.collector import uncollected
from hwperceptron.engines.wiring import Wiring, input_ports
from hwperceptron.hdl import ported_memories


@uncollected()
def merged(wiring: Wiring) -> pyrtl.Block:
    """A new block with a copy of everything. Names that would clash get a suffix."""
    merger = _Merger(wiring)
    for index, block in enumerate(wiring.blocks):
        merger.copy_wires(block, index)
    for index, block in enumerate(wiring.blocks):
        merger.copy_memories(block, index)
        merger.copy_nets(block)
    return merger.merged


class _Merger:
    def __init__(self, wiring: Wiring) -> None:
        self.merged = pyrtl.Block()
        self._wiring = wiring
        self._wires: dict[pyrtl.WireVector, pyrtl.WireVector] = {}
        self._memories: dict[pyrtl.MemBlock, pyrtl.MemBlock] = {}

    def copy_wires(self, block: pyrtl.Block, index: int) -> None:
        """All but the inputs that another wire drives."""
        for wire in block.wirevector_set:
            owns_name = self._wiring.sources.get(wire.name) is wire
            name = wire.name if owns_name else self._unused(f"{wire.name}__{index}")
            if isinstance(wire, pyrtl.Output):
                # PyRTL forbids reading an Output, so other blocks read the wire behind it.
                behind = pyrtl.WireVector(len(wire), self._unused(f"tmp_{wire.name}__{index}"), self.merged)
                output = pyrtl.Output(len(wire), name, self.merged)
                self.merged.add_net(pyrtl.LogicNet._make(("w", None, (behind,), (output,))))
                self._wires[wire] = behind
            elif owns_name or not isinstance(wire, pyrtl.Input):
                self._wires[wire] = _copy_wire(wire, name, self.merged)

    def copy_memories(self, block: pyrtl.Block, index: int) -> None:
        """Without their ports, which come with the nets."""
        memories = ported_memories(block) | set(block.memblock_by_name.values())
        for memory in sorted(memories, key=lambda memory: memory.id):
            twin = self._memories[memory] = copy.copy(memory)
            twin.id, twin.block, twin.asynchronous = len(self._memories), self.merged, True
            twin.readport_nets, twin.writeport_nets = [], []
            if self._wiring.memories.get(memory.name) is not memory:
                twin.name = f"{memory.name}__{index}_{twin.id}"
            self.merged.memblock_by_name[twin.name] = twin

    def copy_nets(self, block: pyrtl.Block) -> None:
        """Once the wires of every block are copied, since any of them may drive this one's inputs."""
        wires = self._wires
        for port in input_ports(block):
            wires[port] = wires[self._wiring.sources[port.name]]
        for original in block.logic:
            op, param = original.op, original.op_param
            args = tuple(wires[wire] for wire in original.args)
            dests = tuple(wires[wire] for wire in original.dests)
            if op in "m@":
                memory = self._memories[param[1]]
                net = pyrtl.LogicNet._make((op, (memory.id, memory), args, dests))
                (memory.readport_nets if op == "m" else memory.writeport_nets).append(net)
            else:
                net = pyrtl.LogicNet._make((op, param, args, dests))
            self.merged.logic.add(net)

    def _unused(self, name: str) -> str:
        """A block that is itself merged already has names with suffixes."""
        while name in self.merged.wirevector_by_name or name in self._wiring.sources:
            name += "_"
        return name


def _copy_wire(wire: pyrtl.WireVector, name: str, block: pyrtl.Block) -> pyrtl.WireVector:
    if isinstance(wire, pyrtl.Const):
        return pyrtl.Const(wire.val, len(wire), name=name, block=block)
    if isinstance(wire, pyrtl.Register):
        return pyrtl.Register(len(wire), name, reset_value=wire.reset_value, block=block)
    if isinstance(wire, pyrtl.Input):
        return pyrtl.Input(len(wire), name, block=block)
    return pyrtl.WireVector(len(wire), name, block=block)
