"""Finding the sentences that repeat earlier text, so that no model is tested on what it read."""

from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

# Characters, without spaces. Anything shorter may recur by nature, as "Thank you." or a name does.
_SENTENCE, _PARAGRAPH, _PASSAGE = 40, 60, 100
_WIDE = regex.compile(r"\p{East_Asian_Width=Wide}")  # Each says about as much as three letters.
_AT_ONCE = 2**20


def spelling(sentence: list[str]) -> str:
    """The same for words and for characters, so that both levels get one split."""
    return "".join(sentence).replace(" ", "")


def repeated(sentences: list[list[str]], first: int | None = None) -> list[bool]:
    """Whether each lies mostly in text that came before. An empty one ends a paragraph.

    With `first`, only so many sentences count as coming before.

    >>> repeated([["a" * 40], ["yes"], ["a" * 40], ["no"], ["yes"]])
    [False, False, True, False, False]
    """
    spellings = list(map(spelling, sentences))
    starts, text = list(accumulate(map(len, spellings), initial=0)), "".join(spellings)
    del spellings
    limit = len(text) if first is None else starts[first]
    breaks = [0, *(start for start, end in pairwise(starts) if start == end)]
    covered = bytearray(len(text))
    for start, end in chain(
        _wholes(text, starts, limit, _SENTENCE),
        _wholes(text, breaks, limit, _PARAGRAPH),
        _passages(text, starts, limit),
    ):
        covered[start:end] = b"\1" * (end - start)
    return [2 * covered.count(1, start, end) > end - start for start, end in pairwise(starts)]


def _wholes(text: str, edges: list[int], limit: int, least: int) -> Iterator[tuple[int, int]]:
    """The long stretches between two neighbouring edges that are the same as an earlier one."""
    seen: set[int] = set()
    for start, end in pairwise(edges):
        if (key := hash(whole := text[start:end])) not in seen:
            if end <= limit:
                seen.add(key)
        elif len(_WIDE.sub("...", whole[:least])) >= least:
            yield start, end


def _passages(text: str, starts: list[int], limit: int) -> Iterator[tuple[int, int]]:
    """The stretches that came before. Each is found by one window in it, and then grown."""
    places = _anchors(text, starts)
    keys = np.fromiter((hash(text[i : i + _PASSAGE]) for i in places.data), np.int64)
    order = np.argsort(keys, kind="stable")
    places, keys = places[order], keys[order]
    # A window that overlaps its last copy is something short, said many times over.
    again = 1 + np.flatnonzero((keys[1:] == keys[:-1]) & (np.diff(places) >= _PASSAGE))
    again = again[np.argsort(places[again])]
    originals, end = places[np.searchsorted(keys, keys[again])], 0
    for place, original in zip(places[again].data, originals.data, strict=True):
        if place >= end and original + _PASSAGE <= limit:
            gap, floor, start, end = place - original, end, place, place
            while start > max(floor, gap) and text[start - 1] == text[start - 1 - gap]:
                start -= 1
            for n in (_PASSAGE, 1):
                while end + n - gap <= limit and text.startswith(
                    text[end - gap : end + n - gap], end
                ):
                    end += n
            yield start, end


def _anchors(text: str, starts: list[int]) -> NDArray[np.int64]:
    """Where to look: at both ends of each sentence, and at about one other place in 32.

    Those are chosen by the three characters there, so two copies of a passage have the same ones.
    """
    found = [np.array(starts), np.array(starts) - _PASSAGE]
    for at in range(0, len(text), _AT_ONCE):
        c = np.frombuffer(text[at : at + _AT_ONCE + 2].encode("utf-32-le"), np.uint32)
        mixed = ((c[:-2] * 257 + c[1:-1]) * 257 + c[2:]) * 2_654_435_761  # Knuth's multiplier.
        found.append(at + np.flatnonzero(mixed < 2**27))
    places = np.sort(np.concatenate(found))
    return places[
        (np.diff(places, prepend=-1) > 0) & (places >= 0) & (places <= len(text) - _PASSAGE)
    ]
