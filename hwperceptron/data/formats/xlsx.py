"""Excel workbooks."""

import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from hwperceptron._support.words import listed
from hwperceptron.data import cells, limits
from hwperceptron.data.formats.head import Row, read_head
from hwperceptron.data.formats.lines import Contents, opened
from hwperceptron.data.formats.parse import parse_rows
from hwperceptron.data.grid import Grid, Hints, Reading
from hwperceptron.errors import InputError

_TOP_ROWS = 40  # by which a sheet is judged
_TABLE_CELLS = 40  # filled ones, with which a sheet is no cover

# openpyxl's quick mode reports neither of these, and counts its way up to any row number.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_NOT_COMPUTED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_FAR_ROW = re.compile(rb'row [^>]*?\br="([2-9]\d{6}|[1-9]\d{7,})"')


def read_xlsx(raw: Contents, hints: Hints) -> Grid:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(opened(raw), read_only=True, data_only=True)
            sheet = _sheet_with_table(book)
            rows, xml = dict(_rows(sheet)), sheet._get_source().read()
    except (MemoryError, InputError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML layers raise
        raise InputError(f"the workbook is damaged ({cells.quoted(str(error))}); save it again") from None
    if b"<f" in xml and (formula := _NOT_COMPUTED.search(xml)):
        raise InputError(
            f"the formula in {formula[1].decode()} has no value yet; open and save it in a spreadsheet"
        )

    width = max(map(len, rows.values()), default=0)
    limits.check_dense(len(rows), width)
    for row in rows.values():
        row += [""] * (width - len(row))
    merged = {area.decode(): range_boundaries(area.decode()) for area in _MERGED.findall(xml)}
    for left, top, _, bottom in merged.values():
        for number in rows.keys() & range(top, bottom + 1) if top in rows and 0 < left <= width else ():
            rows[number][left - 1] = rows[top][left - 1]
    margin = min((list(map(bool, row)).index(True) for row in rows.values() if any(row)), default=0)
    table = [(number, row[margin:]) for number, row in rows.items()]  # it need not start in column A
    head = read_head(table, hints, Reading("", f"xlsx, sheet {cells.quoted(sheet.title)}"))
    for area, (left, top, right, _) in merged.items():
        if right > left and top > head.skip and top in rows and left <= margin + head.width:
            raise InputError(f"the cells {area} are merged across columns; unmerge them, and fill in each")
    if others := [cells.quoted(other.title) for other in book.worksheets if other is not sheet]:
        head.reading.notes.append(f"sheets not read: {listed(others)}")
    return parse_rows(table, head, "row")


def _sheet_with_table(book: Any) -> Any:
    """The first visible one, or a later one if the first is only a cover."""

    def filled_cells(sheet: Any) -> int:
        return sum(sum(map(bool, row)) for _, row in itertools.islice(_rows(sheet), _TOP_ROWS))

    sizes = {sheet: filled_cells(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    enough = min(_TABLE_CELLS, max(sizes.values()) / 4)
    return next(sheet for sheet, size in sizes.items() if size >= enough)


def _rows(sheet: Any) -> Iterator[Row]:
    if far := _FAR_ROW.search(sheet._get_source().read()):
        raise InputError(f"row {far[1].decode()} lies beyond the last of any sheet; save the workbook again")
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(row := list(map(cells.spelt, values))):
            yield number, row[: len(row) - list(map(bool, row[::-1])).index(True)]
