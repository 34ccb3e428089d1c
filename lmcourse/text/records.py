"""The field that holds the text of some records, and any split that they give."""

import json
import re
from collections import defaultdict
from itertools import chain, islice
from typing import Any, NamedTuple

from lmcourse.errors import CourseError, Message
from lmcourse.text.headings import COLUMN, Records, are_wordy, count_words, same_name
from lmcourse.text.splitting import PARTS, USUAL_PARTS
from lmcourse.text.tokens import is_closed

_SAMPLE = 1000  # Records.
_ID = re.compile(r"[^\s\d]*\d\S*")
_SPLITS = ("split", "set", "subset", "partition")
_NESTED = " Text inside a list or an object must first be saved as a string in a field of its own."


class Field(NamedTuple):
    """One field of each record, and the part of a split that its field `split` names, if any."""

    name: str
    texts: list[str]
    split: str | None
    parts: list[str | None]


def text_field(records: Records, name: object, column: str | None) -> Field:
    """The field called `column`, or else the only one that can be the text."""
    if not (first := list(islice(records, _SAMPLE))):
        return Field(column or "text", [], None, [])
    values: dict[str, list[Any]] = defaultdict(list)
    for field, value in chain.from_iterable(record.items() for record in first):
        values[field] += [] if value is None or value == "" else [value]
    if column is None:
        found, fault = _candidates(values), f"It is not plain which field of {name} holds the text."
    else:
        found = [column] if column in values else [f for f in values if same_name(f, column)]
        fault = f"{name} has no field {column!r}."
    if len(found) != 1:
        fields = ", ".join(f"{field!r:.40}" for field in islice(values, 50))
        inside = _NESTED if any(map(_is_nested, values.values())) else ""
        raise CourseError(
            Message(fault, f" Its fields are {fields}. Name one with ", COLUMN, ".", inside)
        )
    splits = (
        field
        for field, seen in values.items()
        if (field.strip().lower() in _SPLITS and any(map(_part, seen)))
        or (seen and all(str(value).strip().lower() in USUAL_PARTS for value in seen))
    )
    split, texts, parts = next(splits, None), [], []
    for number, record in enumerate(chain(first, records), start=1):
        if isinstance(value := record.get(found[0]), list | dict):
            fault = f"In record {number:,} of {name}, {found[0]!r} is not text."
            raise CourseError(Message(fault, " Name another ", COLUMN, ".", _NESTED))
        texts.append("" if value is None else str(value))
        parts.append(_part(record.get(split)) if split else None)
    return Field(found[0], texts, split, parts)


def _candidates(values: dict[str, list[Any]]) -> list[str]:
    """The field "text"; or else those with sentences; or else all with letters."""
    strings = {field: list(map(_longest_string, found)) for field, found in values.items()}
    lettered = {field: s for field, s in strings.items() if any(map(count_words, s))}
    nested = [field for field in values if _is_nested(values[field])]
    if named := [field for field in lettered if same_name(field, "text") and field not in nested]:
        return named
    found = [f for f, s in lettered.items() if are_wordy(s) or 2 * sum(map(is_closed, s)) > len(s)]
    kinds = {field: len(set(s)) for field, s in lettered.items()}
    if len(found) == 1 and 2 * kinds[found[0]] < len(values[found[0]]):  # It may be a long label.
        ids = {f for f, s in lettered.items() if all(map(_ID.fullmatch, s)) and f not in nested}
        found += [f for f in kinds.keys() - ids if kinds[f] > 2 * kinds[found[0]]]
    found = found or [*dict.fromkeys([*lettered, *nested])]
    return [] if set(found) & set(nested) else found


def _is_nested(values: list[Any]) -> bool:
    return bool(values) and isinstance(values[0], list | dict)


def _longest_string(value: object) -> str:
    found, waiting = "", [value]
    while waiting:
        if isinstance(value := waiting.pop(), list | dict):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str):
            found = max(found, value, key=len)
    return found


def _part(value: object) -> str | None:
    """By the first word, as in "train_2"."""
    return PARTS.get(re.split("[^a-z]", str(value).strip().lower())[0])


def json_records(text: str, name: object) -> Records:
    """From one value a line, or from one list. A bare string is a record with the field "text"."""
    decoder, gap, at = json.JSONDecoder(strict=False), re.compile(r"[\s\ufeff]*"), 0
    while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, at) + 1
            raise CourseError(
                f"The JSON from line {line:,} of {name} is broken. Mend it."
            ) from error
        for item in value if isinstance(value, list) else [value]:
            yield item if isinstance(item, dict) else {"text": item}
