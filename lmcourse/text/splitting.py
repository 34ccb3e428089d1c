"""Splitting sentences into training, validation and test text, and reporting what they share."""

from collections.abc import Sequence
from itertools import chain, compress

from lmcourse.text.repeats import repeated, spelling

# What people call the parts of a split. The usual names are not also topics, as the others are.
USUAL_PARTS = {"train": "train", "test": "test"}
USUAL_PARTS |= dict.fromkeys(["valid", "validation", "val", "dev"], "valid")
PARTS = USUAL_PARTS | {"training": "train", "development": "valid", "eval": "valid"}
PARTS |= dict.fromkeys(["testing", "holdout", "heldout"], "test")
_RUN_ON, _PIECE = 2000, 100  # A sentence longer than the first is cut into pieces of the second.
Part = list[list[str]]


def cut_run_ons(texts: Sequence[Part], notes: list[str]) -> list[Part]:
    """Unpunctuated text is one sentence, which could neither be split nor be trained on."""

    def cut(sentence: list[str]) -> Part:
        if len(sentence) <= _RUN_ON:
            return [sentence]
        return [sentence[i : i + _PIECE] for i in range(0, len(sentence), _PIECE)]

    if not (count := sum(len(sentence) > _RUN_ON for text in texts for sentence in text)):
        return list(texts)
    notes.append(
        f"Cut each sentence of over {_RUN_ON:,} tokens into pieces of {_PIECE}. That touched "
        f"{count:,}."
    )
    return [list(chain.from_iterable(map(cut, text))) for text in texts]


def without_repeats(files: Sequence[Part], notes: list[str]) -> Part:
    """The sentences of the files, with only the first copy of a file or a passage."""
    distinct = {hash("".join(map(spelling, file))) if len(files) > 1 else 0: file for file in files}
    sentences = list(chain.from_iterable(distinct.values()))
    kept = [s for s, again in zip(sentences, repeated(sentences), strict=True) if s and not again]
    read = list(filter(None, chain.from_iterable(files)))
    if count := len(read) - len(kept):
        share = 1 - sum(map(len, kept)) / sum(map(len, read))
        notes.append(
            f"Set aside {count:,} of {len(read):,} sentences ({share:.1%} of the tokens) that "
            "repeat an earlier file or passage, so that no duplicate is on two sides."
        )
    return kept


def split(sentences: Part, notes: list[str]) -> list[Part]:
    """80 / 10 / 10. Runs of sentences stay together, since neighbours share names and phrases."""
    run = min(50, max(1, len(sentences) // 100))
    train, valid, test = parts = [Part(), Part(), Part()]
    for i, sentence in enumerate(sentences):
        parts[{4: 1, 8: 2}.get(i // run % 10, 0)].append(sentence)
    held_out = valid + test
    shared = {*map(tuple, held_out)}.intersection(map(tuple, train))
    again = [tuple(sentence) in shared for sentence in held_out]
    if sum(map(len, compress(held_out, again))) > sum(map(len, held_out)) / 4:
        notes.append(f"{_overlap(held_out, again)} They are short, so they stay.")
    return parts


def note_overlap(train: Part, held_out: Part, notes: list[str]) -> None:
    """A split that was given is kept, but its owner should know what it holds."""
    if any(again := repeated(train + held_out, first=len(train))[len(train) :]):
        notes.append(f"{_overlap(held_out, again)} They stay, and flatter the scores.")


def _overlap(held_out: Part, again: list[bool]) -> str:
    share = sum(map(len, compress(held_out, again))) / sum(map(len, held_out))
    return (
        f"{sum(again):,} of the {sum(map(bool, held_out)):,} validation and test sentences "
        f"({share:.1%} of their tokens) are in the training text too."
    )
