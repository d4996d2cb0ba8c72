"""Proofs that a fault never shows at a circuit's outputs.

Two whole copies of a core are often more than a model checker can keep in step. So the faulty copy gets
only those registers of its own that the fault is found to disturb, and reads the rest from the sound copy.
The claim is that the outputs agree, and so do the next values of the shared registers. By induction on time,
two whole copies would then agree too. When a shared register can differ, it is copied and the proof repeated.
"""

import functools
import graphlib
import math
import operator
import re
import resource
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from evidence.prover import Proof, abc, decide, verdict

_OUTPUTS = "outputs"
_SOUND, _FAULTY = "sound.", "faulty."
_MOST_COPIED = 12  # registers; a fault that spreads further is seldom contained

# ABC's commands.
_MERGE = "scleanup; lcorr; scorr; iprove"  # proves the two copies' registers equal by induction
_SEARCH = "scleanup; pdr -t"
_CAREFUL_SEARCH = "scleanup; dc2; pdr -n -y -c"  # works harder to generalise what it learns
_WHOLE_SEARCH = "scleanup; scorr; dc2; pdr -t"
_PRUNED_SEARCH = "scleanup; dc2; &get; &gla -F 50 -R 0; &gla_derive; &put; scorr; pdr"
"""Keeps only the gates that a proof for 50 cycles needs, and frees the rest. It may raise a false alarm."""

_CONTAINMENTS = ((4, _CAREFUL_SEARCH), (4, _SEARCH), (9, _SEARCH), (math.inf, _SEARCH))
"""For each attempt: the bits beyond which a register's value is taken not to matter, and the method."""


class _Bit(NamedTuple):
    """Of a register, in the order of BLIF's `.latch`."""

    next: str
    name: str
    start: str


class Miter:
    """A circuit, as BLIF with every start value known. Its input `switch` selects a fault, or 0 none."""

    def __init__(self, folder: Path, blif: str, switch: str) -> None:
        self._folder = folder
        abc(folder, blif, "scleanup; write_blif tidy.blif")
        text = (folder / "tidy.blif").read_text(encoding="utf-8").replace("\\\n", " ")
        entries = [entry.partition("\n") for entry in text.split("\n.")]
        lines = {
            kind: [(head.split()[1:], table) for head, _, table in entries if head.split()[0] == kind]
            for kind in ("inputs", "outputs", "latch", "names")
        }
        pins, self._outputs = lines["inputs"][0][0], lines["outputs"][0][0]
        self._switch = {pin: int(pin[len(switch) + 1 : -1] or 0) for pin in pins if _stem(pin) == switch}
        self._inputs = [pin for pin in pins if pin not in self._switch]
        self._registers: dict[str, list[_Bit]] = {}
        for words, _ in lines["latch"]:
            self._registers.setdefault(_stem(words[1]), []).append(_Bit(*words))
        self._gates = "\n".join(
            f".names {' '.join(side + wire for wire in wires)}\n{table}"
            for side in (_SOUND, _FAULTY)
            for wires, table in lines["names"]
        )
        self._delay_lines = _delay_lines(self._registers, {w[-1]: w[:-1] for w, _ in lines["names"]})

    def decide(self, fault: int, seconds: int) -> Proof:
        """Whether the outputs with the switch at `fault` always equal those with it at 0.

        Each of eight attempts may take so many `seconds` of CPU time.
        """
        whole = self._two_copies(fault)
        if (proof := decide(self._folder, whole, _MERGE, seconds)) is not Proof.UNDECIDED:
            return proof
        for widest, method in _CONTAINMENTS:
            proved, copied = self._contain(fault, widest, method, seconds)
            if proved:
                return Proof.HOLDS
        shared, _ = self._shared(fault, copied)
        for method in (_CAREFUL_SEARCH, _PRUNED_SEARCH):
            if decide(self._folder, shared, f"orpos; {method}", seconds) is Proof.HOLDS:
                return Proof.HOLDS
        return decide(self._folder, whole, _WHOLE_SEARCH, seconds)

    def _contain(self, fault: int, widest: float, method: str, seconds: int) -> tuple[bool, set[str]]:
        """Whether the fault is proved to stay within some registers, and those it was found to disturb."""
        copied, deadline = set[str](), _tool_seconds() + seconds
        while len(copied) <= _MOST_COPIED and (left := deadline - _tool_seconds()) > 0:
            blif, claims = self._shared(fault, copied, widest)
            said = abc(self._folder, blif, method, math.ceil(left))
            broken = re.search(r"Output (\d+) of miter .* asserted", said)
            if not broken or claims[int(broken[1])] == _OUTPUTS:
                return verdict(said) is Proof.HOLDS, copied
            copied.add(claims[int(broken[1])])
        return False, copied

    def _two_copies(self, fault: int) -> str:
        bits = [bit for register in self._registers.values() for bit in register]
        latches = [_latch(side, bit) for side in (_SOUND, _FAULTY) for bit in bits]
        return self._blif(fault, [], latches, {_OUTPUTS: self._outputs})

    def _shared(self, fault: int, copied: Collection[str], widest: float = math.inf) -> tuple[str, list[str]]:
        """Copies that share all but the `copied` registers, and what each output claims to agree.

        A shared register of over `widest` bits becomes an input, which only adds behaviours. Delay lines
        stay, since they say which stages of a pipeline hold anything.
        """
        freed, lines, claims = list[str](), list[str](), {_OUTPUTS: self._outputs}
        for register, bits in self._registers.items():
            if register in copied:
                lines += (line for bit in bits for line in _with_difference(bit))
                continue
            if len(bits) > widest and register not in self._delay_lines:
                freed += (_SOUND + bit.name for bit in bits)
            else:
                lines += (_latch(_SOUND, bit) for bit in bits)
            lines += (_same(_SOUND + bit.name, _FAULTY + bit.name) for bit in bits)
            claims[register] = [bit.next for bit in bits]
        return self._blif(fault, freed, lines, claims), list(claims)

    def _blif(self, fault: int, freed: list[str], state: list[str], claims: dict[str, list[str]]) -> str:
        """Both copies' gates round this `state`. Each claim is an output, high when its wires differ."""
        lines = [
            ".model miter",
            f".inputs {' '.join([*self._inputs, *freed])}",
            f".outputs {' '.join(f'{claim}.differs' for claim in claims)}",
            self._gates,
            *state,
            *(_same(pin, side + pin) for pin in self._inputs for side in (_SOUND, _FAULTY)),
        ]
        for pin, bit in self._switch.items():
            lines += [f".names {_SOUND}{pin}", f".names {_FAULTY}{pin}" + "\n1" * (fault >> bit & 1)]
        for claim, wires in claims.items():
            differs = [f"{claim}.differs{number}" for number in range(len(wires))]
            lines += (_xor(_SOUND + w, _FAULTY + w, name) for w, name in zip(wires, differs, strict=True))
            lines.append(f".names {' '.join(differs)} {claim}.differs\n{'0' * len(wires)} 0")
        return "\n".join([*lines, ".end\n"])


def _with_difference(bit: _Bit) -> Iterator[str]:
    """The sound bit, and whether the faulty one differs from it. Invariants about that are shorter."""
    yield _latch(_SOUND, bit)
    yield _xor(_SOUND + bit.next, _FAULTY + bit.next, f"will_differ.{bit.name}")
    yield f".latch will_differ.{bit.name} differs.{bit.name} 0"
    yield _xor(_SOUND + bit.name, f"differs.{bit.name}", _FAULTY + bit.name)


def _delay_lines(registers: dict[str, list[_Bit]], gates: dict[str, list[str]]) -> set[str]:
    """The registers whose bits follow one or two of their others. A counter's follow more, data's none."""
    bits = [bit.name for register in registers.values() for bit in register]
    own = {name: 1 << number for number, name in enumerate(bits)}
    follows = dict(own)  # for each wire, a mask of the bits that it depends on
    for wire in graphlib.TopologicalSorter(gates).static_order():
        follows[wire] = own.get(wire, 0) | _union(follows[each] for each in gates.get(wire, ()))

    def most_followed(register: list[_Bit]) -> int:
        mask = _union(own[bit.name] for bit in register)
        return max((follows.get(bit.next, 0) & mask & ~own[bit.name]).bit_count() for bit in register)

    return {name for name, register in registers.items() if most_followed(register) in (1, 2)}


def _union(masks: Iterable[int]) -> int:
    return functools.reduce(operator.or_, masks, 0)


def _latch(side: str, bit: _Bit) -> str:
    return f".latch {side}{bit.next} {side}{bit.name} {bit.start}"


def _same(source: str, target: str) -> str:
    return f".names {source} {target}\n1 1"


def _xor(one: str, other: str, target: str) -> str:
    return f".names {one} {other} {target}\n01 1\n10 1"


def _tool_seconds() -> float:
    """The CPU time of the programs that this one has run."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _stem(name: str) -> str:
    """A bit's register or memory."""
    return name.partition("[")[0]
