"""README.md: the datasheet of one core."""

import itertools

import pyrtl

from hwperceptron.design import Design
from hwperceptron.export import describe, tables
from hwperceptron.export.buses import EXPORTS
from hwperceptron.export.columns import Column, bank_names, columns
from hwperceptron.export.example import example
from hwperceptron.export.render import markdown, render
from hwperceptron.model import Model
from hwperceptron.spec import uart
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.spec.mailbox import Mailbox

_MOST_COLUMNS, _MOST_WORDS = 100, 12  # the header has them all


def datasheet(
    design: Design, name: str, model: Model | None, block: pyrtl.Block, language: str, command: list[str]
) -> str:
    spec, inlet, outlet = design.spec, design.inlet, design.outlet
    return render(
        "datasheet.md",
        name=name,
        spec=spec,
        inlet=inlet,
        outlet=outlet,
        design=design,
        model=model,
        example=example(design),
        tables=tables,
        summary=summary_table(design),
        command=command,
        vhdl=language == "vhdl",
        block=block,
        packet=exemplar_layout(inlet),
        result=result_layout(outlet),
        map=None if spec.bare else design.registers,
        mailbox=Mailbox.above(design.registers),
        uart=uart,
        exported=EXPORTS[spec.bus],
        model_tables=model_tables(model) if model else [],
    )


def summary_table(design: Design) -> str:
    rows = ((topic, text.replace("*", "\\*")) for topic, text in describe.summary(design))
    return tables.table(("Property", "Value"), rows)


def model_tables(model: Model) -> list[str]:
    shown = itertools.islice(columns(model.encoder, plain=True), _MOST_COLUMNS)
    rows = ((column.number, markdown(column.name), *_rule(column)) for column in shown)
    parts = [tables.table(("Column", "Name", "Input", "Rule", "If missing"), rows)]
    if model.encoder.columns > _MOST_COLUMNS:
        parts.append(f"Those are the first {_MOST_COLUMNS} of {model.encoder.columns:,} columns.")
    parts.append(tables.table(("Class", "Label"), enumerate(map(markdown, model.classes.labels))))
    if banks := bank_names(model.bank):
        parts.append(tables.table(("Bank", "Name"), enumerate(map(markdown, banks))))
    return parts


def _rule(column: Column) -> tuple[str, str, str]:
    """The inputs that the column sets, how it sets them, and what stands for a missing cell."""
    words = column.categories
    if words is None:
        return str(column.input), _formula(column), repr(column.fill)
    if not words:
        return "none", "left out", ""
    listed = ", ".join(map(markdown, words[:_MOST_WORDS]))
    if len(words) > _MOST_WORDS:
        listed += ", ..."
    span = f"{column.input} to {column.input + len(words) - 1}"
    return span, f"one input each for {listed}", markdown(words[int(column.fill)])


def _formula(column: Column) -> str:
    text = "value"
    if column.offset:
        text = f"(value {'+' if column.offset < 0 else '-'} {abs(column.offset)!r})"
    return text if column.scale == 1 else f"{text} / {column.scale!r}"
