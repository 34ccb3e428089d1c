"""The cells of a submitted notebook, read leniently: editors break the format in harmless ways."""

import hashlib
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

import nbformat
from nbgrader import utils

from lmcourse.errors import CourseError
from lmcourse.teach.grading.assignment import grade_id
from lmcourse.text.decoding import decode, kind_of_binary

_MOST_CELLS, _MOST_CODE = 1000, 1_000_000


class Piece(NamedTuple):
    """What we take from a submitted cell. Its pasted pictures are in its text, as data URLs."""

    kind: str
    text: str
    grade_id: str
    id: str
    ran: int
    as_given: bool = False  # It fits its checksum, so it is as some release of the source had it.


def parse(data: bytes) -> list[Piece]:
    """A notebook's cells, or a `CourseError` whose words follow the file's name."""
    if kind := kind_of_binary(data):
        raise CourseError(f"is {kind}, not a notebook")
    try:
        text = decode(data, "it").text
    except CourseError:
        raise CourseError("is not text, so not a notebook") from None
    if not text.strip():
        raise CourseError("is empty")
    if not text.lstrip().startswith("{"):
        kind = "a web page" if text.lstrip().startswith("<") else "plain text or a script"
        raise CourseError(f"is {kind}, not a notebook")
    try:
        pieces = [_piece(cell) for cell in json.loads(text)["cells"][: _MOST_CELLS + 1]]
    except (ValueError, RecursionError) as error:
        raise CourseError("is corrupt: its JSON is broken or cut short") from error
    except (LookupError, TypeError, AttributeError) as error:
        raise CourseError("is JSON, but not a notebook") from error
    if (
        len(pieces) > _MOST_CELLS
        or sum(len(p.text) for p in pieces if p.kind == "code") > _MOST_CODE
    ):
        raise CourseError(f"has over {_MOST_CELLS:,} cells, or {_MOST_CODE:,} characters of code")
    return pieces


def fingerprint(*parts: object) -> str:
    """A digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _piece(cell: dict[str, object]) -> Piece:
    node = nbformat.from_dict({**cell, "metadata": cell.get("metadata") or {}})
    node.source = re.sub(r"\r\n?", "\n", "".join(node.get("source") or ""))
    text = _with_pictures(node.source, node.get("attachments") or {})
    text = text.encode(errors="replace").decode()
    ran, as_given = node.get("execution_count"), False
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        as_given = node.metadata.nbgrader.checksum == utils.compute_checksum(node)
    id = str(node.get("id") or node.metadata.get("id"))
    ran = ran if isinstance(ran, int) else 0
    return Piece(str(node.cell_type), text, grade_id(node), id, ran, as_given)


def _with_pictures(text: str, attachments: dict[str, Any]) -> str:
    for name in sorted(attachments, key=len, reverse=True):
        for kind, data in list(attachments[name].items())[:1]:
            url = f"data:{kind};base64,{''.join(''.join(data).split())}"
            links = [f"attachment:{spelling}" for spelling in (name, quote(name))]
            if not any(link in text for link in links):
                text += f"\n\n![]({url})"
            for link in links:
                text = text.replace(link, url)
    return text
