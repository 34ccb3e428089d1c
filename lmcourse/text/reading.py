"""From files to tokenised sentences, with a report of what was guessed and removed on the way."""

import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lmcourse.errors import (
    Argument,
    CourseError,
    Message,
    bad_argument,
    check_choice,
    within_memory,
)
from lmcourse.files import as_path
from lmcourse.text import decoding, folders, guessing
from lmcourse.text import sentences as own
from lmcourse.text.containers import SUBTITLES, unwrap
from lmcourse.text.cutting import FORMATS, LEVELS, to_sentences
from lmcourse.text.gutenberg import without_gutenberg
from lmcourse.text.headings import COLUMN
from lmcourse.text.prefixes import has_prefixes, without_prefixes

PREFIXES = ("drop", "keep")
GUESSED = "Guessed the encoding"
_LAYOUTS = {"prose": "running text", "lines": "one item a line", "tokenized": "already tokenised"}
Said = list[tuple[str, str]]  # Remarks on a file, whose name goes between the halves of each.


@dataclass(frozen=True)
class Options:
    """Those of `read_sentences`. One that is None is guessed, or asked for."""

    format: str | None
    level: str | None
    encoding: str | None
    language: str | None
    column: str | None
    prefixes: str | None

    def __post_init__(self) -> None:
        for name, choices in [("format", FORMATS), ("level", LEVELS), ("prefixes", PREFIXES)]:
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, choices)
        if not isinstance(self.column, str | None):
            raise bad_argument("column", f"must be a string, such as 'text', not {self.column!r}.")


class Reading(NamedTuple):
    """What some files held, each with its part of a split, if one was given.

    `tokenization`, `language` and `notes` are those of a `Corpus`.
    """

    texts: list[tuple[str | None, list[list[str]]]]
    tokenised_split: bool
    tokenization: str
    language: str
    notes: list[str]


def read(path: Path, options: Options, *, to_split: bool) -> Reading:
    """Read a file or a folder.

    `to_split` sorts records by any split that they give, and marks the ends of paragraphs with
    empty sentences.
    """
    code, notes = own.language_code(options.language), list[str]()
    files, tokenised = folders.text_files(path, notes, options.column)
    contents, room = {}, decoding.LARGEST
    for file in files:  # All of them first, so that too much is refused at once.
        contents[file] = decoding.read_bytes(file, room)
        room -= len(contents[file])
    remarks: dict[tuple[str, str], list[Path]] = defaultdict(list)
    encodings: dict[str, None] = {}
    texts: list[tuple[str | None, str, str]] = []
    for file, part in files.items():
        text, used, guessed = decoding.decode(contents.pop(file), file, options.encoding)
        encodings[used], said = None, Said()
        if guessed:
            cure = Message(". If that is wrong, give ", decoding.ENCODING, ".")
            said.append((f"{GUESSED} {used} for ", cure))
        text = own.visible(text)
        found = _texts(text, file, options, said, by_part=to_split, tokenised=tokenised)
        for named, kept, layout in found:
            # Nothing in a held-out file is trained on, whatever its records say.
            texts.append((part if part in ("valid", "test") else named or part, kept, layout))
        for remark in dict.fromkeys(said):
            remarks[remark].append(file)
    notes += [Message(start, folders.listed(named), end) for (start, end), named in remarks.items()]
    formats = {layout for *_, layout in texts}
    if tokenised and not options.format and "tokenized" in formats:
        taken = "Took the files as split and tokenised."
        notes.append(Message(taken, " If they are raw, give ", Argument("format", ""), "."))
    if "prose" in formats:
        rules = "Split the sentences by the closest rules for ", Argument("language", code)
        notes.append(Message(*rules, "." if options.language else ", which is the default."))
    level = _level(options.level, "\n".join(guessing.sample(text) for _, text, _ in texts), notes)
    cut = [
        (part, to_sentences(text, layout, level, code, breaks=to_split))
        for part, text, layout in texts
    ]
    if not (sentences := [sentence for _, text in cut for sentence in text if sentence]):
        raise CourseError(f"{path} is empty: it holds no text. Choose another file.")
    source = f"from {folders.listed(list(files))}, as {', '.join(encodings)}"
    notes += _summary(sentences, level, source)
    given = level == "word" and formats == {"tokenized"}
    return Reading(cut, tokenised, "given" if given else level, code, notes)


def _texts(
    text: str, file: Path, options: Options, said: Said, *, by_part: bool, tokenised: bool
) -> Iterator[tuple[str | None, str, str]]:
    """What a file holds: each text with its part of a split, if any, and its format."""
    format, kind = options.format, None
    if inner := unwrap(text, file, format, options.column, by_part=by_part):
        said.append((f"Took {inner.what} in ", "."))
        texts, format, kind = inner.texts, format or inner.format, inner.kind
    else:
        format = format or ("tokenized" if tokenised else None)
        texts = {None: own.parted(book := without_gutenberg(text))}
        if book is not text:
            removed = f": {_count_words(text) - _count_words(book):,} words."
            said.append(("Removed Project Gutenberg's header and licence from ", removed))
    asks = options.prefixes is None and options.format != "tokenized" and kind in (None, SUBTITLES)
    for part, whole in texts.items():
        if asks and has_prefixes(whole):
            fault = f"The lines of {file} open with dates, names or numbers. Give "
            drop, keep = (Argument("prefixes", value) for value in PREFIXES)
            cure = drop, " to leave those out, or ", keep, " to read them as words."
            table = () if kind else (" If it is a table, give the text's ", COLUMN, ".")
            raise guessing.question(Message(fault, *cure, *table), whole)
        kept = whole
        if options.prefixes == "drop":
            kept = without_prefixes(whole)
            done = "Found no" if kept == whole else "Dropped the"
            said.append((f"{done} dates, names or numbers that open the lines of ", "."))
            format = format or ("prose" if kept != whole and has_prefixes(whole) else None)
        if kind == SUBTITLES:  # Each caption had a line, so that its prefix could be seen.
            kept = re.sub(r" \n(?!\n)", " ", kept)
        if not kept or kept.isspace():
            said.append(("Found no text in ", "."))
        elif format is None:
            format = guessing.guess_format(kept, own.language_code(options.language))
            guess = Message("Guessed ", Argument("format", format), f" ({_LAYOUTS[format]}) for ")
            said.append((guess, "."))
        yield part, kept, format or "lines"


def _level(level: str | None, sample: str, notes: list[str]) -> str:
    if level in (None, "word") and guessing.is_unspaced(sample):
        unspaced = "The text is written without spaces between its words."
        if not level:
            notes.append(f"{unspaced} So each character is a token.")
            return "char"
        notes.append(Message(unspaced, " Try ", Argument("level", "char"), "."))
    return level or "word"


def _summary(sentences: list[list[str]], level: str, source: str) -> list[str]:
    """Enough for a person to see at a glance whether the right thing was read."""
    counts = Counter(chain.from_iterable(sentences))
    unit, gap = ("characters", "") if level == "char" else ("tokens", " ")
    count = "1 sentence" if len(sentences) == 1 else f"{len(sentences):,} sentences"
    first = gap.join(sentences[0][:200])
    commonest = ", ".join(repr(token[:30]) for token, _ in counts.most_common(10))
    return [
        f"Read {count}, {counts.total():,} {unit}, {source}.",
        f"The first sentence is {first[:150]!r}{' and more' * (len(first) > 150)}.",
        f"The commonest {unit} are {commonest}.",
    ]


def _count_words(text: str) -> int:
    return sum(len(line.split()) for line in text.splitlines())


class Sentences(list[list[str]]):
    """A list of sentences, whose `notes` say what was guessed, read and removed."""

    notes: tuple[str, ...] = ()


@within_memory("Use a part of the text.")
def read_sentences(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    level: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    column: str | None = None,
    prefixes: str | None = None,
) -> Sentences:
    """The tokenised sentences of a text, a table, subtitles or CoNLL-U, or of a folder of them.

    What is not given is guessed, and the result's `notes` say so. Where there are two sensible
    readings, a `CourseError` asks. A guess at the encoding also gives a `UnicodeWarning`, since a
    wrong one garbles the text.

    Args:
        format: "prose" (running text), "lines" (one item a line) or "tokenized" (a sentence a
            line, split on white space, case kept).
        level: "word" or "char".
        encoding: Any that Python knows.
        language: A code such as "de", for the rules that end a sentence. The default is "en".
        column: The field that holds the text, in a CSV, TSV or JSON Lines file. Where there are no
            headings, its place: "1", "2" and so on.
        prefixes: "drop" or "keep" the dates, names or numbers that open the lines of a chat, a
            transcript or a list.
    """
    if level == "bpe":
        advice = (
            " needs merges, which are learned from a training text. Use load_corpus for that, or "
            "read words and cut each sentence with corpus.vocab.encode(' '.join(words))."
        )
        raise CourseError(Message(Argument("level", "bpe"), advice))
    options = Options(format, level, encoding, language, column, prefixes)
    reading = read(as_path(path), options, to_split=False)
    sentences = Sentences(chain.from_iterable(text for _, text in reading.texts))
    sentences.notes = tuple(reading.notes)
    for note in reading.notes:
        if note.startswith(GUESSED):
            warnings.warn(note, UnicodeWarning, stacklevel=2)
    return sentences
