"""Which files of a folder hold its text."""

import os
from collections.abc import Sequence
from pathlib import Path

from lmcourse.errors import CourseError

_LAYOUTS = ("{}.txt", "ptb.{}.txt", "wiki.{}.tokens", "wiki.{}.raw")
_PARTS = {"train": ("train",), "valid": ("valid", "validation", "val", "dev"), "test": ("test",)}
_PACKINGS = ("", ".gz", ".bz2", ".xz")
_ENDINGS = tuple(kind + packing for kind in (".txt", ".text", ".md") for packing in _PACKINGS)


def split_files(folder: Path) -> dict[str, Path] | None:
    """The train, valid and test files of a folder that is already split. The last two may lack."""

    def find(layout: str, names: Sequence[str]) -> Path:
        options = [folder / (layout.format(name) + end) for name in names for end in _PACKINGS]
        return next(filter(os.path.isfile, options), options[0])

    for layout in _LAYOUTS:
        if os.path.isfile(find(layout, ["train"])):
            return {part: find(layout, names) for part, names in _PARTS.items()}
    return None


def text_files(folder: Path, notes: list[str]) -> list[Path]:
    """The text files in and below `folder`, or itself if it is a file.

    Hidden files, such as Jupyter's second copies, do not count.
    """
    if not os.path.isdir(folder):
        return [folder]
    found = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
    ]
    others = [file for file in found if not file.name.lower().endswith(_ENDINGS)]
    if len(others) == len(found):
        only = f", only {listed(others)}" if others else ""
        raise CourseError(f"{folder} holds no .txt or .md file{only}. Save the text as .txt files.")
    if others:
        notes.append(f"Left out {listed(others)}: only .txt and .md files are read.")
    return sorted({*found} - {*others})


def listed(files: Sequence[Path]) -> str:
    """Up to three files by name, and a count of the rest."""
    rest = f" and {len(files) - 3:,} more" if len(files) > 3 else ""
    return ", ".join(file.name for file in files[:3]) + rest
