"""A worked packet and its result, for the datasheet."""

import numpy as np

from hwperceptron.design import Design
from hwperceptron.engines.words import from_words
from hwperceptron.export.tables import table
from hwperceptron.packets import Bytes, pack, pack_results
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.values import Exemplars

_VALUES = (1.0, -0.5, 0.25)  # of the first inputs, as nearly as the format allows
_MOST_BYTES, _MOST_WEIGHTS = 160, 1 << 16  # beyond these an example is too long to read, or slow to make


def example(design: Design) -> list[str]:
    """Paragraphs on the first exemplar after reset; none for a large core."""
    spec, inlet, outlet = design.spec, design.inlet, design.outlet
    if spec.weight_count > _MOST_WEIGHTS:
        return []
    form, x = inlet.input_format, np.zeros((1, inlet.inputs))
    count = min(len(_VALUES), inlet.terms)
    x[0, :count] = form.rounded(_VALUES[:count])
    rest = inlet.resting_input
    x[0, count:] = rest
    label, bank, learn = inlet.classes - 1, inlet.banks - 1, not spec.frozen
    exemplars = Exemplars.quantise(inlet, x, [label * learn], learn, [bank])
    sent = pack(inlet, exemplars).beats[:, : exemplar_layout(inlet).framing.tdata_bits // 8]
    if sent.size > _MOST_BYTES:
        return []
    results = design.golden().present(exemplars)
    answer = pack_results(outlet, results)[:, : result_layout(outlet).framing.tdata_bits // 8]
    if answer.size > _MOST_BYTES:
        return []

    given = ", ".join(f"x[{i}] = {value!r}" for i, value in enumerate(x[0, :count].tolist()))
    others = f" and every other input {rest:g}" * (count < inlet.inputs)
    asked = f"to learn as class {label}" if learn else "to infer"
    sums = ", ".join(map(repr, (results.z[0] + 0.0).tolist()))
    return [
        f"Straight after reset, send `{given}`{others}, {asked}{f' in bank {bank}' * (inlet.banks > 1)}. "
        f"The result has `z` = {sums} and `updated` = {results.updated[0]:d}.",
        table(("Packet", "In hex, beat by beat"), [_beats("Exemplar", sent), _beats("Result", answer)]),
    ]


def _beats(name: str, beats: Bytes) -> tuple[str, str]:
    return name, f"`{' '.join(f'{beat:0{2 * beats.shape[1]}x}' for beat in from_words(beats))}`"
