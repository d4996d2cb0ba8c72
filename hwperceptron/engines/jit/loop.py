"""The function `cycles` as LLVM assembly: a loop that takes one path through the logic in each cycle."""

from collections.abc import Sequence

from hwperceptron.engines.jit.graph import DagNode, Pack
from hwperceptron.engines.jit.lanes import Lanes
from hwperceptron.engines.jit.layout import StateLayout, Store
from hwperceptron.engines.jit.paths import Path, Values, known_after
from hwperceptron.engines.jit.profile import Profile
from hwperceptron.engines.jit.schedule import Schedule
from hwperceptron.engines.jit.scopes import Scopes
from hwperceptron.engines.jit.specialise import Cycle
from hwperceptron.engines.jit.state_map import LIMIT

MAX_TESTS = 400
"""That choose between paths. Past it, a cycle that is still undecided takes the whole logic."""

# Runs at most `cycles`, which is positive, and returns how many it ran. The limit is kept in the state:
# that saves a processor register, and a cycle can end the loop by lowering it.
_FUNCTION = """\
define i64 @cycles(ptr noalias align 64 %state, i64 %cycles) nounwind noinline "prefer-vector-width"="512" {{
entry:
%ran.at = alloca i64
store i64 0, ptr %ran.at
%limit.at = getelementptr i8, ptr %state, i64 {limit}
store i64 %cycles, ptr %limit.at
{body}
done:
%ran = load i64, ptr %ran.at
ret i64 %ran
}}
{declarations}
"""

_COUNT = """\
%{label}.before = load i64, ptr %ran.at
%{label}.ran = add i64 %{label}.before, 1
store i64 %{label}.ran, ptr %ran.at
%{label}.limit = load i64, ptr %limit.at
%{label}.more = icmp slt i64 %{label}.ran, %{label}.limit
br i1 %{label}.more, label %{label}.next, label %done, !prof !{{!"branch_weights", i32 100000, i32 1}}
{label}.next:"""

_Choices = list[tuple[int, Values]]
"""The paths that a cycle may still take, by number, each with the assumptions that are yet to be tested."""


class Loop:
    """Each path ends in tests of its own for the next, and leaves out those whose answer it knows."""

    def __init__(
        self, layout: StateLayout, cycle: Cycle, profile: Profile | None = None, paths: Sequence[Path] = ()
    ) -> None:
        """With no `profile` it is the general code, on whose order no time is spent."""
        self._layout, self._cycle, self._paths, self._quick = layout, cycle, paths, profile is None
        self._lines: list[str] = []
        self._declarations: dict[str, None] = {}
        self._tests: dict[object, str] = {}
        self._require("entry", cycle.on_entry)
        self._lines += ["br label %cycle", "cycle:"]
        self._begin_cycle("cycle", {})
        self._path("whole", cycle.stores, profile)
        self._lines.append("br label %cycle")
        for number, path in enumerate(paths):
            self._path(f"path{number}", path.stores, path.profile)
            self._begin_cycle(f"after{number}", known_after(layout, path))
        self.text = _FUNCTION.format(
            limit=LIMIT, body="\n".join(self._lines), declarations="\n".join(self._declarations)
        )

    def _path(self, label: str, stores: list[Store], profile: Profile | None) -> None:
        self._lines.append(f"{label}:")
        self._emit(label, (), stores, profile)
        self._lines.append(_COUNT.format(label=label))

    def _begin_cycle(self, label: str, known: Values) -> None:
        self._require(label, self._cycle.each_cycle)
        choices = [(number, path.assumed) for number, path in enumerate(self._paths)]
        for node, value in known.items():
            choices = _given(choices, node, value)
        self._choose(choices)

    def _require(self, label: str, checks: Pack) -> None:
        """Return unless all are true."""
        self._emit(label, checks, [])
        self._lines += [f"br label %{label}.passed", f"{label}.exit:", "br label %done", f"{label}.passed:"]

    def _choose(self, choices: _Choices) -> None:
        """Go to the first of these paths whose assumptions hold."""
        key = tuple([(number, *untested.items()) for number, untested in choices])
        if choices and not choices[0][1]:
            self._lines.append(f"br label %path{choices[0][0]}")
        elif not choices or key in self._tests or len(self._tests) >= MAX_TESTS:
            self._lines.append(f"br label %{self._tests.get(key, 'whole')}")
        else:
            label = self._tests[key] = f"test{len(self._tests)}"
            node, value = max(choices[0][1].items(), key=lambda pair: sum(pair[0] in c for _, c in choices))
            equal, unequal = _given(choices, node, value), _given_not(choices, node, value)
            graph, likelihood = self._layout.graph, self._share(equal) / self._share(equal + unequal)
            self._lines += [f"br label %{label}", f"{label}:"]
            check = graph.compare("eq", node, graph.const(value, node.width))
            self._emit(label, (check,), [], likelihood=min(likelihood, 0.98))
            self._choose(equal)
            self._lines.append(f"{label}.exit:")
            self._choose(unequal)

    def _share(self, choices: _Choices) -> float:
        return sum(self._paths[number].share for number, _ in choices)

    def _emit(
        self,
        label: str,
        checks: Pack,
        stores: list[Store],
        profile: Profile | None = None,
        likelihood: float = 1.0,
    ) -> None:
        lanes = Lanes(self._layout)
        items = Scopes(self._layout, lanes, profile).build(stores)
        conditions = [lanes.condition((check,)) for check in checks]
        self._declarations.update(lanes.code.declarations)
        self._lines += Schedule(label, conditions, likelihood, items, self._quick).lines


def _given(choices: _Choices, node: DagNode, value: int) -> _Choices:
    return [
        (number, {other: assumed for other, assumed in untested.items() if other is not node})
        for number, untested in choices
        if untested.get(node, value) == value
    ]


def _given_not(choices: _Choices, node: DagNode, value: int) -> _Choices:
    if node.width == 1:
        return _given(choices, node, 1 - value)
    return [(number, untested) for number, untested in choices if untested.get(node) != value]
