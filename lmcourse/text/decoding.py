"""From a file to text: unpacking it, refusing what is not text, and working out its encoding."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet

from lmcourse.errors import Argument, CourseError, Message

LARGEST = 200_000_000  # Bytes, after unpacking. Text of this size or more is refused.
_PACKED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_BINARY = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a Word, Excel, EPUB or zip file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"{\\rtf": "a rich text (RTF) file, as Word writes",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
ENCODING = Argument("encoding", "")
# Those in which people save text. With rarer ones to choose from, a short file is often misread.
_LIKELY = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (866, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (2, 5, 7)),
    *("koi8-r", "koi8-u", "mac-roman", "gb18030", "big5", "euc-jp", "iso2022-jp"),
)
_CERTAIN = ("UTF-8", "UTF-8-SIG", "UTF-16", "UTF-32")  # By their form, or a byte-order mark.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_RETURN = re.compile(r"\r(?:\r?\n)?")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # What "surrogateescape" makes of such a byte.
_SAMPLE = 100_000


class Decoded(NamedTuple):
    """A text, its encoding, and whether that was a guess."""

    text: str
    encoding: str
    guessed: bool


def read_bytes(path: Path, room: int | None = None) -> bytes:
    """A file's contents, unpacked. No more than `room` bytes are ever held."""
    room = LARGEST if room is None else room
    try:
        with path.open("rb") as file:
            start = file.peek(8)
            unpack = next((f for magic, f in _PACKED.items() if start.startswith(magic)), None)
            too_large = not unpack and path.stat().st_size >= room
            data: bytes = b"" if too_large else (unpack(file) if unpack else file).read(room)
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise CourseError(f"{path} is compressed, and damaged. Get it again.") from error
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CourseError(f"Cannot read {path}: {reason}. Check the path.") from error
    if too_large or len(data) >= room:
        raise CourseError(
            f"With {path}, the text is too large: the limit is {LARGEST // 10**6} MB, after "
            "unpacking. Use a part of it."
        )
    return data


def kind_of_binary(data: bytes) -> str | None:
    """What a file is, if it begins like a well-known kind that is not plain text."""
    if data[257:262] == b"ustar":
        return "a tar archive"
    return next((kind for magic, kind in _BINARY.items() if data.startswith(magic)), None)


def decode(data: bytes, name: object, encoding: str | None = None) -> Decoded:
    """The text, in `encoding` or else in the one that chardet finds. Lines end in "\\n".

    >>> decode("Un caf\\u00e9 tr\\u00e8s fort.".encode("cp1252"), "menu.txt")
    Decoded(text='Un café très fort.', encoding='Windows-1252', guessed=True)
    """
    if kind := kind_of_binary(data):
        raise CourseError(f"{name} is {kind}, not plain text. Save or unpack it as a text file.")
    unplain = Message(f"{name} is not plain text. Save it as UTF-8, or give its ", ENCODING, ".")
    used = encoding
    if used is None:
        seen = data.replace(b"\x1b[", b"[").removesuffix(b"\x1a")  # Colour codes; DOS's last byte.
        seen = seen.replace(b"\n\f", b"\n")  # Page breaks.
        used = chardet.detect(seen, max_bytes=len(data) + 1, include_encodings=_LIKELY)["encoding"]
        used = "UTF-8" if used in ("ascii", "utf-8") else used
        if not str(used).upper().startswith("UTF"):
            _refuse_a_mixture(data, name, used or "ascii")
        if used is None:
            raise CourseError(unplain)
    try:
        text = data.decode(used)
        text.encode()  # A few codecs can make halves of characters.
    except (LookupError, TypeError) as error:
        raise CourseError(
            f"{encoding!r} is not an encoding. Try 'utf-8' or 'cp1252'.", argument="encoding"
        ) from error
    except ValueError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        where = _line(before.replace(b"\0", b"").decode("latin-1"))
        fault = f"Line {where:,} of {name} is not valid {used}."
        raise CourseError(Message(fault, " Mend it, or give the true ", ENCODING, ".")) from error
    text = _RETURN.sub("\n", text.rstrip("\0\x1a").removeprefix("\ufeff"))
    if "\0" in text or len(_CONTROL.findall(text[:_SAMPLE])) > 0.01 * len(text[:_SAMPLE]) + 2:
        raise CourseError(unplain)
    return Decoded(text, used, encoding is None and used not in _CERTAIN)


def _refuse_a_mixture(data: bytes, name: object, other: str) -> None:
    """Refuse a file that is partly UTF-8, since no one encoding reads all of it rightly."""
    text = data.decode(errors="surrogateescape")
    if "\0" in text or not (first := _NOT_UTF8.search(text)):
        return
    bad = len(data) - len(text.encode(errors="ignore"))
    lines = (line for line in re.finditer(r"[^\r\n]+", text) if not line[0].isascii())
    good = next((s for s in lines if not _NOT_UTF8.search(s[0]) and _is_meant(s[0], other)), None)
    if good or len(text) - len(text.encode("ascii", "ignore")) >= 2 * bad:
        rest = f"line {_line(text[: good.start()]):,}" if good else "the rest"
        fault = f"{name} holds two encodings: line {_line(text[: first.start()]):,} is not UTF-8"
        cure = "Mend the odd lines, or if there are none, give its one "
        raise CourseError(Message(f"{fault}, and {rest} is. ", cure, ENCODING, "."))


def _is_meant(line: str, other: str) -> bool:
    """Whether a line that is valid UTF-8 is more than a chance run of the `other` encoding.

    Such a run is short, and spells foreign letters, which would take no less room in `other`.
    """
    shorter = len(line.encode(other, "namereplace")) < len(line.encode())
    return shorter or sum(len(character.encode()) - 1 for character in set(line)) >= 8


def _line(before: str) -> int:
    return _RETURN.sub("\n", before).count("\n") + 1
