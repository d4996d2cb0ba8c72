"""What the text of one cell means: nothing, a number or a word."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from hwperceptron._support.words import number_text

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
DECLARED_MISSING = frozenset({"", "?"})
_NO_NUMBER = {"na", "n/a", "n.a.", "nan", "-nan", "null", "none", "-", "--", ".", "\u2013", "\u2014"}
TRUTHS = {"false": 0.0, "true": 1.0}

PLAIN = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?ai:inf|infinity))")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>(?:[^\W\d][\w ]{0,30}[:=])?\D{0,30}?)(?P<late_sign>[-+]?) ?"
    r"(?:(?P<code>0[xX][\da-fA-F]{1,16}|0b[01]{1,64})"
    r"|(?P<digits>[.,]?\d(?:[\d.,' \u2019]{0,40}\d)?\.?)(?P<exponent>[eE][-+]?\d+)?)"
    r" ?(?P<after>(?:[^\W\d_]|[%\u00b0$\u20ac\u00a3\u00a5\u20b9)\]-])[^\d\s]{0,8}[23]?|)"
)
_DIGITS = [
    re.compile(rf"([1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+|\d*)(?:[{decimal}](\d*))?")
    for decimal, thousands in (".,", ",.")
]
_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
MOMENT = re.compile(
    rf"({_DAY}|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T,].*)?"
    r"|\d\d?:\d\d( ?[ap]m)?|.{0,30}\d:\d\d:\d\d.{0,20}",
    re.IGNORECASE,
)


class Number(NamedTuple):
    """A number in a cell, read with each decimal mark. `1.250` has two values, and `1,5` only one."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""  # the text around it, such as `#kg` or `adc:#`, where # stands for the number
    numbered: bool = False  # a word and a whole number, like `S3` or `room 12`, which is mostly a name

    @property
    def mark(self) -> str | None:
        """The decimal mark, if only one gives a value."""
        return "," if self.with_point is None else "." if self.with_comma is None else None


def clean(text: str) -> str:
    """Without padding, and with each accented letter spelt one way."""
    return unicodedata.normalize("NFC", text).strip().strip("\0\ufeff\u200b")


def is_blank(word: str) -> bool:
    """Whether a word stands for a missing cell in a column of numbers. `None` may be a real category."""
    return word in MISSING or word.lower() in _NO_NUMBER


def parse_number(word: str) -> Number | None:
    if PLAIN.fullmatch(word) and word[-4:-3] != ".":
        return Number(float(word), None if "." in word else float(word))
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", word).replace("\u2212", "-"))
    if not match or (match["sign"] and match["late_sign"]):
        return None
    sign, before, late_sign, code, digits, exponent, after = match.groups("")
    if code:
        digits = str(int(code, 0))
    values: list[float | None] = [None, None]
    for at, pattern in enumerate(_DIGITS):
        if parts := pattern.fullmatch(digits):
            whole = re.sub(r"\D", "", parts[1])
            values[at] = float(f"{sign}{late_sign}{whole}.{parts[2] or 0}{exponent}")
    unit = f"{before}#{after}".replace(" ", "") if before or after else ""
    numbered = bool(re.search(r"[\w#]\s*$", before)) and digits.isdecimal() and not code
    return None if values == [None, None] else Number(values[0], values[1], unit, numbered)


def is_number(word: str) -> bool:
    return word.isdecimal() or bool((number := parse_number(word)) and not number.numbered)


def is_word(word: str) -> bool:
    return not is_blank(word) and not is_number(word)


def is_value(word: str) -> bool:
    """Whether a column of numbers may hold it."""
    return not is_word(word) or word.lower() in TRUTHS


def decimal_marks(words: Collection[str]) -> set[str]:
    """Those of the numbers that can be read only one way, as 1,5 can and 1,500 cannot."""
    return {
        mark
        for mark in ".,"
        if any(mark in word and (number := parse_number(word)) and number.mark == mark for word in words)
    }


def spelt(value: object) -> str:
    """A Python value as a cell. A float's point must not look like a thousands separator."""
    if isinstance(value, float):
        text = "" if value != value else number_text(value)
        return text + "0" if text[-4:-3] == "." else text
    return "" if value is None else str(value)


def word_key(word: str, cased: bool = False) -> str:
    """Equal for two spellings of one category. Case still counts in short codes such as `Aa` and `AA`."""
    word = unicodedata.normalize("NFKC", word)
    if re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?", word):
        return number_text(float(word))
    folded = word.casefold().removesuffix(".")
    return folded if not cased and (len(folded) > 2 or folded == "no") else word


def name_key(name: str) -> str:
    """Equal for `Petal Width`, `petal_width` and `petal.width`."""
    return re.sub(r"[\s_.]+|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold()) or name


def quoted(word: str) -> str:
    """For a message: on one line, and short."""
    return repr(word if len(word) <= 40 else word[:37] + "...")
