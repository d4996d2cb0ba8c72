"""Modules as VHDL-2008 entities. The top one's ports are `std_logic` and `std_logic_vector`."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from hwperceptron.hdl.expressions import Expression
from hwperceptron.hdl.hierarchy import Hierarchy
from hwperceptron.hdl.memories import rom_words
from hwperceptron.hdl.module import Guarded, Kind, Loop, Module, Signal, Statement, by_reset, nested
from hwperceptron.hdl.text import INDENT, indented, laid_out, paragraphs, remarked
from hwperceptron.hdl.vhdl.expression_printer import ExpressionPrinter, less_one, literal, place_text

MARK = "--"
LIBRARIES = ("library ieee;", "use ieee.std_logic_1164.all;", "use ieee.numeric_std.all;")
_LINES_AT_ONCE = 4096


def vhdl_text(hierarchy: Hierarchy) -> Iterator[str]:
    """All the entities, the top one last, in pieces: a ROM can have millions of lines."""
    for module in hierarchy.bottom_up():
        printer = EntityPrinter(module, module is hierarchy.top)
        yield from laid_out(itertools.chain(printer.entity(), printer.architecture()), MARK)


def component_declaration(top: Module) -> str:
    """A top module as a component, for a VHDL design that instantiates its Verilog."""
    lines = [f"component {top.name} is", *indented(EntityPrinter(top, True).ports()), "end component;"]
    return "".join(laid_out(indented(lines), MARK))


class EntityPrinter(ExpressionPrinter):
    def __init__(self, module: Module, top: bool) -> None:
        super().__init__({port.signal for port in module.ports} if top else ())
        self._module, self._top = module, top

    def entity(self) -> Iterator[str]:
        yield from ("", *paragraphs(self._module.about, MARK), *LIBRARIES, "")
        yield from (f"entity {self._module.name} is", *indented(self.ports()), "end entity;", "")

    def ports(self) -> Iterator[str]:
        ports, before = self._module.ports, ""
        longest = max(len(port.signal.name) for port in ports)
        yield "port ("
        for port in ports:
            bits = port.signal.all_bits
            kind = _word(bits, "std_logic_vector" if self._top else "unsigned") + self._initial(port.signal)
            declared = f"{port.signal.name:<{longest}} : {'out' if port.output else 'in '} {kind}"
            if port.heading not in ("", before):
                yield f"{INDENT}{MARK} {port.heading}"
            yield INDENT + remarked(declared + ";" * (port is not ports[-1]), port.remark, MARK)
            before = port.heading
        yield ");"

    def architecture(self, extra: Iterable[str] = ()) -> Iterator[str]:
        """With any `extra` concurrent statements at its end."""
        module = self._module
        yield f"architecture rtl of {module.name} is"
        for name, (value, bits, is_mask) in module.constants.items():
            kind = f"{_word(bits)} := {literal(value, bits, is_mask)}" if bits else f"natural := {value}"
            yield f"{INDENT}constant {name} : {kind};"
        yield from self._declarations(module.signals)
        yield "begin"
        for heading, items in module.sections.items():
            if heading and items:
                yield from ("", f"{INDENT}{MARK} {heading}")
            yield from indented(self._body(items))
        yield from (*indented(extra), "end architecture;")

    def _declarations(self, signals: Iterable[Signal]) -> Iterator[str]:
        for signal in signals:
            name, bits = signal.name, self._module.widths.get(signal, signal.bits)
            length = self._module.lengths.get(signal, str(signal.count))
            count = int(length) if length.isdigit() else length
            if signal.is_array:
                yield f"{INDENT}type {signal.type_name} is array (0 to {less_one(count)}) of {_word(bits)};"
                kind = signal.type_name
            elif signal.shape:
                kind = _word(count if signal.bits == 1 else f"{count}*{bits}")
            else:
                kind = _word(bits)
            if signal.rom:
                yield f"{INDENT}constant {name} : {kind} := ("
                yield from _contents(signal, rom_words(signal.rom))
                yield f"{INDENT});"
                continue
            sort = "constant" if signal.kind is Kind.TABLE else "signal"
            declared = f"{sort} {name} : {kind}{self._initial(signal)};"
            yield INDENT + remarked(declared, self._module.note(signal), MARK)

    def _initial(self, signal: Signal) -> str:
        """An initial value. Every register has one, which keeps `numeric_std` from warning of unknowns."""
        if signal.kind not in (Kind.TABLE, Kind.MEMORY) and signal not in self._module.registers:
            return ""
        if not any(signal.initial):
            zero = _zero(signal.all_bits if signal.packed else signal.bits)
            return f" := (others => {zero})" if signal.is_array else f" := {zero}"
        if signal in self._module.tables and signal in self._module.signals:
            return f" := {self._module.tables[signal].name}"
        # One literal: GHDL 2 indexes a constant concatenation from the wrong end.
        whole = sum(word << number * signal.bits for number, word in enumerate(signal.initial))
        return f" := {literal(whole, signal.all_bits)}"

    def _body(self, items: Sequence[Statement | Loop]) -> Iterator[str]:
        for item in items:
            if isinstance(item, Loop):
                yield from self._loop(item)
            elif item.module:
                pairs = zip(item.module.ports, item.connections, strict=True)
                ports = [self._connection(port.signal.name, port.output, node) for port, node in pairs]
                yield remarked(
                    f"{item.name} : entity work.{item.module.name} port map (", item.module.remark, MARK
                )
                yield f"{INDENT}{', '.join(ports)});"
            elif not item.clocked:
                yield self._assignment(item.target, item.value)
        if loads := [item for item in items if isinstance(item, Statement) and item.clocked]:
            lines = [line for guarded in nested(loads) for line in self._load(guarded)]
            for resetn, group in by_reset(loads, self.text).items():  # the last assignment wins
                lines += _if(
                    f"not {resetn}", [self._assignment(load.target, load.reset[1]) for load in group]
                )
            clock = self._module.clock.name
            clocked = _if(f"rising_edge({clock})", lines)
            yield from (f"process ({clock}) begin", *indented(clocked), "end process;")

    def _connection(self, port: str, output: bool, node: Expression) -> str:
        if output and self.is_pin(node):
            return f"std_logic_vector({port}) => {place_text(node.param)}"
        return f"{port} => {self.text(node)}"

    def _assignment(self, target: Expression, value: Expression) -> str:
        if not self.is_pin(target):
            return f"{self.text(target)} <= {self.text(value)};"
        choices = []
        while value.op == "?":
            choices.append(
                f"std_logic_vector({self.vector(value.args[1])}) when {self.text(value.args[0])} else "
            )
            value = value.args[2]
        return f"{place_text(target.param)} <= {''.join(choices)}std_logic_vector({self.vector(value)});"

    def _load(self, item: Statement | Guarded) -> list[str]:
        if isinstance(item, Statement):
            return [self._assignment(item.target, item.value)]
        enables = item.enables
        condition = " and ".join(map(self.operand, enables)) if len(enables) > 1 else self.text(enables[0])
        return _if(condition, [line for inner in item.body for line in self._load(inner)])

    def _loop(self, loop: Loop) -> list[str]:
        lines = list(indented(self._body(loop.body)))
        lines = [*self._declarations(loop.signals), "begin", *lines] if loop.signals else lines
        for depth, (variable, start, end) in reversed(list(enumerate(loop.ranges))):
            name = f"each_{variable}" if depth else loop.name
            header = f"{name} : for {variable} in {start} to {less_one(end)} generate"
            lines = [header, *lines, "end generate;"]
            lines = list(indented(lines)) if depth else lines
        return lines


def _word(bits: int | str, vector: str = "unsigned") -> str:
    return "std_logic" if bits == 1 else f"{vector}({less_one(bits)} downto 0)"


def _zero(bits: int) -> str:
    return "'0'" if bits == 1 else "(others => '0')"


def _if(condition: str, lines: list[str]) -> list[str]:
    return [f"if {condition} then", *indented(lines), "end if;"]


def _contents(rom: Signal, words: list[int]) -> Iterator[str]:
    line = f"{2 * INDENT}%d => " + ("'%d',\n" if rom.bits == 1 else f'{rom.bits}x"%X",\n')
    listed = itertools.compress(enumerate(words[:-1]), words)
    while some := list(itertools.islice(listed, _LINES_AT_ONCE)):
        yield line * len(some) % tuple(itertools.chain.from_iterable(some))
    last = f"{len(words) - 1} => {literal(words[-1], rom.bits)}"
    yield f"{2 * INDENT}{last}{f', others => {_zero(rom.bits)}' * (not all(words[:-1]))}"
