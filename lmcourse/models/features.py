"""Binary features from templates.

A *template* is a plain function of the context x. Whatever it returns (its *key*) is paired with
the next word y, and each pair (key, y) that occurs in the training text becomes one feature:

    phi_i(x, y) = 1 if template(x) is the key of feature i and y is its word, and 0 otherwise.

So the lecture's template (x[-1], y) is `lambda x: x[-1]`. A template that returns None gives no
feature for that x. The tuple x holds the last few words, filled up on the left with `<s>`, and
words outside the vocabulary appear in it as `<unk>`.
"""

import inspect
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmcourse.errors import CourseError
from lmcourse.models.events import Events, Ints, find
from lmcourse.text.vocab import START, Sentence, Vocabulary

Context = tuple[str, ...]
Template = Callable[[Context], Hashable]


def previous_word(x: Context) -> Hashable:
    """(x[-1], y)"""
    return x[-1]


def second_last_word(x: Context) -> Hashable:
    """(x[-2], y)"""
    return x[-2]


def previous_two_words(x: Context) -> Hashable:
    """(x[-2], x[-1], y)"""
    return x[-2:]


def previous_suffix(x: Context) -> Hashable:
    """(the last two letters of x[-1], y)"""
    return x[-1][-2:]


def word_alone(x: Context) -> Hashable:
    """(y), whatever the context."""
    return ()


def previous_three_words(x: Context) -> Hashable:
    """(x[-3], x[-2], x[-1], y)"""
    return x[-3:]


def skip_last_word(x: Context) -> Hashable:
    """(x[-3], x[-2], y)"""
    return x[-3:-1]


def skip_second_last_word(x: Context) -> Hashable:
    """(x[-3], x[-1], y)"""
    return x[-3], x[-1]


LECTURE_TEMPLATES: tuple[Template, ...] = (
    previous_word,
    second_last_word,
    previous_two_words,
    previous_suffix,
)
DEFAULT_TEMPLATES: tuple[Template, ...] = (
    word_alone,
    *LECTURE_TEMPLATES,
    previous_three_words,
    skip_last_word,
    skip_second_last_word,
)
BUILT_IN = {t.__name__: t for t in DEFAULT_TEMPLATES}


def name_of(template: Template) -> str:
    """What to call a template in tables and messages."""
    return getattr(template, "__name__", type(template).__name__)


def check_templates(templates: Iterable[Template]) -> tuple[Template, ...]:
    """Refuse anything but one or more functions of a single argument."""
    found = tuple(templates) if isinstance(templates, Iterable) else ()
    if not found or not all(map(callable, found)):
        raise CourseError("templates must be a list of functions, such as [lambda x: x[-1]].")
    for template in found:
        try:
            inspect.signature(template).bind(())
        except ValueError:
            continue  # Some functions written in C do not say what they take.
        except TypeError:
            raise CourseError(
                f"The template {name_of(template)} must take only the context x. Its result is "
                "paired with y for you: write (x[-1], y) as `lambda x: x[-1]`."
            ) from None
    return found


class Feature(NamedTuple):
    """A feature, as a reader would name it."""

    template: str
    key: Hashable
    word: str


@dataclass(frozen=True, eq=False)
class Features:
    """The d features of a training text, stored as a sparse table.

    The table has a *row* for each key of each template, which lists the words seen with that key.
    The features of row r are numbered from `bounds[r]` up to `bounds[r + 1]`.

    >>> from lmcourse import load_corpus
    >>> toy = load_corpus("toy")
    >>> features = Features.of(toy.train, toy.vocab, LECTURE_TEMPLATES)
    >>> len(features), features.per_template()
    (50, [11, 12, 16, 11])
    """

    templates: tuple[Template, ...]
    vocab: Vocabulary
    keys: list[dict[Hashable, int]]  # For each template, the row of each key.
    examples: Ints  # (rows, width) a context that gives each row's key, for saving.
    samples: Ints  # (n, width) a few more contexts, by which to recognise a template on loading.
    pairs: Ints  # (d,) sorted: row * |V| + the id of y.

    @classmethod
    def of(
        cls,
        sentences: Iterable[Sentence],
        vocab: Vocabulary,
        templates: Sequence[Template],
        width: int = 4,
    ) -> "Features":
        """The features that occur in `sentences`, when x holds `width` words."""
        return cls.with_rows(Events.of(sentences, vocab), vocab, templates, width)[0]

    @classmethod
    def with_rows(
        cls, events: Events, vocab: Vocabulary, templates: Sequence[Template], width: int
    ) -> tuple["Features", Ints]:
        """The features of `events`, and `rows(events)`, which comes at no extra cost."""
        templates = check_templates(templates)
        windows = events.contexts(width)
        contexts = spell(windows, vocab)
        keys, columns, total = [], [], 0
        for template in templates:
            found = apply(template, contexts)
            distinct = dict.fromkeys(found)
            distinct.pop(None, None)
            keys.append({key: row for row, key in enumerate(distinct, start=total)})
            columns.append(look_up(found, keys[-1]))
            total += len(distinct)
        if not total:
            raise CourseError(
                "The templates gave no feature on this text. Do they all return None?"
            )
        rows = np.stack(columns, axis=1)
        event, _ = np.nonzero(rows >= 0)
        active = rows[rows >= 0]
        example = np.empty(total, np.int64)
        example[active] = event
        pairs = np.sort(active * len(vocab) + events.targets[event])
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        samples = windows[:: 1 + len(windows) // 500].copy()
        return cls(templates, vocab, keys, windows[example], samples, pairs), rows

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def words(self) -> Ints:
        """(d,) the id of each feature's word."""
        return self.pairs % len(self.vocab)

    @cached_property
    def bounds(self) -> Ints:
        """(rows + 1,) the first feature of each row."""
        return np.searchsorted(self.pairs, np.arange(len(self.examples) + 1) * len(self.vocab))

    def rows(self, events: Events, which: slice = slice(None)) -> Ints:
        """(N, templates) the row that each template gives each event, or -1 for an unseen key."""
        contexts = spell(events.contexts(self.examples.shape[1])[which], self.vocab)
        tables = zip(self.templates, self.keys, strict=True)
        return np.stack([look_up(apply(t, contexts), keys) for t, keys in tables], axis=1)

    def active(self, rows: Ints, targets: Ints) -> Ints:
        """(N, templates) the feature that each template turns on for each event, or -1."""
        return find(self.pairs, rows * len(self.vocab) + targets[:, None])

    def per_template(self) -> list[int]:
        """How many features each template has."""
        ends = np.cumsum([0, *map(len, self.keys)])
        return [int(n) for n in np.diff(self.bounds[ends])]

    def describe(self, indices: Iterable[int]) -> list[Feature]:
        """The template, key and word of each of these features."""
        templates = zip(self.templates, self.keys, strict=True)
        rows = [(name_of(template), key) for template, keys in templates for key in keys]
        found = (divmod(int(self.pairs[i]), len(self.vocab)) for i in indices)
        return [Feature(*rows[row], self.vocab.words[y]) for row, y in found]


def spell(windows: Ints, vocab: Vocabulary) -> list[Context]:
    """Rows of ids as tuples of words."""
    words = np.array([*vocab, START], dtype=object)
    return list(zip(*words[windows.T].tolist(), strict=True))


def apply(template: Template, contexts: list[Context]) -> list[Hashable]:
    """The template's key for each context."""
    keys = []
    for x in contexts:
        try:
            key = template(x)
            hash(key)
        except Exception as error:
            raise CourseError(
                f"The template {name_of(template)} failed on x = {x}: {error!r}. It must return a "
                "string, number, tuple or None. To see further back, raise context=."
            ) from error
        keys.append(key)
    return keys


def look_up(found: list[Hashable], rows: dict[Hashable, int]) -> Ints:
    """The row of each key, or -1."""
    return np.array([rows.get(key, -1) for key in found], np.int64)
