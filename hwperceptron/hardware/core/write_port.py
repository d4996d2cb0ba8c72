"""What is written to a weight store: each weight's update, or a value from the host or the sweep."""

from dataclasses import dataclass

from hwperceptron.hardware.core import update_adder
from hwperceptron.hardware.core.rule import Steps
from hwperceptron.hardware.core.weight_store import WeightStore
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_unless
from hwperceptron.hardware.lib.marks import label
from hwperceptron.hardware.lib.wires import Grid, Wire


@dataclass(frozen=True)
class WritePort:
    """What the stores' write ports share. The wires are in the operand stage."""

    clock: Clock
    steps: Steps
    updating: Wire
    overriding: Wire  # the host or the sweep writes
    writing: Wire  # either of those two
    given: Wire  # the value that overrides
    host_writes: Wire
    sweeping: Wire
    loading: Wire | None  # the sweep is that after reset, of a core with a model
    every_row: bool  # an update must rewrite even the rows of a unit that takes no step

    def connect(self, store: WeightStore, sizes: list[Wire], active: list[Wire], chosen: Grid) -> Grid:
        """Step the `active` lanes by their `sizes`. Returns which values an update clipped, a cycle later."""
        swept = self.sweeping
        if self.loading is not None and not store.in_ram:
            swept = swept & ~self.loading
        learns = [[lane & taken for taken in self.steps.taken] for lane in active]
        replaced = [[flag & self.host_writes | swept for flag in lane] for lane in chosen]
        if store.shares_words or self.every_row:
            return self._whole_row(
                store, sizes, learns, replaced, self.updating & active[0] | self.overriding
            )
        return self._each(store, sizes, learns, replaced)

    def _each(self, store: WeightStore, sizes: list[Wire], learns: Grid, replaced: Grid) -> Grid:
        """Each weight has a write enable of its own."""
        enables, values, clipped = ([list[Wire]() for _ in sizes] for _ in range(3))
        for lane, size in enumerate(sizes):
            for unit, old in enumerate(store.values[lane]):
                new = update_adder.update_adder(old, size, self.steps.up[unit], ~self.overriding)
                label(f"{store.name}_stepped_{lane}_{unit}", new.weight)
                label(f"{store.name}_overflows_{lane}_{unit}", new.clipped)
                enables[lane].append(self.updating & learns[lane][unit] | replaced[lane][unit])
                values[lane].append(new.weight | self.given)
                clipped[lane].append(learns[lane][unit] & new.clipped)
        store.write(self.writing, enables, values, self.loading)
        return self.clock.when(self.writing).grid(f"{store.name}_clipped", clipped)

    def _whole_row(
        self, store: WeightStore, sizes: list[Wire], learns: Grid, replaced: Grid, strobe: Wire
    ) -> Grid:
        """A whole row is rewritten, so a weight that is to stay goes through its adder with a step of 0."""
        name, clock = store.name, self.clock.when(self.writing)
        given = clock.register(f"{name}_given", self.given)
        row, clipped = ([list[Wire]() for _ in sizes] for _ in range(2))
        for lane, size in enumerate(sizes):
            for unit, old in enumerate(store.values[lane]):
                place, moves = f"{lane}_{unit}", self.updating & learns[lane][unit]
                stepped = update_adder.step_adder(old, size, self.steps.up[unit], moves)
                new = clock.register(f"{name}_new_{place}", label(f"{name}_stepped_{place}", stepped.weight))
                label(f"{name}_overflows_{place}", stepped.clipped)
                clips = clock.register(f"{name}_clipped_{place}", stepped.clipped)
                stores = clock.register(f"{name}_replaced_{place}", replaced[lane][unit])
                kept = label(f"{name}_kept_{place}", update_adder.saturator(new, clips, ~stores).weight)
                row[lane].append(kept | zero_unless(stores, given))
                clipped[lane].append(clips)
        store.rewrite(strobe, row, self.loading)
        return clipped
