"""Choosing the settings that were left as None.

A model's settings stay as they were given. `fit` calls `choose_settings`, trains with the result,
and keeps it as `model.chosen`. Each family's rule is its method `default_settings`.
"""

from dataclasses import fields
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from lmcourse.text.corpus import Corpus

Settings = SimpleNamespace
LARGEST_ALPHABET = 300  # Beyond this, as in Chinese, a character is more like a word.
STEPS_PER_EPOCH = 100  # A small text gets smaller batches, so as to have about this many.


class TextSize(NamedTuple):
    """All that a rule may know of a training text."""

    events: int
    vocab_size: int
    in_letters: bool  # Whether the tokens are the letters of an alphabet.

    @classmethod
    def of(cls, corpus: Corpus) -> "TextSize":
        tokens = corpus.vocab.words[2:]  # Those after STOP and <unk>.
        in_letters = len(tokens) <= LARGEST_ALPHABET and all(len(t) == 1 for t in tokens)
        return cls(sum(map(len, corpus.train)) + len(corpus.train), len(corpus.vocab), in_letters)

    @property
    def is_large(self) -> bool:
        """Whether the text can feed a larger network, which then needs less dropout."""
        return self.events >= 500_000

    @property
    def weight_decay(self) -> float:
        """For a network with no dropout. The fewer events a word has, the more it must forget."""
        return round(min(3.1 * (self.vocab_size / self.events) ** 0.2, 2.0), 2)


def choose_settings(model: Any, text: TextSize) -> Settings:
    """Every setting of `model`, with its default for this text in place of each None."""
    model.check_settings()  # They may have been changed since the model was made.
    settings = given_settings(model)
    for name, default in model.default_settings(text).items():
        if getattr(settings, name) is None:
            setattr(settings, name, default)
    return settings


def given_settings(model: Any) -> Settings:
    """The dataclass's fields as they stand, with Python's numbers in place of numpy's."""
    settings = Settings()
    for field in fields(model):
        value = getattr(model, field.name)
        setattr(settings, field.name, value.item() if isinstance(value, np.generic) else value)
    return settings


def left_to_fit(model: Any) -> list[str]:
    """The names of the settings that are still at their default of None."""
    return [f.name for f in fields(model) if f.default is None and getattr(model, f.name) is None]
