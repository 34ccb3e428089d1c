"""Which files of a folder hold its text. Every other file is named in a note."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from lmcourse.errors import Argument, CourseError, Message
from lmcourse.text.containers import JSON, TABLE, kind_by_name

_LAYOUTS = ("{}.txt", "ptb.{}.txt", "wiki.{}.tokens", "wiki.{}.raw")
_PARTS = {"train": ("train",), "valid": ("valid", "validation", "val", "dev"), "test": ("test",)}
_PACKINGS = ("", ".gz", ".bz2", ".xz")
_ENDINGS = tuple(kind + packing for kind in (".txt", ".text", ".md") for packing in _PACKINGS)
_DOCUMENTS = (".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf")
_ABOUT = re.compile(r"readme|(?:licen[cs]e|vocab(?:ulary)?)(?:[-_]\w+)?(?:\.|$)", re.IGNORECASE)
_MOST_NAMED = 50


def split_files(folder: Path) -> dict[str, Path] | None:
    """The train, valid and test files of a folder that is already split. The last two may lack.

    "train" and "test" are also things to write an essay about. So where there is other text
    beside them, it takes a validation file to make a split.
    """

    def find(layout: str, names: Sequence[str]) -> Path:
        options = [folder / (layout.format(name) + end) for name in names for end in _PACKINGS]
        return next(filter(os.path.isfile, options), options[0])

    for layout in _LAYOUTS:
        if os.path.isfile(find(layout, ["train"])):
            split = {part: find(layout, names) for part, names in _PARTS.items()}
            others = {file for file, fault in _entries(folder) if not fault} - {*split.values()}
            others = {file for file in others if not _ABOUT.match(file.name)}
            documents = any(file.suffix.lower() in _DOCUMENTS for file in others)
            essays = any(map(_is_text, others)) or (documents and not split["test"].is_file())
            if layout != _LAYOUTS[0] or split["valid"].is_file() or not essays:
                return split
    return None


def text_files(folder: Path, notes: list[str], column: str | None = None) -> list[Path]:
    """The files to read in and below `folder`, or itself if it is a file."""
    if not os.path.isdir(folder):
        return [folder]
    entries = dict(_entries(folder))
    files = [file for file, fault in entries.items() if not fault]
    tables = [file for file in files if kind_by_name(file) in (TABLE, JSON)]
    texts = [file for file in files if _is_text(file)]
    reason: str = "only text, tables, subtitles and CoNLL-U are read"
    if split := split_files(folder):
        chosen = list(filter(os.path.isfile, split.values()))
        reason = "a split corpus has one file for each of its parts"
    elif tables and (column is not None or all(_ABOUT.match(file.name) for file in texts)):
        chosen, reason = tables, "only the tables are read"
    elif chosen := texts:
        beside = Message("a table beside text is read only with ", Argument("column", ""))
        entries |= dict.fromkeys(tables, beside)
    else:
        only = f", only {listed(list(entries))}" if entries else ""
        raise CourseError(f"{folder} holds no .txt or .md file{only}. Save the text as .txt files.")
    skipped = defaultdict(list)
    for file in sorted(entries.keys() - chosen):
        skipped[entries[file] or reason].append(file.relative_to(folder).as_posix())
    for why, names in skipped.items():
        notes.append(Message(f"Left out {_some(names, _MOST_NAMED)}: ", why, "."))
    return chosen


def _is_text(file: Path) -> bool:
    return file.name.lower().endswith(_ENDINGS) or kind_by_name(file) not in (None, TABLE, JSON)


def _entries(folder: Path) -> Iterator[tuple[Path, str]]:
    """What is in and below `folder`, each with the reason why it cannot count, or ""."""
    try:
        inside = sorted(folder.iterdir())
    except OSError as error:
        raise CourseError(f"Cannot read {folder}: {error.strerror}. Move it away.") from error
    for path in inside:
        if path.name.startswith("."):  # Such as Jupyter's second copies.
            yield path, "hidden files and folders do not count"
        elif os.path.isdir(path) and not path.is_symlink():
            yield from _entries(path)
        else:
            yield path, "" if os.path.isfile(path) else "only files, and links to files, are read"


def listed(files: Sequence[Path]) -> str:
    """Up to three files by name, and a count of the rest."""
    return _some([file.name for file in files], 3)


def _some(names: Sequence[str], most: int) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
