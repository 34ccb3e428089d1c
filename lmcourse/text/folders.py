"""Which files of a folder hold its text, and any split. Every other file is named in a note."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lmcourse.errors import Argument, CourseError, Message
from lmcourse.text.containers import JSON, TABLE, kind_by_name, unpacked
from lmcourse.text.splitting import PARTS, USUAL_PARTS

# A file's layout is its name, with {} for the part of a split. These mean that it is tokenised.
_TOKENISED = ("{}.txt", "ptb.{}.txt", "wiki.{}.tokens", "wiki.{}.raw")
_WORD = "|".join(PARTS)
_PLACES = (  # The file's own name, a folder's, or a word in either. The first that fits decides.
    re.compile(rf"(.*/|)({_WORD})(\.\w+)"),
    re.compile(rf"(.*/|)({_WORD})(/).*"),
    re.compile(rf"(.*)(?<![^\W\d_])({_WORD})(?:set|data|a|b)?(?![^\W\d_])([^/]*/?).*"),
)
_TEXTS = (".txt", ".text", ".md")
_DOCUMENTS = (".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf")
_ABOUT = re.compile(
    r"readme|(?:licen[cs]e|vocab(?:ulary)?|changelog|contributing)(?:[-_]\w+)?(?:\.|$)",
    re.IGNORECASE,
)


class Files(NamedTuple):
    """The files to read, each with its part of a split, if there is one."""

    parts: dict[Path, str | None]
    tokenised: bool = False


def text_files(folder: Path, notes: list[str], column: str | None = None) -> Files:
    """Those in and below `folder`, or itself if it is a file."""
    if not os.path.isdir(folder):
        return Files({folder: None})
    entries = dict(_entries(folder))
    files = [file for file, fault in entries.items() if not fault]
    reason = "only text, tables, subtitles and CoNLL-U are read"
    if found := _split(folder, files, column, notes):
        reason = "the split has no place for them, or has them in another form"
    elif chosen := _readable(files, column):
        found = Files(dict.fromkeys(chosen))
        if _is_table(chosen[0]):
            reason = "only the tables are read"
        else:
            beside = Message("a table beside text is read only with ", Argument("column", ""))
            entries |= dict.fromkeys(filter(_is_table, files), beside)
            entries |= dict.fromkeys(filter(_is_about, files), "such a file is about the text")
    else:
        only = f", only {listed(list(entries))}" if entries else ""
        raise CourseError(f"{folder} holds no .txt or .md file{only}. Save the text as .txt files.")
    skipped = defaultdict(list)
    for file in sorted(entries.keys() - found.parts.keys()):
        skipped[entries[file] or reason].append(file.relative_to(folder).as_posix())
    notes += [Message(f"Left out {_some(names, 50)}: ", why, ".") for why, names in skipped.items()]
    return found


def _readable(files: Sequence[Path], column: str | None) -> list[Path]:
    tables = list(filter(_is_table, files))
    texts = [f for f in files if (_is_plain(f) or kind_by_name(f)) and not _is_table(f)]
    others = [file for file in texts if not _is_about(file)]
    if tables and (column is not None or not others):
        return tables
    return others if others and not any(map(_is_plain, others)) else texts


def _split(folder: Path, files: list[Path], column: str | None, notes: list[str]) -> Files | None:
    """By the word for a part in the name of each file, or of a folder that it lies in."""
    named = {file: found for file in files if (found := _name(file.relative_to(folder)))}
    parts = {file: PARTS[word] for file, (_, word) in named.items()}
    has = set(parts.values())
    # "train" and "test" are also things to write an essay about.
    rest = [file for file in files if file not in named and not _is_about(file)]
    essays = not all(map(_is_table, _readable(rest, None)))
    essays |= len(has) == 1 and any(file.suffix.lower() in _DOCUMENTS for file in rest)
    for layout in _TOKENISED:
        own = {
            f: parts[f] for f, (its, word) in named.items() if its == layout and word in USUAL_PARTS
        }
        sides = set(own.values())
        among = essays or any(map(_is_plain, named.keys() - own.keys()))
        whole = sides == has or len(sides) > 1
        if "train" in sides and whole and (layout != "{}.txt" or "valid" in sides or not among):
            return Files(_one_form(own, None), tokenised=True)
    # The names of plain texts must match. Among essays, they must also be unlike essays' titles.
    sides_of = defaultdict(set)
    for file, (layout, _) in named.items():
        if not (essays and (" " in layout or re.fullmatch(r"(.*/)?\{\}\.\w+", layout))):
            sides_of[layout].add(parts[file])
    if len(has) > 1 and (
        any(len(s) > 1 for s in sides_of.values()) or not all(map(_is_plain, named))
    ):
        if "train" not in has:
            raise CourseError(
                f"{folder} has validation and test files, and none for training. Put 'train' in "
                "the name of one, or give a single file to be split."
            )
        return Files(_one_form(parts, column))
    if len(has) > 1:
        notes.append(
            f"Took {listed(list(named))} as ordinary text. If they are a split, give them a folder "
            "of their own, and names that differ only in 'train', 'valid' and 'test'."
        )
    return None


def _name(file: Path) -> tuple[str, str] | None:
    """The file's layout and its word for a part. None for "train_and_test" or "test_labels"."""
    name = unpacked(Path(re.sub("(?<=[a-z])(?=[A-Z])", "_", str(file)))).as_posix()
    if not (found := next(filter(None, (place.fullmatch(name) for place in _PLACES)), None)):
        return None
    layout = found[1] + "{}" + re.sub(r"\d+", "0", found[3])
    beside = {*re.findall("[a-z]+", layout.rstrip("/").rpartition("/")[2])} & {*PARTS, "labels"}
    readable = layout in _TOKENISED or _is_plain(file) or kind_by_name(file)
    return (layout, found[2]) if readable and not beside else None


def _one_form(parts: dict[Path, str], column: str | None) -> dict[Path, str | None]:
    """A treebank comes as CoNLL-U and as plain text, and a data set as CSV and as JSON."""
    forms: dict[Path, Path] = {}
    for part in ("train", "valid", "test"):
        files = [file for file in parts if parts[file] == part]
        plain = all(map(_is_plain, files))
        for file in sorted(_readable(files, column) or files, key=_is_plain):
            forms.setdefault(unpacked(file) if plain else unpacked(file).with_suffix(""), file)
    return {file: parts[file] for file in forms.values()}


def _is_plain(file: Path) -> bool:
    return unpacked(file).suffix in _TEXTS


def _is_table(file: Path) -> bool:
    return kind_by_name(file) in (TABLE, JSON)


def _is_about(file: Path) -> bool:
    return bool(_ABOUT.match(file.name))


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
