"""Modules as Verilog-2005."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import pyrtl

from hwperceptron.hdl.expressions import CONST, Expression, walk
from hwperceptron.hdl.hierarchy import Hierarchy
from hwperceptron.hdl.loops import LONGEST_LOOP
from hwperceptron.hdl.memories import rom_words
from hwperceptron.hdl.module import (
    PLACE,
    Guarded,
    Kind,
    Loop,
    Module,
    Place,
    Signal,
    Statement,
    by_reset,
    nested,
    statements_in,
)
from hwperceptron.hdl.text import COLUMNS, INDENT, indented, laid_out, paragraphs, remarked
from hwperceptron.hdl.verilog.expression_printer import condition, literal, place_text, text, width
from hwperceptron.hdl.verilog.names import UNUSED, UNUSED_IN_LOOP

NO_POWER_UP = "NO_POWER_UP_VALUES"
"""A macro that leaves the registers unknown until reset, as they are in an ASIC."""

_MARK = "//"


def verilog_text(hierarchy: Hierarchy) -> Iterator[str]:
    """All the modules, in pieces: a ROM can have millions of lines."""
    macro = f"{hierarchy.top.name.upper()}_POWER_UP"
    yield "`default_nettype none\n"
    yield f"`ifdef {NO_POWER_UP}\n`define {macro} 0\n`else\n`define {macro} 1\n`endif\n"
    for module in hierarchy.modules:
        yield from laid_out(_module(module, module is hierarchy.top, macro), _MARK)
    yield f"`undef {macro}\n`default_nettype wire\n"


def _module(module: Module, top: bool, macro: str) -> Iterator[str]:
    parameters = ", ".join(f"parameter {name} = {value}" for name, value in module.parameters.items())
    yield ""
    yield from paragraphs(module.about, _MARK)
    yield f"module {module.name} #({parameters}) (" if parameters else f"module {module.name} ("
    yield from indented(_ports(module, top))
    yield ");"
    items = module.items
    inline = _defined_before_use(items, module.signals)
    homes = _homes(module, [signal for signal in module.signals if signal not in inline])
    yield from indented(_constants(module))
    yield from indented(_declarations(module, homes.pop(None)))
    variables = {each.variable: None for item in items if isinstance(item, Loop) for each in item.ranges}
    if variables:
        yield f"{INDENT}genvar {', '.join(variables)};"
    for heading, items in module.sections.items():
        if heading and items:
            yield from ("", f"{INDENT}{_MARK} {heading}")
        yield from indented(_declarations(module, homes[heading]))
        yield from indented(_body(module, items, inline))
    yield from indented([*_power_up(module, macro), *_sink(UNUSED, module.unused)])
    for signal in module.signals:
        if signal.rom:
            yield from _contents(signal.name, signal.rom)
    yield "endmodule"


def _ports(module: Module, top: bool) -> Iterator[str]:
    """Inside the design, like ports with the same remark share a line."""

    def kind(signal: Signal, output: bool) -> str:
        bits = f"{signal.count}*{signal.bits}" if signal.shape and signal.bits > 1 else signal.all_bits
        bits = module.widths.get(signal, bits)
        storage = "reg " if signal in module.registers else "wire"
        return f"{'output' if output else 'input '} {storage} {width(bits):<8}"

    lines = [
        (key[:3], [port.signal.name for port in ports])
        for key, ports in itertools.groupby(
            module.ports, lambda port: (port.heading, kind(*port[:2]), port.remark, top and port.signal)
        )
    ]
    before = ""
    for number, ((heading, declared, remark), names) in enumerate(lines, 1):
        if heading not in ("", before):
            yield f"{_MARK} {heading}"
        yield remarked(f"{declared}{', '.join(names)}{',' * (number < len(lines))}", remark, _MARK)
        before = heading


def _mentioned(roots: Iterable[Expression]) -> set[Signal]:
    return {node.param.signal for node in walk(roots) if node.op == PLACE}


def _defined_before_use(items: Sequence[Statement | Loop], signals: Iterable[Signal]) -> set[Signal]:
    """The wires that can be declared where they are assigned."""
    unused, found = set(signals), set()
    for statement in statements_in(items):
        assigns = not statement.module and not statement.clocked
        unused -= _mentioned(statement.roots[1:] if assigns else statement.roots)
        place = statement.target.param
        if assigns and place.signal in unused and place.word is None and place.low is None:
            found.add(place.signal)
    return found


def _homes(module: Module, signals: list[Signal]) -> dict[str | None, list[Signal]]:
    """Each signal under the first heading that uses it. Those between components go first, under None."""
    homes: dict[str | None, list[Signal]] = {None: []}
    left = [signal for signal in signals if signal not in module.notes]
    for heading, items in module.sections.items():
        mentioned = _mentioned(root for statement in statements_in(items) for root in statement.roots)
        homes[heading] = [signal for signal in left if signal in mentioned]
        left = [signal for signal in left if signal not in mentioned]
    homes[None] = left + [signal for signal in signals if signal in module.notes]
    return homes


def _type(module: Module, signal: Signal) -> str:
    bits = module.widths.get(signal, signal.bits)
    if signal.shape and signal.packed:
        length = module.lengths[signal]
        count = signal.count if length.isdigit() else length
        bits = f"{length}*{bits}" if signal.bits > 1 else count
    if signal.kind is Kind.MEMORY:
        return f"reg {width(bits) or '[0:0] '}"
    if signal in module.registers:  # the attribute tells Yosys that the array is no memory
        return f"{'(* mem2reg *) ' * signal.is_array}reg {width(bits)}"
    return f"{'localparam' if signal.kind is Kind.TABLE else 'wire'} {width(bits)}"


def _constants(module: Module) -> Iterator[str]:
    constants: dict[int | None, list[str]] = {None: []}
    for name, (value, bits, is_mask) in module.constants.items():
        constants.setdefault(bits, []).append(f"{name} = {literal(value, bits, is_mask) if bits else value}")
    for bits, each in constants.items():
        if each:
            yield f"localparam {width(bits or 1)}{', '.join(each)};"


def _declarations(module: Module, signals: list[Signal]) -> Iterator[str]:
    """Signals share a line if they have the same type and note."""
    groups: dict[tuple[str, str, bool], list[str]] = {}
    for signal in signals:
        name, length = signal.name, module.lengths.get(signal, str(signal.count))
        if signal.kind is Kind.TABLE:
            name += f" = {_words(signal)}"
        elif signal.is_array:
            name += f" [0:{signal.count - 1 if length.isdigit() else f'{length}-1'}]"
        groups.setdefault((_type(module, signal), module.note(signal), signal.is_array), []).append(name)
    for (kind, note, _), names in groups.items():
        yield remarked(f"{kind}{', '.join(names)};", note, _MARK)


def _sink(name: str, unused: list[Place]) -> list[str]:
    """Lint tools know a wire with `unused` in its name to hold bits that are dropped on purpose."""
    if len(unused) == 1 and unused[0].low is not None and unused[0].bits == 1:
        return [f"wire {name} = {place_text(unused[0])};"]
    return [f"wire {name} = &{_together([*map(place_text, unused)])};"] if unused else []


def _words(signal: Signal) -> str:
    if not signal.shape or len(set(signal.initial)) == 1:
        word = literal(signal.initial[0], signal.bits)
        return f"{{{signal.count}{{{word}}}}}" if signal.shape else word
    return f"{{{', '.join(literal(word, signal.bits) for word in reversed(signal.initial))}}}"


def _together(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{{{', '.join(names)}}}"


def _power_up(module: Module, macro: str) -> list[str]:
    registers = [signal for signal in module.registers if signal.powers_up]
    zeros = [signal.name for signal in registers if not any(signal.initial)]
    statements = [f"{_together(zeros)} = 0;"] if zeros else []
    for signal in (signal for signal in registers if any(signal.initial)):
        statements.append(
            f"{signal.name} = {module.tables[signal].name if signal in module.tables else _words(signal)};"
        )
    return _guarded(f"initial if (`{macro}) ", statements)


def _guarded(opening: str, statements: list[str]) -> list[str]:
    """The statements under one `if`. Up to two take fewer lines with an `if` each than in a block."""
    if len(statements) > 2:
        return _block(opening, statements)
    return [line for statement in statements for line in _block(opening, [statement])]


def _instance(statement: Statement) -> str:
    module = statement.module
    assert module
    pairs = zip(module.ports, statement.connections, strict=True)
    ports = ", ".join(f".{port.signal.name}({text(node)})" for port, node in pairs)
    parameters = ", ".join(f".{name}({value})" for name, value in module.parameters.items())
    sized = f"{module.name} #({parameters})" if parameters else module.name
    return remarked(f"{sized} {statement.name} ({ports});", module.remark, _MARK)


def _body(module: Module, items: Sequence[Statement | Loop], inline: set[Signal]) -> Iterator[str]:
    copies = []
    for item in items:
        if isinstance(item, Loop):
            yield from _loop(module, item)
        elif item.module:
            yield _instance(item)
        elif not item.clocked and (signal := item.target.param.signal) in inline:
            yield remarked(
                f"{_type(module, signal)}{signal.name} = {text(item.value)};", signal.note.text, _MARK
            )
        elif not item.clocked and item.value.op in (PLACE, CONST) and item.target.param.word is None:
            copies.append(f"{text(item.target)} = {text(item.value)}")
        elif not item.clocked:
            yield f"assign {text(item.target)} = {text(item.value)};"
    if copies:
        yield f"assign {', '.join(copies)};"
    loads = [item for item in items if isinstance(item, Statement) and item.clocked]
    lines = [line for guarded in nested(loads) for line in _load(guarded)]
    for resetn, group in by_reset(loads, text).items():  # the last assignment wins
        zeros = [load for load in group if load.reset[1].op == CONST and not load.reset[1].param]
        resets = [f"{_together([text(load.target) for load in zeros])} <= 0;"] if zeros else []
        resets += [f"{text(load.target)} <= {text(load.reset[1])};" for load in group if load not in zeros]
        lines += _guarded(f"if (!{resetn}) ", resets)
    if loads:
        yield from _block(f"always @(posedge {module.clock.name}) ", lines)


def _load(item: Statement | Guarded) -> list[str]:
    if isinstance(item, Statement):
        return [f"{text(item.target)} <= {text(item.value)};"]
    return _block(f"if ({condition(item.enables)}) ", [line for inner in item.body for line in _load(inner)])


def _loop(module: Module, loop: Loop) -> list[str]:
    lines = [*_body(module, loop.body, set(loop.signals)), *_sink(UNUSED_IN_LOOP, loop.unused)]
    for depth, (variable, start, end) in reversed(list(enumerate(loop.ranges))):
        header = f"for ({variable} = {start}; {variable} < {end}; {variable} = {variable} + 1)"
        lines = [f"{header} begin : {f'each_{variable}' if depth else loop.name}", *indented(lines), "end"]
    return [f"generate {lines[0]}", *lines[1:-1], "end endgenerate"]


def _block(opening: str, lines: Sequence[str]) -> list[str]:
    if len(lines) > 1:
        return [f"{opening}begin", *indented(lines), "end"]
    fits = len(2 * INDENT + opening + lines[0]) <= COLUMNS or len(opening) < COLUMNS // 3
    return [opening + lines[0]] if fits else [opening.rstrip(), INDENT + lines[0]]


def _contents(name: str, rom: pyrtl.RomBlock) -> Iterator[str]:
    """A block for each page, whose loop is short: Vivado drops a block with a long one, and Quartus stops."""
    words, counter = rom_words(rom), "at"
    line = f"{2 * INDENT}{name}[%d] = {rom.bitwidth}'h%X;\n"
    for first in range(0, len(words), LONGEST_LOOP):
        page = words[first : first + LONGEST_LOOP]
        listed, end = list(enumerate(page, first)), first + len(page)
        yield f"{INDENT}initial begin : page{first // LONGEST_LOOP}"
        if len(words) > LONGEST_LOOP and 2 * page.count(0) > len(page):
            loop = f"for ({counter} = {first}; {counter} < {end}; {counter} = {counter} + 1)"
            yield f"{2 * INDENT}integer {counter};"
            yield f"{2 * INDENT}{loop} {name}[{counter}] = {literal(0, rom.bitwidth)};"
            listed = list(itertools.compress(listed, page))
        if listed:
            yield line * len(listed) % tuple(itertools.chain.from_iterable(listed))
        yield f"{INDENT}end"
