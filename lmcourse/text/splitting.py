"""Splitting sentences into training, validation and test text, with no passage on two sides."""

from collections.abc import Container, Iterator, Sequence
from itertools import accumulate, chain, compress, pairwise

import regex

# What people call the parts of a split.
PARTS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "validation", "val", "dev", "development", "eval"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_RUN_ON, _PIECE = 2000, 100  # A sentence longer than the first is cut into pieces of the second.
# Characters, without spaces. Anything shorter may recur by nature, as "Thank you." or a name does.
_LONG_SENTENCE, _PASSAGE = 40, 100
_WIDE = regex.compile(r"\p{East_Asian_Width=Wide}")  # Each says about as much as three letters.
Part = list[list[str]]


class Piece(list[str]):
    """A piece of a sentence that ran on."""


def cut_run_ons(texts: Sequence[Part], notes: list[str]) -> list[Part]:
    """Unpunctuated text is one sentence, which could neither be split nor be trained on."""

    def cut(sentence: list[str]) -> Part:
        if len(sentence) <= _RUN_ON:
            return [sentence]
        return [Piece(sentence[i : i + _PIECE]) for i in range(0, len(sentence), _PIECE)]

    if not (count := sum(len(sentence) > _RUN_ON for text in texts for sentence in text)):
        return list(texts)
    notes.append(
        f"Cut each sentence of over {_RUN_ON:,} tokens into pieces of {_PIECE}. That touched "
        f"{count:,}."
    )
    return [list(chain.from_iterable(map(cut, text))) for text in texts]


def without_repeats(files: Sequence[Part], notes: list[str]) -> Part:
    """The sentences of the files, with only the first copy of a file or a passage."""
    distinct = {hash(tuple(map(_spelling, file))) if len(files) > 1 else 0: file for file in files}
    sentences = list(chain.from_iterable(distinct.values()))
    kept = list(compress(sentences, (not again for again in repeated(sentences))))
    if count := sum(map(len, files)) - len(kept):
        share = 1 - sum(map(len, kept)) / sum(map(len, chain.from_iterable(files)))
        notes.append(
            f"Set aside {count:,} of {count + len(kept):,} sentences ({share:.1%} of the tokens) "
            "that repeat an earlier file or passage, so that no duplicate is on two sides."
        )
    return kept


def split(sentences: Part) -> list[Part]:
    """80 / 10 / 10. Runs of sentences stay together, since neighbours share names and phrases."""
    run = min(50, max(1, len(sentences) // 100))
    parts: list[Part] = [[], [], []]
    for i, sentence in enumerate(sentences):
        parts[{4: 1, 8: 2}.get(i // run % 10, 0)].append(sentence)
    return parts


def note_overlap(train: Part, held_out: Part, notes: list[str]) -> None:
    """A split that was given is kept, but its owner should know what it holds."""
    again = repeated(train + held_out, first=len(train))[len(train) :]
    if count := sum(again):
        share = sum(map(len, compress(held_out, again))) / sum(map(len, held_out))
        notes.append(
            f"{count:,} of the {len(held_out):,} validation and test sentences ({share:.1%} of "
            "their tokens) are in the training text too. They stay, and flatter the scores."
        )


def repeated(sentences: Part, first: int | None = None) -> list[bool]:
    """Whether each sentence is long and came before, or lies mostly in a passage that did.

    With `first`, only so many sentences count as coming before.

    >>> repeated([["a" * 40], ["yes"], ["a" * 40], ["yes"]])
    [False, False, True, False]
    """
    first = len(sentences) if first is None else first
    spellings = list(map(_spelling, sentences))
    seen: set[str] = set()
    again = []
    for i, text in enumerate(spellings):
        again.append(text in seen and len(_WIDE.sub("...", text)) >= _LONG_SENTENCE)
        if i < first:
            seen.add(text)
    starts, text = list(accumulate(map(len, spellings), initial=0)), "".join(spellings)
    del seen, spellings
    covered = bytearray(len(text))
    for start, end in _passages(text, sentences, starts, range(first)):
        covered[start:end] = b"\1" * (end - start)
    return [
        whole or 2 * covered.count(1, start, end) > end - start
        for whole, (start, end) in zip(again, pairwise(starts), strict=True)
    ]


def _spelling(sentence: list[str]) -> str:
    """The same for words and for characters, so that both levels get one split."""
    return "".join(sentence).replace(" ", "")


def _passages(
    text: str, sentences: Part, starts: list[int], originals: Container[int]
) -> Iterator[tuple[int, int]]:
    """The stretches that came before. Each is found at a sentence's start, and then grown."""
    latest: dict[int, int] = {}
    end = 0
    for i, sentence in enumerate(sentences):
        # The second copy of a text that runs on is cut into pieces at other places.
        steps = map(len, sentence) if isinstance(sentence, Piece) else ()
        for start in accumulate(steps, initial=starts[i]):
            earlier = latest.get(hash(text[start : start + _PASSAGE])) if start >= end else None
            # One that overlaps itself is something short, said many times over.
            if earlier is not None and (gap := start - earlier) >= _PASSAGE:
                left, right = start, start
                while left > max(end, gap) and text[left - 1] == text[left - 1 - gap]:
                    left -= 1
                for step in (_PASSAGE, 1):
                    while text[right : right + step] == text[right - gap : right - gap + step]:
                        right += step
                yield left, (end := right)
        if i in originals:
            latest[hash(text[starts[i] : starts[i] + _PASSAGE])] = starts[i]
