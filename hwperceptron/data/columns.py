"""One column of a grid: deciding what it holds, and reading it as numbers, categories or labels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron._support.words import listed
from hwperceptron.data import cells
from hwperceptron.data.cells import quoted
from hwperceptron.data.grid import SPARSE_LABELS, Grid, Hints, Text
from hwperceptron.errors import InputError
from hwperceptron.spec.formats import Reals

FEW = 20  # up to this many different values can be categories, however short the table
SAMPLE = 1000  # so many cells show what a column is not


class Column:
    """The work is done on the different words of the column, and then spread over its rows."""

    def __init__(self, grid: Grid, at: int, hints: Hints, declared: bool = False) -> None:
        self.grid, self.at, self.hints, self.declared = grid, at, hints, declared
        self.name = "the first field" if at == SPARSE_LABELS else grid.source.name(at)
        self.missing = cells.DECLARED_MISSING if declared else cells.MISSING
        self.codes, words = grid.text.get(at) or Text.of_numbers(grid.numbers[:, at])
        self.words = list(map(cells.clean, words))
        self.counts = np.bincount(self.codes, minlength=len(words))
        self.values: Reals | None = None  # once `numbers` has made them
        # Each comma or point that `numbers` met, with the decimal mark by which it read that cell.
        self.marks: set[tuple[str, str]] = set()

    @cached_property
    def _parsed(self) -> dict[str, cells.Number | None]:
        return {word: cells.parse_number(word) for word in self.words if not cells.is_blank(word)}

    def refusal(self, word: str, problem: str) -> InputError:
        """An error about the first cell that holds `word`."""
        row = int(np.argmax(self.codes == self.words.index(word)))
        return InputError(f"{self.grid.locate(row)}, {self.name}: {problem}")

    def unit(self) -> str | None:
        """The text that the column's numbers share, which is mostly none; or None if it holds words."""
        if not self.declared and all(w in self.missing or w.lower() in cells.TRUTHS for w in self.words):
            return ""
        if self.declared or not self._has_measurements():
            return None
        counts: dict[str | None, list[int]] = {None: []}  # by unit, the rows that hold each different cell
        for word, count in zip(self.words, self.counts.tolist(), strict=True):
            if word in self._parsed:
                counts.setdefault(number.unit if (number := self._parsed[word]) else None, []).append(count)
        word_counts = counts.pop(None)
        unit = max(counts, key=lambda unit: sum(counts[unit]))
        number_counts = counts.pop(unit)
        word_counts += map(sum, counts.values())  # each other unit counts as one word
        if word_counts and unit and "" not in counts and len(self._parsed) <= FEW:  # such as 1st, 2nd and 3rd
            return None
        return None if _are_levels(word_counts, number_counts) else unit

    def _has_measurements(self) -> bool:
        """`adc 412` is one, unlike `room 4`, if there are many values, which recur and do not start at 1."""
        numbers = list(filter(None, map(cells.parse_number, self.words[:SAMPLE])))
        many = len(numbers) > 2 * FEW and len(self.words) < len(self.codes)
        return not all(n.numbered for n in numbers) or (many and min(n.with_point or 0 for n in numbers) > 1)

    def numbers(self, unit: str | None) -> Reals:
        """Each row's value. Cells have the `unit`; if that is None, whichever the first one has."""
        if self.values is None:
            found = list(filter(None, self._parsed.values()))
            unit = next((number.unit for number in found), "") if unit is None else unit
            shown = self.grid.marks | {number.mark for number in found if number.mark}
            self.values = np.array([self._value(w, unit, shown) for w in self.words], np.float64)[self.codes]
        return self.values

    def _value(self, word: str, unit: str, shown: set[str]) -> float | None:
        if not (number := self._parsed.get(word)) or (number.numbered and not unit):
            if word in self._parsed and word.lower() not in cells.TRUTHS:
                raise self._unlike(word, "is not a number", "correct it, or write ? for a missing value")
            return cells.TRUTHS.get(word.lower())
        # Later rows may leave the unit out, but a bare 0.9 is also what a spreadsheet holds for 90%.
        if number.unit != unit and (number.unit or "%" in unit or not self.hints.trained):
            raise self._unlike(word, "has another unit", f"convert it, and write it like {example(unit)}")
        if number.with_point == number.with_comma:
            return number.with_point
        signs = [sign for sign in ",." if word.count(sign) > unit.count(sign)] or ["."]
        if not (mark := number.mark or self.hints.mark(signs[0], shown)):
            problem = f"the {signs[0]!r} in {quoted(word)} may mark decimals or thousands"
            raise self.refusal(word, f"{problem}; give --decimal point or --decimal comma")
        self.marks.update((sign, mark) for sign in signs)
        return number.with_point if mark == "." else number.with_comma

    def _unlike(self, word: str, problem: str, remedy: str) -> InputError:
        if self.hints.trained:
            return self.refusal(word, f"{quoted(word)} {problem}, unlike the column in training; {remedy}")
        options = f"--categories {self.at + 1} reads the column as words, and --drop {self.at + 1} omits it"
        return self.refusal(
            word, f"{quoted(word)} {problem}, unlike most of the column; {remedy} ({options})"
        )

    def categories(self, exact: bool = False) -> tuple[Reals, list[str]]:
        """Each row's index into the words, or NaN. Spellings of one word are merged into the commonest."""
        spelling: dict[str, str] = {}
        index: dict[str, int] = {}
        codes, merged = np.full(len(self.words), np.nan), []
        for code in np.argsort(-self.counts, kind="stable").tolist():
            if (word := self.words[code]) not in self.missing:
                usual = word if exact else spelling.setdefault(cells.word_key(word, self.declared), word)
                codes[code] = index.setdefault(usual, len(index))
                if word != usual:
                    merged.append(f"{quoted(word)} as {quoted(usual)}")
        if merged:
            self.grid.reading.notes.append(f"{self.name}: read {listed(merged, 3)}")
        return codes[self.codes], list(index)

    def labels(self, as_words: bool = False) -> NDArray[Any]:
        """Numbers if all are, and no two that are written differently would be one; otherwise words."""
        self.grid.reading.label = self.name
        words = self.words
        if missing := [word for word in words if word in self.missing]:
            raise self.refusal(missing[0], "the label is missing; fill it in or delete the row")
        if self.grid.reading.format == "DataFrame" and set(words) <= {"False", "True"}:
            return np.asarray(np.array([word == "True" for word in words])[self.codes])
        if all(word.removeprefix("-").removeprefix("+").isdecimal() and len(word) < 99 for word in words):
            whole = list(map(int, words))  # exact beyond 2^53
            as_words |= len(set(whole)) < len({word.lstrip("+") for word in words})
            if not as_words:
                dtype = np.int64 if max(map(abs, whole)) < 2**63 else object
                return np.asarray(np.array(whole, dtype)[self.codes])
        if as_words or self.declared or self._has_word_classes():
            codes, classes = self.categories(exact=as_words or self.declared)
            if not (as_words or self.declared or self.hints.trained):
                self._check_classes(codes.astype(np.intp), classes)
            return np.array(classes, dtype=object)[codes.astype(np.intp)]
        values = self.numbers("")
        fit = abs(values).max() < 2**53 and (values % 1 == 0).all()
        return values.astype(np.int64) if fit else values

    def _has_word_classes(self) -> bool:
        """A rare word among numbered classes is a slip."""
        words = [not (n := cells.parse_number(w)) or bool(n.unit) or "x" in w for w in self.words[:SAMPLE]]
        return bool(
            2 * sum(words) >= len(words) or self.counts[:SAMPLE][words].sum() > 1 + len(self.codes) / 20
        )

    def _check_classes(self, codes: NDArray[np.intp], classes: Sequence[str]) -> None:
        """Another letter case, a slip or a file cut off inside its last label would add a class unnoticed."""
        remedy = f"if they are two classes, give --categories {self.at + 1}"
        folded = {word.casefold(): word for word in reversed(classes)}
        for word in classes if len(classes) <= FEW else ():  # more are an alphabet
            if (other := folded[word.casefold()]) != word:
                problem = f"{quoted(word)} and {quoted(other)} differ only in letter case"
                raise self.refusal(word, f"{problem}; write them alike, or {remedy}")
        counts, last = np.bincount(codes), classes[codes[-1]]
        longer = [word for word in classes if word != last and word.startswith(last)]
        if longer and len(codes) >= 5 * len(classes) and counts[codes[-1]] == 1:
            problem = f"the file seems cut short, as {quoted(last)} is only the start of {quoted(longer[0])}"
            raise self.refusal(last, f"{problem}; complete or delete that row, or {remedy}")
        if len(codes) >= 10 * len(classes) and counts.min() == 1:
            place, lone = self.grid.locate(int(counts[codes].argmin())), quoted(classes[int(counts.argmin())])
            self.grid.reading.warnings.append(f"only {place} has the label {lone}; check it")


def example(unit: str) -> str:
    return quoted(unit.replace("#", "12", 1) or "12")


def _are_levels(words: Sequence[int], numbers: Sequence[int]) -> bool:
    """Whether a column that mixes words and numbers is text, from how many rows hold each different one."""
    if sum(words) > sum(numbers) or len(words) > FEW:
        return len(numbers) <= FEW or len(words) > 3
    # Levels such as 2, 3, 4, 5more: few, each recurring, and the words not rare.
    common = sum(words) >= max(2, (sum(words) + sum(numbers)) / 20)
    return common and len(numbers) <= min(FEW, sum(numbers)) / 2
