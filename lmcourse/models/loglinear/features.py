"""The features that some templates find in a training text, as a sparse table."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product, repeat
from typing import NamedTuple

import numpy as np

from lmcourse.errors import CourseError
from lmcourse.models.events import Events, Ints, find
from lmcourse.models.loglinear.templates import (
    AnyTemplate,
    Context,
    Template,
    apply,
    apply_to_pairs,
    apply_to_words,
    as_template,
    distinct_names,
    name_of,
)
from lmcourse.text.vocab import START, UNK, UNK_ID, Sentence, Vocabulary


class Feature(NamedTuple):
    """A feature, as a reader would name it.

    `word` is y, or the key of y if the template has one. It is None for a function of both.
    """

    template: str
    key: Hashable
    word: Hashable


@dataclass(frozen=True, eq=False)
class Features:
    """The d features of a training text.

    The table has a *row* for each key of x of each template, which lists the words seen with that
    key. The features of row r are numbered from `bounds[r]` up to `bounds[r + 1]`. Where words
    share a key of y, the first of them stands for all. A function of both x and y has a row for
    each key, with one feature, whose word is only an example.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> features = lm.LogLinearLM(templates=lm.LECTURE_TEMPLATES).fit(toy).features
    >>> len(features), features.per_template()
    (50, [11, 12, 16, 11])
    """

    templates: tuple[AnyTemplate, ...]
    vocab: Vocabulary
    keys: list[dict[Hashable, int]]  # For each template, the row of each key.
    examples: Ints  # (rows, width) a context that gives each row's key, for saving.
    samples: Ints  # (n, width) a few more contexts, by which to recognise a template on loading.
    pairs: Ints  # (d,) sorted: row * |V| + the id of y.
    spellings: tuple[str, ...] = ()  # Unknown words in those contexts. Their ids follow <s>'s.

    @classmethod
    def of(
        cls, events: Events, vocab: Vocabulary, templates: Sequence[AnyTemplate], width: int
    ) -> tuple["Features", Ints]:
        """The features of `events`, and `rows(events)`, which comes at no extra cost."""
        forms = [as_template(template) for template in templates]
        contexts = Contexts.of(events, vocab, width, spelled=any(t.spelled for t in forms))
        keys: list[dict[Hashable, int]] = []
        columns, examples, pairs, total = [], [], [], 0
        for template in forms:
            found, words = contexts.keys(template, events.targets), leaders_of(template, vocab)
            for event in np.flatnonzero(words[events.targets] < 0):  # y has no key.
                found[event] = None
            distinct = dict.fromkeys(found)
            distinct.pop(None, None)
            keys.append({key: row for row, key in enumerate(distinct, start=total)})
            rows = look_up(found, keys[-1])
            [on] = np.nonzero(rows >= 0)
            example = np.empty(len(distinct), np.int64)
            example[rows[on] - total] = on
            on = example if template.takes_both else on
            pairs.append(np.sort(rows[on] * len(vocab) + words[events.targets[on]]))
            examples.append(example)
            columns.append(rows if words.min() >= 0 else look_up(contexts.keys(template), keys[-1]))
            total += len(distinct)
        if not total:
            raise CourseError(
                "The templates gave no feature on this text. Do they all return None?",
                argument="templates",
            )
        seen = np.concatenate(pairs)
        features = cls(
            tuple(templates),
            vocab,
            keys,
            contexts.windows[np.concatenate(examples)],
            contexts.windows[:: 1 + len(events) // 500].copy(),
            seen[np.diff(seen, prepend=-1) > 0],
            contexts.spellings,
        )
        return features, np.stack(columns, axis=1)

    def turned_on(self, context: Sentence) -> Ints:
        """(templates, |V|) the feature that each template turns on for each y after x, or -1."""
        events = Events.of([context[-self.width :]], self.vocab)
        contexts = self.contexts(events, slice(-1, None))
        on = np.full((len(self.forms), len(self.vocab) + 1), -1)  # With a place for the id -1.
        for t, template in enumerate(self.forms):
            if template.takes_both:
                on[t, :-1] = self.for_every_word(t, contexts.seen_by(template)[0])
            elif (row := self.keys[t].get(contexts.keys(template)[0])) is not None:
                features = np.arange(*self.bounds[row : row + 2])
                on[t, self.words[features]] = features
                on[t, :-1] = on[t, self.leaders[t]]
        return on[:, :-1]

    def for_every_word(self, t: int, x: Context) -> Ints:
        """(|V|,) the feature that template t, a function of both, turns on for each y, or -1."""
        rows = look_up(apply_to_pairs(self.forms[t], product([x], self.vocab)), self.keys[t])
        return np.where(rows >= 0, self.bounds[rows], -1)

    def __len__(self) -> int:
        return len(self.pairs)

    def __deepcopy__(self, _: object) -> "Features":
        return self  # They never change, and their keys would take seconds to copy.

    @property
    def width(self) -> int:
        """How many words x holds."""
        return int(self.examples.shape[1])

    @cached_property
    def forms(self) -> list[Template]:
        """The templates, with plain functions made into `Template`s."""
        return [as_template(template) for template in self.templates]

    @cached_property
    def leaders(self) -> Ints:
        """(templates, |V|) `leaders_of` each template."""
        return np.stack([leaders_of(template, self.vocab) for template in self.forms])

    @cached_property
    def words(self) -> Ints:
        """(d,) the id of each feature's word."""
        return self.pairs % len(self.vocab)

    @cached_property
    def bounds(self) -> Ints:
        """(rows + 1,) the first feature of each row."""
        return np.searchsorted(self.pairs, np.arange(len(self.examples) + 1) * len(self.vocab))

    def contexts(self, events: Events, which: slice = slice(None)) -> "Contexts":
        """The contexts of these events, as the templates need them."""
        every = Contexts.of(
            events, self.vocab, self.width, spelled=any(t.spelled for t in self.forms)
        )
        return Contexts(every.windows[which], self.vocab, every.spellings)

    def rows(self, events: Events) -> Ints:
        """(N, templates) the row that each template gives each event, or -1 for an unseen key."""
        contexts, targets = self.contexts(events), events.targets
        tables = zip(self.forms, self.keys, strict=True)
        return np.stack([look_up(contexts.keys(t, targets), keys) for t, keys in tables], axis=1)

    def active(self, rows: Ints, targets: Ints) -> Ints:
        """(N, templates) the feature that each template turns on for each event, or -1."""
        active = np.empty_like(rows)
        for t, template in enumerate(self.forms):
            row, word = rows[:, t], self.leaders[t, targets]
            if template.takes_both:
                active[:, t] = np.where(row >= 0, self.bounds[row], -1)
            else:
                pair = np.where(word >= 0, row * len(self.vocab) + word, -1)
                active[:, t] = find(self.pairs, pair)
        return active

    def per_template(self) -> list[int]:
        """How many features each template has."""
        ends = np.cumsum([0, *map(len, self.keys)])
        return [int(n) for n in np.diff(self.bounds[ends])]

    def describe(self, indices: Iterable[int]) -> list[Feature]:
        """The template, key and word of each of these features."""
        names = distinct_names([name_of(template) for template in self.templates])
        rows = [(t, key) for t, keys in enumerate(self.keys) for key in keys]
        described = []
        for i in indices:
            row, y = divmod(int(self.pairs[i]), len(self.vocab))
            t, key = rows[row]
            [word] = apply_to_words(self.forms[t], [self.vocab.words[y]])
            described.append(Feature(names[t], key, None if self.forms[t].takes_both else word))
        return described


@dataclass(frozen=True, eq=False)
class Contexts:
    """Contexts as rows of ids, and as the tuples of words that a template is shown."""

    windows: Ints
    vocab: Vocabulary
    spellings: tuple[str, ...] = ()

    @classmethod
    def of(cls, events: Events, vocab: Vocabulary, width: int, *, spelled: bool) -> "Contexts":
        """With `spelled`, each different unknown word gets an id of its own."""
        if not spelled:
            return cls(events.contexts(width), vocab)
        unknown = [w for words in events.sentences for w in words if vocab[w] == UNK_ID]
        ids = {word: i for i, word in enumerate(dict.fromkeys(unknown), start=len(vocab) + 1)}
        written = events.targets.copy()
        written[written == UNK_ID] = [ids[word] for word in unknown]
        return cls(Events(written, events.lengths, len(vocab)).contexts(width), vocab, tuple(ids))

    @cached_property
    def _known(self) -> list[Context]:
        return spell(self.windows, self.vocab, [UNK] * len(self.spellings))

    @cached_property
    def _written(self) -> list[Context]:
        return spell(self.windows, self.vocab, self.spellings)

    def seen_by(self, template: Template) -> list[Context]:
        """Each x, as this template sees it."""
        return self._written if template.spelled else self._known

    def keys(self, template: Template, targets: Iterable[int] = ()) -> list[Hashable]:
        """The key that picks each context's row. Only a function of both needs the ids of y."""
        if not template.takes_both:
            return apply(template, self.seen_by(template))
        words = [self.vocab.words[y] for y in targets]
        return apply_to_pairs(template, zip(self.seen_by(template), words, strict=True))


def leaders_of(template: Template, vocab: Vocabulary) -> Ints:
    """(|V|,) the id of the first word with the same key of y as each word, or -1 for no key."""
    if template.key_of_y is None:
        return np.arange(len(vocab))
    first: dict[Hashable, int] = {None: -1}
    keys = apply_to_words(template, vocab)
    return np.array([first.setdefault(key, y) for y, key in enumerate(keys)], np.int64)


def spell(windows: Ints, vocab: Vocabulary, spellings: Sequence[str] = ()) -> list[Context]:
    """Rows of ids as tuples of words."""
    words = np.array([*vocab, START, *spellings], dtype=object)
    return list(zip(*words[windows.T].tolist(), strict=True))


def look_up(found: list[Hashable], rows: dict[Hashable, int]) -> Ints:
    """The row of each key, or -1."""
    return np.fromiter(map(rows.get, found, repeat(-1)), np.int64, len(found))
