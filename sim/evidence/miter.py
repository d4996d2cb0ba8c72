"""Proofs that a fault never shows at a circuit's outputs.

Two whole copies of a core are often more than a model checker can keep in step. So the faulty copy gets
only those registers of its own that the fault is found to disturb, and reads the rest from the sound copy.
The claim is that the outputs agree, and so do the next values of the shared registers. By induction on time,
two whole copies would then agree too. When a shared register can differ, it is copied and the proof repeated.
"""

import re
from collections.abc import Collection
from pathlib import Path

from evidence.prover import Proof, abc, decide, verdict

_OUTPUTS = "outputs"
_SOUND, _FAULTY = "sound.", "faulty."
_MERGE = "scleanup; lcorr; scorr; iprove"  # proves the two copies' registers equal by induction
_WHOLE = 6  # times as long as a search, for an attempt on two whole copies
_MOST_COPIED = 10  # registers; a fault that spreads further is seldom contained
_WIDEST = (4, 9)  # bits, for each attempt; wider registers are taken for data, whose value seldom matters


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
        self._registers: dict[str, list[list[str]]] = {}  # each bit's next value, name and start value
        for words, _ in lines["latch"]:
            self._registers.setdefault(_stem(words[1]), []).append(words)
        self._gates = "\n".join(
            f".names {' '.join(side + wire for wire in wires)}\n{table}"
            for side in (_SOUND, _FAULTY)
            for wires, table in lines["names"]
        )

    def decide(self, fault: int, seconds: int) -> Proof:
        """Whether the outputs with the switch at `fault` always equal those with it at 0."""
        whole, _ = self._blif(fault, self._registers)
        if (proof := decide(self._folder, whole, _MERGE, _WHOLE * seconds)) is not Proof.UNDECIDED:
            return proof
        if any(self._contained(fault, widest, seconds) for widest in _WIDEST):
            return Proof.HOLDS
        return decide(self._folder, whole, f"scleanup; scorr; dc2; pdr -t -T {seconds}", _WHOLE * seconds)

    def _contained(self, fault: int, widest: int, seconds: int) -> bool:
        """Whether the fault is proved to stay within some registers. Shared data may take any value."""
        copied: set[str] = set()
        while len(copied) <= _MOST_COPIED:
            blif, claims = self._blif(fault, copied, widest)
            said = abc(self._folder, blif, f"scleanup; pdr -t -q -T {seconds}")
            broken = re.search(r"Output (\d+) of miter .* asserted", said)
            if not broken or claims[int(broken[1])] == _OUTPUTS:
                return verdict(said) is Proof.HOLDS
            copied.add(claims[int(broken[1])])
        return False

    def _blif(self, fault: int, copied: Collection[str], widest: int = 0) -> tuple[str, list[str]]:
        """The two copies, and what each output is about: it is high when they differ there.

        A shared register of over `widest` bits becomes an input, which only adds behaviours.
        """
        lines, inputs = [self._gates], list(self._inputs)
        for pin in self._inputs:
            lines += [f".names {pin} {side}{pin}\n1 1" for side in (_SOUND, _FAULTY)]
        for pin, bit in self._switch.items():
            lines += [f".names {_SOUND}{pin}", f".names {_FAULTY}{pin}" + "\n1" * (fault >> bit & 1)]
        claims = {_OUTPUTS: self._outputs}
        for register, bits in self._registers.items():
            loose = register not in copied and len(bits) > widest
            if loose:
                inputs += [_SOUND + name for _, name, _ in bits]
            for side in (_SOUND, _FAULTY) if register in copied else () if loose else (_SOUND,):
                lines += [f".latch {side}{value} {side}{name} {start}" for value, name, start in bits]
            if register not in copied:
                lines += [f".names {_SOUND}{name} {_FAULTY}{name}\n1 1" for _, name, _ in bits]
                claims[register] = [value for value, _, _ in bits]
        for claim, wires in claims.items():
            differs = [f"{claim}.differs{number}" for number in range(len(wires))]
            for wire, name in zip(wires, differs, strict=True):
                lines.append(f".names {_SOUND}{wire} {_FAULTY}{wire} {name}\n01 1\n10 1")
            lines.append(f".names {' '.join(differs)} {claim}.differs\n{'0' * len(wires)} 0")
        outputs = " ".join(f"{claim}.differs" for claim in claims)
        head = [".model miter", f".inputs {' '.join(inputs)}", f".outputs {outputs}"]
        return "\n".join([*head, *lines, ".end\n"]), list(claims)


def _stem(name: str) -> str:
    """A bit's register or memory."""
    return name.partition("[")[0]
