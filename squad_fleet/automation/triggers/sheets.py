"""Turns a CSV or TSV file, as a spreadsheet saves it, into a header and its rows."""

import csv
import io
import re

from squad_fleet.core.errors import BadInput

Row = list[str]
_DELIMITERS = ",;\t|"
_NEAR_THE_TOP = 30
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?")
_LOCAL_DATE = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d\d(?:\d\d)?(?![\d.])")


def tidy_sheet(text: str, name: str, query: str) -> str:
    """Without a title, empty rows, stray spaces and totals, which would pass for data."""
    try:
        rows = _rows(text, _delimiter(text))
    except csv.Error as error:
        raise BadInput(f"{name} is not valid CSV: {error}.") from error
    if not rows:
        raise BadInput(f"{name} is empty. Give it at least a header row.")
    columns = _possible_columns(query)
    header, *rows = rows[_header_index(rows, columns) :]
    if rows and _TOTAL.fullmatch(next(filter(None, rows[-1]))) and "'total" not in query.lower():
        rows.pop()
    if wide := next((row for row in rows if len(row) > len(header)), None):
        raise BadInput(f"{name}: the row with {wide[-1]!r} has more cells than the header.")
    rows = [row + [""] * (len(header) - len(row)) for row in rows if row != header]
    for index, column in enumerate(header):
        if column.lower() in columns:
            _refuse_unclear_dates([row[index] for row in rows], f"{name}, column {column}")
    tidied = io.StringIO()
    csv.writer(tidied).writerows([header, *rows])
    return tidied.getvalue()


def _rows(text: str, delimiter: str) -> list[Row]:
    """Those that hold anything, each without the empty cells at its end."""
    text = re.sub(r"(?m)\Asep=.$|^```.*", "", text)
    rows = []
    for cells in csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t"
    ):
        row = [cell.strip() for cell in cells]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
    return list(filter(None, rows))


def _delimiter(text: str) -> str:
    """The one that the most lines have, outside quotes. Where both do, commas are decimal."""
    lines = re.sub(r'"[^"]*"', "", text[:20_000]).split("\n")
    return max(reversed(_DELIMITERS), key=lambda each: sum(each in line for line in lines))


def _possible_columns(query: str) -> set[str]:
    names = re.findall(r'"([^"]+)"|([^\W\d]\w*)', re.sub(r"'[^']*'", "", query.lower()))
    tables = re.findall(r"\b(?:from|join)\s+(\w+)", query.lower())
    return {quoted or bare for quoted, bare in names} - {"true", "false", "null", *tables}


def _header_index(rows: list[Row], columns: set[str]) -> int:
    """The row that names most of the query's columns; of equals, the first of the widest."""

    def likeness(index: int) -> tuple[int, int]:
        named = columns.intersection(cell.lower() for cell in rows[index])
        return len(named), len(rows[index]) if _is_all_text(rows[index]) else 0

    return max(range(min(len(rows), _NEAR_THE_TOP)), key=likeness)


def _is_all_text(row: Row) -> bool:
    return not any(re.fullmatch(r"[-+$]?\d[\d.,:/TZ+ -]*", cell) for cell in row)


def _refuse_unclear_dates(cells: list[str], where: str) -> None:
    dates = list(filter(None, map(_LOCAL_DATE.match, cells)))
    is_all = len(dates) == sum(map(bool, cells))
    if dates and is_all and all(max(int(date[1]), int(date[2])) <= 12 for date in dates):
        raise BadInput(
            f"{where}: in {dates[0][0]}, day and month cannot be told apart. "
            "Write dates as YYYY-MM-DD."
        )
