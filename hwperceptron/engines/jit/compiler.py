"""A netlist as LLVM assembly: the general code, and variants specialised to what it has been doing."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence

from hwperceptron.engines.base import Forecast
from hwperceptron.engines.jit.layout import StateLayout
from hwperceptron.engines.jit.loop import Loop
from hwperceptron.engines.jit.lower import lower
from hwperceptron.engines.jit.netlist import Netlist
from hwperceptron.engines.jit.paths import forecast_path, sampled_paths
from hwperceptron.engines.jit.profile import Profile
from hwperceptron.engines.jit.specialise import Cycle, lasting, without_idle_logic
from hwperceptron.engines.jit.state_map import HALTED, StateMap

# `shared` holds the cycles that the general code may still run, then the variants' addresses, then 0.
# Variants are tried in turn. The general code runs in between, for longer the less they get done.
_DISPATCHER = """\
define i64 @run(ptr %state, i64 %cycles, ptr %shared) nounwind {{
entry:
%halted.at = getelementptr i8, ptr %state, i64 {halted}
store i32 0, ptr %halted.at
br label %round
round:
%start = phi i64 [%cycles, %entry], [%rest, %general]
%length = phi i64 [8, %entry], [%next.length, %general]
br label %try
try:
%slot = phi i64 [1, %round], [%next.slot, %variant]
%left = phi i64 [%start, %round], [%after, %variant]
%slot.at = getelementptr i64, ptr %shared, i64 %slot
%address = load atomic i64, ptr %slot.at acquire, align 8
%none = icmp eq i64 %address, 0
br i1 %none, label %general, label %variant
variant:
%function = inttoptr i64 %address to ptr
%fast = call i64 %function(ptr %state, i64 %left)
%after = sub i64 %left, %fast
%next.slot = add i64 %slot, 1
%over = call i1 @over(ptr %halted.at, i64 %after)
br i1 %over, label %exit, label %try
general:
%gained = sub i64 %start, %left
%good = icmp ugt i64 %gained, %length
%doubled = shl i64 %length, 1
%longer = call i64 @llvm.umin.i64(i64 %doubled, i64 1024)
%next.length = select i1 %good, i64 8, i64 %longer
%allowed = load atomic i64, ptr %shared monotonic, align 8
%positive = call i64 @llvm.smax.i64(i64 %allowed, i64 1)
%most = call i64 @llvm.umin.i64(i64 %positive, i64 %left)
%wanted = call i64 @llvm.umin.i64(i64 %next.length, i64 %most)
%slow = call i64 @cycles(ptr %state, i64 %wanted)
%rest = sub i64 %left, %slow
%budget = atomicrmw sub ptr %shared, i64 %slow monotonic
%spent = icmp sle i64 %budget, %slow
%ended = call i1 @over(ptr %halted.at, i64 %rest)
%stop = or i1 %spent, %ended
br i1 %stop, label %exit, label %round
exit:
%undone = phi i64 [%after, %variant], [%rest, %general]
%done = sub i64 %cycles, %undone
ret i64 %done
}}
define internal i1 @over(ptr %halted.at, i64 %left) nounwind {{
%halted = load i32, ptr %halted.at
%high = icmp ne i32 %halted, 0
%none = icmp eq i64 %left, 0
%over = or i1 %high, %none
ret i1 %over
}}
declare i64 @llvm.smax.i64(i64, i64)
declare i64 @llvm.umin.i64(i64, i64)
"""


def general(netlist: Netlist) -> tuple[str, StateMap]:
    """The functions `cycles(state, cycles)` and `run(state, cycles, shared)`, and the map of the state."""
    with _recursion_for(netlist):
        layout = _layout(netlist)
        return Loop(layout, Cycle(layout.stores)).text + _DISPATCHER.format(halted=HALTED), layout.state


def sampled_variant(netlist: Netlist, snapshots: Sequence[bytes]) -> str:
    """Another `cycles`, for the same state, that is fast for as long as the state resembles `snapshots`."""
    with _recursion_for(netlist):
        layout = _layout(netlist)
        profile = Profile(layout, snapshots)
        cycle = without_idle_logic(layout, profile)
        return Loop(layout, cycle, profile, sampled_paths(layout, cycle.stores, profile)).text


def forecast_variant(netlist: Netlist, snapshot: bytes, forecast: Forecast) -> str:
    """Another `cycles`, that is fast from the state in `snapshot` on, for as long as `forecast` holds."""
    with _recursion_for(netlist):
        layout = _layout(netlist)
        profile = lasting(layout, snapshot, forecast)
        cycle = without_idle_logic(layout, profile)
        return Loop(layout, cycle, profile, forecast_path(layout, cycle.stores, profile, forecast.usual)).text


@functools.lru_cache(maxsize=1)  # a forecast follows the general code at once
def _layout(netlist: Netlist) -> StateLayout:
    return StateLayout(lower(netlist))


@contextlib.contextmanager
def _recursion_for(netlist: Netlist) -> Iterator[None]:
    """The passes recurse along paths of the netlist, which may be far longer than Python expects."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 10 * len(netlist.nets))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
