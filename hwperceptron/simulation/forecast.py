"""What an engine may count on while exemplars stream. Only the speed depends on any of it."""

from hwperceptron.design import Design
from hwperceptron.engines.base import Forecast
from hwperceptron.simulation.traffic import Traffic
from hwperceptron.spec.layout import exemplar_layout, interval

_UNDISTURBED = ("aresetn", "request_limit", "in_dropping", "errors")  # no reset, host or bad packet
_NOT_UPDATING = {"updating": 0, "weight_strobe": 0, "clipped_fresh": 0, "clipped_stages": 0}
_ONE_FRAME = {"in_last": 1, "frame_bad": 0, "frame_flags": 0}
_MID_PACKET = {"in_head": 0, "in_last": 0, "summing": -1, "committed": 0, "unsent_results": 0, "out_valid": 0}
_LONG_PACKET = 10  # frames, of which most are then summed while no result is on its way


def forecast(design: Design, traffic: Traffic | None, rows: int) -> Forecast:
    """For so many good packets."""
    frames = exemplar_layout(design.inlet).frames
    cycles = rows * interval(design.inlet, frames)
    if traffic:
        return Forecast(cycles, _UNDISTURBED, _NOT_UPDATING)
    usual = _NOT_UPDATING | {"in_valid": 1} | (_ONE_FRAME if frames == 1 else {"refetching": 0})
    if frames >= _LONG_PACKET:
        usual |= _MID_PACKET
    return Forecast(cycles, (*_UNDISTURBED, "waiting_for_sink"), usual)
