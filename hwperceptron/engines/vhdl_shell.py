"""The shell as a VHDL entity.

GHDL before version 4 cannot name a signal inside another entity. So each architecture gets statements that
show its signals to a package, and each RAM's architecture is replaced by one whose words commands can reach.
"""

import collections
from collections.abc import Iterator

import pyrtl

from hwperceptron.engines.shell import TOP, Command, Shell, has_ports
from hwperceptron.engines.wiring import Wiring, input_ports
from hwperceptron.hdl import Hierarchy
from hwperceptron.hdl.expressions import READ
from hwperceptron.hdl.module import Module, Statement
from hwperceptron.hdl.text import laid_out
from hwperceptron.hdl.vhdl import LIBRARIES, VHDL, EntityPrinter, place_text

_PROBE = """\
{libraries}
use std.textio.all;
package probe is
    signal turn : boolean;  -- changes for each command
    signal command, target, start, count : natural;
{wires}
    procedure answer(word : unsigned);
    impure function received(bits : natural) return unsigned;
end package;

package body probe is
    procedure answer(word : unsigned) is
        constant whole : unsigned((word'length + 63) / 64 * 64 - 1 downto 0) :=
            resize(word, (word'length + 63) / 64 * 64);
        variable text : line;
    begin
        for limb in 0 to whole'length / 64 - 1 loop
            write(text, to_hstring(whole(64 * limb + 63 downto 64 * limb)));
            writeline(output, text);
        end loop;
    end procedure;

    impure function received(bits : natural) return unsigned is
        variable whole : unsigned((bits + 63) / 64 * 64 - 1 downto 0);
        variable text : line;
    begin
        for limb in 0 to whole'length / 64 - 1 loop
            readline(input, text);
            hread(text, whole(64 * limb + 63 downto 64 * limb));
            deallocate(text);
        end loop;
        return whole(bits - 1 downto 0);
    end function;
end package body;
"""

_STORE = """\
process (work.probe.turn{sensitivity})
    type words is array (0 to {last}) of bit_vector({bits} - 1 downto 0);
    type pointer is access words;
    variable memory : pointer := new words;
begin
{clocked}
    if work.probe.turn'event and work.probe.target = {target} then
        for address in work.probe.start to work.probe.start + work.probe.count - 1 loop
            if work.probe.command = {read} then
                work.probe.answer(unsigned(to_stdlogicvector(memory(address))));
            else
                memory(address) := to_bitvector(std_logic_vector(work.probe.received({bits})));
            end if;
        end loop;
    end if;
{combinational}
end process;
"""

_SHELL = """\
{libraries}
use std.textio.all;
use work.probe.all;
entity {top} is
end entity;

architecture commands of {top} is
    signal clk : std_logic := '0';
begin
{instances}
    process
        type numbers is array (0 to 3) of natural;
        variable given : numbers;
        variable number : unsigned(63 downto 0);
        variable text : line;
        variable cycles : natural;
        variable halted : boolean;
    begin
        while not endfile(input) loop
            readline(input, text);
            for place in given'range loop
                hread(text, number);
                given(place) := to_integer(minimum(number, natural'high));
            end loop;
            if given(0) = {run} then
                cycles := 0;
                halted := false;
                while cycles < given(3) and not halted loop
                    wait for 1 ns;
                    halted := {halt};
                    clk <= '1';
                    wait for 1 ns;
                    clk <= '0';
                    cycles := cycles + 1;
                end loop;
                answer(to_unsigned(cycles, 64));
            else
                case given(1) is
{inputs}
                    when others =>
                        (command, target, start, count) <= given;
                        turn <= not turn;
                end case;
                wait for 1 ns;
            end if;
            flush(output);
        end loop;
        wait;
    end process;
end architecture;
"""


class VhdlShell(Shell):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._wiring = wiring
        self._hierarchies = {
            block: Hierarchy(block, f"block{n}", VHDL) for n, block in enumerate(wiring.blocks)
        }
        shown = [port.name for block in wiring.blocks for port in input_ports(block)]
        shown += [] if wiring.halt is None else [wiring.halt.name]
        self._shown = {name: f"wire{number}" for number, name in enumerate(dict.fromkeys(shown))}

    def text(self) -> str:
        wiring, libraries = self._wiring, "\n".join(LIBRARIES)
        wires = [
            f"signal {wire} : std_logic_vector({len(wiring.sources[name]) - 1} downto 0) := (others => '0');"
            for name, wire in self._shown.items()
        ]
        inputs = [
            f"when {self.wires[name]} => {self._shown[name]} <= std_logic_vector(received({len(wire)}));"
            for name, wire in wiring.inputs.items()
        ]
        instances = [self._instance(number, block) for number, block in enumerate(wiring.blocks)]
        instances += [self._store(name) for name, memory in wiring.memories.items() if not has_ports(memory)]
        shell = _SHELL.format(
            libraries=libraries,
            top=TOP,
            instances="\n".join(instances),
            inputs="\n".join(inputs),
            halt="false" if wiring.halt is None else f"{self._shown[wiring.halt.name]}(0) = '1'",
            run=Command.RUN.value,
        )
        return _PROBE.format(libraries=libraries, wires="\n".join(wires)) + "".join(self._entities()) + shell

    def _instance(self, number: int, block: pyrtl.Block) -> str:
        hierarchy, ports = self._hierarchies[block], ["clk => clk"]
        for port in input_ports(block):
            formal = hierarchy.locate(port.name).place.signal.name
            actual = self._shown[port.name]
            ports.append(f"{formal} => {actual}(0)" if len(port) == 1 else f"{formal} => {actual}")
        return f"b{number} : entity work.{hierarchy.top.name} port map ({', '.join(ports)});"

    def _entities(self) -> Iterator[str]:
        extra, stores = self._probes(), {}
        for name, memory in self._wiring.memories.items():
            if has_ports(memory):
                stores[self._hierarchies[memory.block].locate_memory(name).module] = name
        for hierarchy in self._hierarchies.values():
            for module in hierarchy.bottom_up():
                printer = EntityPrinter(module, module is hierarchy.top)
                yield from laid_out(printer.entity(), "--")
                if module in stores:
                    store = self._ported_store(stores[module], module)
                    yield f"architecture reachable of {module.name} is begin\n{store}end architecture;\n"
                else:
                    yield from laid_out(printer.architecture(extra[module]), "--")

    def _probes(self) -> dict[Module, list[str]]:
        """The statements that show wires to other blocks, and answer for registers."""
        statements, cases = collections.defaultdict(list), collections.defaultdict(list)
        for name, shown in self._shown.items():
            if name not in self._wiring.inputs:
                module, value = self._unsigned(name)
                statements[module].append(f"work.probe.{shown} <= std_logic_vector({value});")
        for name in self._wiring.registers:
            module, value = self._unsigned(name)
            cases[module].append(f"when {self.wires[name]} => work.probe.answer({value});")
        for module, answers in cases.items():
            opening = "process begin wait on work.probe.turn; case work.probe.target is"
            statements[module] += [opening, *answers, "when others => null; end case; end process;"]
        return statements

    def _unsigned(self, name: str) -> tuple[Module, str]:
        """The module that has this wire, and the wire's value there."""
        wire = self._wiring.sources[name]
        _, module, place = self._hierarchies[wire._block].locate(name)
        if len(wire) == 1:
            return module, f"unsigned'(0 => {place_text(place)})"
        return module, f"unsigned({place_text(place)})"

    def _ported_store(self, name: str, module: Module) -> str:
        """`_store`, with the statements of the RAM's own module."""
        bits, printer = self._wiring.memories[name].bitwidth, EntityPrinter(module, False)
        statements = [each for each in module.sections[""] if isinstance(each, Statement)]
        statements.sort(key=_writes_memory)  # a variable changes at once, so the reads come first
        clocked = " ".join(_sequential(each, printer, bits) for each in statements if each.clocked)
        inputs = [port.signal.name for port in module.ports if not port.output]
        return self._store(
            name,
            sensitivity="".join(f", {port}" for port in inputs if port.startswith(("clk", "read_address"))),
            clocked=f"if rising_edge(clk) then {clocked} end if;" if clocked else "",
            combinational="\n".join(
                _sequential(each, printer, bits) for each in statements if not each.clocked
            ),
        )

    def _store(self, name: str, sensitivity: str = "", clocked: str = "", combinational: str = "") -> str:
        """A process that holds a memory's words as variables: signals take far more room."""
        memory = self._wiring.memories[name]
        return _STORE.format(
            sensitivity=sensitivity,
            last=(1 << memory.addrwidth) - 1,
            bits=memory.bitwidth,
            clocked=clocked,
            combinational=combinational,
            target=self.memories[name],
            read=Command.READ.value,
        )


def _writes_memory(statement: Statement) -> bool:
    return statement.target.op == READ  # the target is a word of the memory


def _sequential(statement: Statement, printer: EntityPrinter, bits: int) -> str:
    """A port's statement, as it is written in `_STORE`."""
    target, value = printer.text(statement.target), printer.text(statement.value)
    if _writes_memory(statement):
        text = f"{target} := to_bitvector(std_logic_vector({printer.vector(statement.value)}));"
    elif bits == 1:
        text = f"{target} <= to_stdulogic({value}(0));"
    else:
        text = f"{target} <= unsigned(to_stdlogicvector({value}));"
    return f"if {printer.text(statement.enables[0])} then {text} end if;" if statement.enables else text
