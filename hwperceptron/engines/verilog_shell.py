"""The shell as a Verilog module, which reaches into the exported blocks by hierarchical names."""

from collections.abc import Callable
from typing import NamedTuple

import pyrtl

from hwperceptron.engines.shell import TOP, Command, Shell, has_ports, limbs
from hwperceptron.engines.wiring import Wiring, input_ports
from hwperceptron.hdl import Hierarchy, Location, ported_memories
from hwperceptron.hdl.verilog import VERILOG, place_text, verilog_text

_SHELL = """\
module {top}(input tick);
    localparam STDIN = 32'h8000_0000, STDOUT = 32'h8000_0001;
    reg started = 0, halted = 0, serving;
    wire clk = tick & started;
    reg [63:0] cycle = 0, first = 0, last = 0, command, target, start, count, address, limb;
    reg [{bits}-1:0] word;
    integer limbs, index, status, commands = STDIN;
{declarations}

    always @(posedge clk) begin
        halted <= {halt};
        cycle <= cycle + 1;
    end

    // Between two rising edges, so that all logic has settled by the next one.
    always @(negedge tick) if (halted || cycle == last) begin
        if (started) $fdisplay(STDOUT, "%h", cycle - first);
        else begin
{zeroing}
        end
        serving = 1;
        while (serving) begin
            $fflush(STDOUT);
            status = $fscanf(commands, "%h %h %h %h", command, target, start, count);
            if (status != 4) begin
                serving = 0;
                $finish;
            end else if (command == {run}) begin
                serving = 0;
                started = 1;
                first = cycle;
                last = cycle + count;
            end else for (address = start; address < start + count; address = address + 1) begin
                case (target)
{loads}
                    default: limbs = 0;
                endcase
                for (index = 0; index < limbs; index = index + 1)
                    if (command == {read}) $fdisplay(STDOUT, "%h", word[64 * index +: 64]);
                    else begin
                        status = $fscanf(commands, "%h", limb);
                        word[64 * index +: 64] = limb;
                    end
                if (command == {write}) case (target)
{stores}
                    default: ;
                endcase
            end
        end
    end
endmodule
"""


class _Target(NamedTuple):
    """What a command reads or writes: a wire, or the word of a memory at the shell's `address`."""

    number: int
    path: str
    bits: int
    writable: bool


class VerilogShell(Shell):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._wiring = wiring
        self._hierarchies = [Hierarchy(block, f"block{n}", VERILOG) for n, block in enumerate(wiring.blocks)]

    def text(self) -> str:
        halt, targets = self._wiring.halt, self._targets()
        loads = [f"{t.number}: begin limbs = {limbs(t.bits)}; word = {t.path}; end" for t in targets]
        stores = [f"{t.number}: {t.path} = word[{t.bits - 1}:0];" for t in targets if t.writable]
        modules = "".join(text for hierarchy in self._hierarchies for text in verilog_text(hierarchy))
        return modules + _SHELL.format(
            top=TOP,
            bits=64 * limbs(max((target.bits for target in targets), default=1)),
            halt="0" if halt is None else self._wire(halt.name),
            declarations=_indented(self._declarations(), 1),
            zeroing=_indented(self._zeroing(), 3),
            loads=_indented(loads, 5),
            stores=_indented(stores, 5),
            run=Command.RUN.value,
            write=Command.WRITE.value,
            read=Command.READ.value,
        )

    def _targets(self) -> list[_Target]:
        wiring, targets = self._wiring, []
        for name, number in self.wires.items():
            bits = len(wiring.sources[name])
            targets.append(_Target(number, self._wire(name), bits, writable=name in wiring.inputs))
        for name, memory in wiring.memories.items():
            word = f"{self._memory(name)}[address[{memory.addrwidth - 1}:0]]"
            targets.append(_Target(self.memories[name], word, memory.bitwidth, writable=True))
        return targets

    def _declarations(self) -> list[str]:
        """The caller's inputs, an instance of each block, and the memories that have no ports."""
        wiring = self._wiring
        lines = [f"reg [{len(wire) - 1}:0] {self._wire(name)} = 0;" for name, wire in wiring.inputs.items()]
        for index, block in enumerate(wiring.blocks):
            connections = [".clk(clk)"]
            for port in input_ports(block):
                pin = self._hierarchies[index].locate(port.name).place.signal.name
                connections.append(f".{pin}({self._wire(port.name)})")
            lines.append(f"block{index} b{index}({', '.join(connections)});")
        for name, memory in wiring.memories.items():
            if not has_ports(memory):
                last = (1 << memory.addrwidth) - 1
                lines.append(f"reg [{memory.bitwidth - 1}:0] {self._memory(name)} [0:{last}];")
        return lines

    def _zeroing(self) -> list[str]:
        """The statements that clear registers and RAMs before the first command."""
        lines = []
        for index, block in enumerate(self._wiring.blocks):
            lines += _zero_registers(self._hierarchies[index], f"b{index}")
            for memory in sorted(ported_memories(block), key=lambda memory: memory.id):
                if not isinstance(memory, pyrtl.RomBlock):
                    lines.append(_zero(self._path(block, memory.name, Hierarchy.locate_memory), memory))
        for name, memory in self._wiring.memories.items():
            if not has_ports(memory):
                lines.append(_zero(self._memory(name), memory))
        return lines

    def _path(self, block: pyrtl.Block, name: str, locate: Callable[[Hierarchy, str], Location]) -> str:
        index = self._wiring.blocks.index(block)
        location = locate(self._hierarchies[index], name)
        return ".".join([f"b{index}", *location.path, place_text(location.place)])

    def _wire(self, name: str) -> str:
        if name in self._wiring.inputs:
            return f"input{self.wires[name]}"
        return self._path(self._wiring.sources[name]._block, name, Hierarchy.locate)

    def _memory(self, name: str) -> str:
        memory = self._wiring.memories[name]
        if not has_ports(memory):
            return f"spare{self.memories[name]}"
        return self._path(memory.block, name, Hierarchy.locate_memory)


def _zero(path: str, memory: pyrtl.MemBlock) -> str:
    loop = f"for (address = 0; address < 64'd{1 << memory.addrwidth}; address = address + 1)"
    return f"{loop} {path}[address[{memory.addrwidth - 1}:0]] = 0;"


def _zero_registers(hierarchy: Hierarchy, top: str) -> list[str]:
    """Those that have no power-up value. In Verilator they start at zero anyway."""
    lines = ["`ifndef VERILATOR"]
    for module, path in hierarchy.paths.items():
        for signal in (signal for signal in module.registers if not signal.powers_up):
            name = ".".join([top, *path, signal.name])
            loop = f"for (index = 0; index < {signal.count}; index = index + 1) {name}[index] = 0;"
            lines.append(loop if signal.is_array else f"{name} = 0;")
    return [*lines, "`endif"]


def _indented(lines: list[str], levels: int) -> str:
    return "\n".join("    " * levels + line for line in lines)
