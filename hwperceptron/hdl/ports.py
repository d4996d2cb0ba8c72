"""The ports of a module, in the order in which they are printed."""

from collections.abc import Iterable, Mapping, Sequence

import pyrtl

from hwperceptron.hdl.marks import Component, Marks, Note, marks_of
from hwperceptron.hdl.module import Module, Port, Signal


def top_ports(block: pyrtl.Block, name: str, clock: str, groups: Mapping[str, Sequence[str]]) -> Module:
    """The top module with its ports alone, which takes no time to make."""
    wires, pins = block.wirevector_by_name.values(), [Signal(clock, 1)]
    inputs = [Signal(wire.name, len(wire)) for wire in wires if isinstance(wire, pyrtl.Input)]
    outputs = [Signal(wire.name, len(wire)) for wire in wires if isinstance(wire, pyrtl.Output)]
    return Module(name, [], pins[0], grouped_ports(pins + inputs, outputs, groups, marks_of(block)))


def grouped_ports(
    inputs: list[Signal], outputs: list[Signal], groups: Mapping[str, Sequence[str]], marks: Marks
) -> list[Port]:
    headings = {name: heading for heading, names in groups.items() for name in names}
    ranks = {name: rank for rank, name in enumerate(headings)}
    ports = [
        Port(signal, output, marks.notes.get(signal.name, Note("")).text, headings.get(signal.name, ""))
        for output, signals in ((False, inputs), (True, outputs))
        for signal in signals
    ]
    return sorted(ports, key=lambda port: ranks.get(port.signal.name, len(ranks)))


def input_ports(sources: Mapping[Component | None, list[Signal]], top: list[Port]) -> list[Port]:
    """A component's inputs, by their source and the narrowest first. Sources of only one bit share a line."""
    ranks = {port.signal: number for number, port in enumerate(top)}
    ports: list[Port] = []
    lone: dict[str, Signal] = {}
    for source, signals in sources.items():
        if source and sum(signal.all_bits for signal in signals) == 1:
            lone[source.name] = signals[0]
            continue
        in_order = sorted(signals, key=lambda signal: (signal.all_bits, ranks.get(signal, len(ranks))))
        ports += [Port(signal, False, f"from {source.name}" if source else "") for signal in in_order]
    return ports + [Port(signal, False, f"from {', '.join(lone)}") for signal in lone.values()]


def output_ports(signals: Iterable[Signal]) -> list[Port]:
    """A component's outputs, with those that can share a line together."""
    groups: dict[tuple[object, ...], list[Port]] = {}
    for signal in signals:
        alike = (signal.note.text, signal.kind, signal.bits, signal.count)
        groups.setdefault(alike, []).append(Port(signal, True, signal.note.text))
    return [port for ports in groups.values() for port in ports]
