"""What an engine may count on while exemplars stream. Only the speed depends on any of it."""

from hwperceptron.design import Design
from hwperceptron.engines.base import Forecast
from hwperceptron.simulation.traffic import Traffic
from hwperceptron.spec.layout import exemplar_layout, interval, result_layout
from hwperceptron.spec.mailbox import MAILBOX_BUSES

_UNDISTURBED = ("aresetn", "request_limit", "commit_limit", "in_dropping", "errors")  # no host or bad packet
_NOT_UPDATING = {
    "updating": 0,
    "updating_stages": 0,
    "weight_strobe": 0,
    "clipped_fresh": 0,
    "clipped_stages": 0,
}
_NOT_REFETCHING = {"refetching": 0, "restart": 0, "refetch_head": 1, "refetch_head_stages": -1}
_ONE_FRAME = {"in_last": 1, "in_partial": 0, "frame_bad": 0, "bad_stages": 0}
_MID_PACKET = {"in_head": 0, "in_last": 0, "frame_flags": 0, "summing": -1}
_NO_RESULT = {"committed": 0, "unsent_results": 0, "out_valid": 0}
_LONG_PACKET = 20  # frames, of which most are then summed while no result is on its way
_MAILBOX_WORD = 6  # cycles in which the bench's processor polls, and then sends or receives a word


def forecast(design: Design, traffic: Traffic | None, rows: int) -> Forecast:
    """For so many good packets. It names the registers of every kind of core, and no core has them all."""
    spec, layout = design.spec, exemplar_layout(design.inlet)
    cycles = rows * _least_cycles(design)
    if traffic:
        return Forecast(cycles, _UNDISTURBED, _NOT_UPDATING)
    steady, usual, streaming = (*_UNDISTURBED, "waiting_for_sink"), dict(_NOT_UPDATING), {"in_valid": 1}
    if layout.frames == 1:
        streaming |= _ONE_FRAME
    else:
        usual |= _NOT_REFETCHING
    if layout.frames >= _LONG_PACKET:
        usual |= _MID_PACKET | _NO_RESULT
    a_frame_a_beat = spec.bus == "axi" and layout.framing.beats == 1 and not spec.batches
    if a_frame_a_beat and not design.stages:
        return Forecast(cycles, steady, usual, streaming)
    return Forecast(cycles, steady, usual | streaming)


def _least_cycles(design: Design) -> int:
    """For each exemplar of a stream: those of the bus or of the layer. Updates and stages add to them."""
    layout = exemplar_layout(design.inlet)
    if design.spec.bus in MAILBOX_BUSES:
        words = layout.frames * layout.framing.beats + result_layout(design.outlet).framing.beats
        return _MAILBOX_WORD * words
    return interval(design.inlet, layout.frames) if design.stages else design.layer.interval(layout.frames)
