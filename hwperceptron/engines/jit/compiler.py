"""A netlist as an LLVM function, `run(state, cycles)`, that returns the number of cycles it ran."""

import contextlib
import sys
from collections.abc import Iterator

from hwperceptron.engines.jit.instructions import POINTER
from hwperceptron.engines.jit.lanes import Lanes
from hwperceptron.engines.jit.layout import Layout
from hwperceptron.engines.jit.lower import lower
from hwperceptron.engines.jit.netlist import Netlist
from hwperceptron.engines.jit.program import StateMap
from hwperceptron.engines.jit.schedule import Schedule
from hwperceptron.engines.jit.scopes import Assignment, Item, build_scopes

# Reset is an input, so it cannot change during a call. While it is high the inner loop runs one cycle
# at a time and the outer loop overwrites the registers; the inner loop never looks at it.
_FUNCTION = """\
define i64 @run(ptr noalias align 64 %state, i64 %cycles) nounwind "prefer-vector-width"="512" {{
entry:
%halt = alloca i1
%resetting = alloca i1
{entry}
%slow = load i1, ptr %resetting
br label %burst
burst:
%left = phi i64 [%cycles, %entry.end], [%still, %again]
%length = select i1 %slow, i64 1, i64 %left
br label %cycle
cycle:
%count = phi i64 [%length, %burst], [%fewer, %next]
{cycle}
%fewer = sub i64 %count, 1
%halted = load i1, ptr %halt
br i1 %halted, label %reset, label %next, !prof !0
next:
%finished = icmp eq i64 %fewer, 0
br i1 %finished, label %reset, label %cycle, !prof !0
reset:
{reset}
br label %again
again:
%ran = sub i64 %length, %fewer
%still = sub i64 %left, %ran
%none = icmp eq i64 %still, 0
%stop = or i1 %none, %halted
br i1 %stop, label %exit, label %burst
exit:
%total = sub i64 %cycles, %still
ret i64 %total
}}
!0 = !{{!"branch_weights", i32 1, i32 1000}}
{declarations}
"""


def translate(netlist: Netlist) -> tuple[str, StateMap]:
    """LLVM assembly for a netlist, and the map of its state. `cycles` must be positive."""
    with _recursion_for(len(netlist.nets)):
        design = lower(netlist)
        graph, layout = design.graph, Layout(design)
        lanes = Lanes(layout)
        cycle = build_scopes(layout, lanes, layout.stores)
        cycle.append(Assignment(None, lanes.code.make("%halt", POINTER, 1), lanes.condition((design.halt,))))
        resets = [
            store._replace(guard=(reset,)) for reset, stores in layout.resets.items() for store in stores
        ]
        resetting = lanes.condition((graph.invert(graph.every(map(graph.invert, layout.resets))),))
        entry: list[Item] = [Assignment(None, lanes.code.make("%resetting", POINTER, 1), resetting)]
        parts = {"entry": entry, "cycle": cycle, "reset": build_scopes(layout, lanes, resets)}
        texts = {label: "\n".join(Schedule(items, label).lines) for label, items in parts.items()}
    texts["entry"] += "\nbr label %entry.end\nentry.end:"
    return _FUNCTION.format(**texts, declarations="\n".join(lanes.code.declarations)), layout.state


@contextlib.contextmanager
def _recursion_for(nets: int) -> Iterator[None]:
    """The passes recurse along paths of the netlist, which may be far longer than Python expects."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 10 * nets)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
