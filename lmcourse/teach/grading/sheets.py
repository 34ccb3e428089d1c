"""CSV files as people and platforms save them, and as a spreadsheet can safely open them."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lmcourse.files import write_atomically
from lmcourse.text.decoding import decode, read_bytes
from lmcourse.text.sentences import visible
from lmcourse.text.tables import Table


class Sheet(NamedTuple):
    """`rows` are by line number, and at least as long as the headings."""

    headings: list[str]
    rows: dict[int, list[str]]
    separator: str

    def column(self, names: Iterable[str]) -> int | None:
        """The place of the first of these squashed headings that the sheet has."""
        found = list(map(squash, self.headings))
        return next((found.index(name) for name in names if name in found), None)


def squash(text: str) -> str:
    """Letters and digits only, in lower case and without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text).casefold() if c.isalnum())


def read_sheet(
    path: Path, needed: Collection[str], known: Collection[str] = (), encoding: str | None = None
) -> Sheet | None:
    """The table below the row with most of these headings, if that has one of `needed`."""
    text, used, guessed = decode(read_bytes(path), path, encoding)
    if guessed:
        print(f"Guessed the encoding {used} for {path}. If a name is misspelt, give --encoding.")
    wanted = {*needed, *known}
    table = Table.of(
        unicodedata.normalize("NFC", visible(text)), lambda cell: squash(cell) in wanted
    )
    rows = list(table.rows(path))
    options = [
        (len(found & wanted), len(row), -i, rows[i:])
        for i, (_, row) in enumerate(rows[:20])  # A title may stand above the headings.
        if (found := set(map(squash, row))) & set(needed)
    ]
    if not options:
        return None
    (_, headings), *rows = max(options)[-1]
    notes = ("#", "```")  # A comment, or the fence round a table that was pasted from a message.
    kept = {
        line: row + [""] * (len(headings) - len(row))
        for line, row in rows
        if not "".join(row).startswith(notes)
        if list(map(squash, row)) != list(map(squash, headings))  # Where two lists were joined.
    }
    return Sheet(headings, kept, table.separator if table.width > 1 else ",")


def plain(cell: str) -> str:
    """Without spare spaces, what spreadsheets add to keep a cell as text, or a number's ".0"."""
    return re.sub(r"^(?:=\"(.*)\"|'([\d=+@-].*)|(\d+)\.0)$", r"\1\2\3", " ".join(cell.split()))


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. A lone dash is none."""
    starts = cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if starts and cell != "-" else cell


def number(value: float | None) -> str:
    """To two decimals at most, and empty for no mark."""
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def write_sheet(path: Path, rows: Iterable[Sequence[str]], separator: str = ",") -> None:
    """In UTF-8. The cells are written as they are."""
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    write_atomically(path, file.getvalue().encode(errors="replace"))
