"""What the text of one cell means: nothing, a number or a word."""

import re
import unicodedata
from collections.abc import Collection, Iterable

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
_NO_NUMBER = frozenset(
    {"na", "n/a", "n.a.", "nan", "-nan", "null", "none", "-", "--", ".", "\u2013", "\u2014"}
)

OTHER_MARK = {".": ",", ",": "."}
_CURRENCY = "[$\u20ac\u00a3\u00a5\u20b9]"
_NUMBER = {
    mark: re.compile(
        rf"(?P<sign>[-+]?)(?P<before>{_CURRENCY} ?)?(?P<late_sign>(?<![-+])-)?"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?"
        rf"(?P<after> ?(?:%|\u00b0[CF]?|{_CURRENCY})| [^\W\d_]{{1,4}}(?:/[^\W\d_]{{1,3}})?)?"
    )
    for mark, group in OTHER_MARK.items()
}
_PLAIN = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_PLAIN_NUMBERS = re.compile(rf"{_PLAIN}(?:\0{_PLAIN})*+", re.ASCII)
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_MOMENT = re.compile(
    rf"({_DAY}|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T,].*)?"
    r"|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?",
    re.IGNORECASE,
)


def clean(text: str) -> str:
    """Without padding, and with each accented letter spelt one way."""
    return unicodedata.normalize("NFC", text).strip().strip("\0\ufeff\u200b")


def clean_all(row: Collection[str]) -> list[str]:
    joined = "".join(row)
    return list(map(str.strip if joined.isascii() and "\0" not in joined else clean, row))


def is_blank(word: str) -> bool:
    """Whether a word stands for a missing cell in a column of numbers. `None` may be a real category."""
    return word in MISSING or word.lower() in _NO_NUMBER


def parse_number(word: str, mark: str) -> tuple[float, str] | None:
    """The value and the unit (mostly empty) of a number written with this decimal mark."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace("\u2212", "-")
    match = _NUMBER[mark].fullmatch(word)
    if not match or (match["sign"] and match["late_sign"]):
        return (float(word), "") if _INFINITY.fullmatch(word) else None
    part = match.groupdict("")
    whole = part["whole"] if part["whole"].isdigit() else re.sub(r"\D", "", part["whole"])
    value = float(f"{part['sign']}{part['late_sign']}{whole}.{part['fraction']}{part['exponent']}")
    return value, (part["before"] + part["after"]).strip()


def is_number(word: str) -> bool:
    return word.isdecimal() or bool(parse_number(word, ".") or parse_number(word, ","))


def are_plain_numbers(words: Collection[str]) -> bool:
    """A quick test of a whole column for the usual spelling. False says nothing about other spellings."""
    joined = "\0".join(words)
    return bool(_PLAIN_NUMBERS.fullmatch(joined)) and joined.count("\0") < len(words)


def are_numbers(words: Collection[str]) -> bool:
    return are_plain_numbers(words) or all(map(is_number, words))


def is_word(word: str) -> bool:
    return not is_blank(word) and not is_number(word)


def is_moment(word: str) -> bool:
    """A date or a time of day."""
    return bool(_MOMENT.fullmatch(word))


def decimal_mark(words: Iterable[str]) -> str | None:
    """The mark shown by most of the numbers that can be read only one way, as 1,5 can and 1,500 cannot."""
    votes, words = dict.fromkeys(_NUMBER, 0), list(words)
    unopposed = are_plain_numbers(words)
    for word in words:
        if "," in word or "." in word:
            marks = [mark for mark in _NUMBER if parse_number(word, mark)]
            if len(marks) == 1:
                votes[marks[0]] += 1
                if unopposed:
                    break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def comma_doubt(word: str) -> str:
    return (
        f"the comma in {quoted(word)} may mark decimals or thousands; "
        "save the file with decimal points and no thousands separators"
    )


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def word_key(word: str) -> str:
    """Equal for two spellings of one category. Case still counts in short codes such as `Aa` and `AA`."""
    word = unicodedata.normalize("NFKC", word)
    if re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?", word):
        return number_text(float(word))
    folded = word.casefold().removesuffix(".")
    return folded if len(folded) > 2 or folded == "no" else word


def name_key(name: str) -> str:
    """Equal for `Petal Width`, `petal_width` and `petal.width`."""
    return re.sub(r"[\s_.]+|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold()) or name


def quoted(word: str) -> str:
    """For a message: on one line, and short."""
    return repr(word if len(word) <= 40 else word[:37] + "...")
