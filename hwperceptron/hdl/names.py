"""Names that a language takes, each given out once. As in VHDL, case does not tell two apart."""

import re
from collections import Counter
from collections.abc import Collection


class Names:
    """Those of `outer` count as taken. `reserved` is in lower case."""

    def __init__(self, reserved: Collection[str], outer: "Names | None" = None) -> None:
        self._reserved, self._outer = reserved, outer
        self._taken: set[str] = set()
        self._numbers: Counter[str] = Counter()

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._taken or (self._outer is not None and name in self._outer)

    def is_free(self, name: str) -> bool:
        return name.lower() not in self._reserved and name not in self and name == _plain(name)

    def take(self, wanted: str) -> str:
        """`wanted`, or the nearest to it that is free."""
        name = stem = _plain(wanted)
        if stem.lower() in self._reserved:
            name = stem = f"{stem}_value"
        while not self.is_free(name):
            self._numbers[stem] += 1
            name = f"{stem}{'_' * stem[-1].isdigit()}{self._numbers[stem] + 1}"
        self._taken.add(name.lower())
        return name

    def inner(self) -> "Names":
        return Names(self._reserved, self)

    def apart(self) -> "Names":
        return Names(self._reserved)


def _plain(name: str) -> str:
    plain = "_".join(re.findall(r"[A-Za-z0-9]+", name))
    return plain if plain[:1].isalpha() else f"net{plain}"
