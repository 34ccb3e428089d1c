"""The two trained models that come with the course, and the recipes that rebuild them."""

from collections.abc import Callable
from typing import Any

import lmcourse as lm
from lmcourse.course.lessons import DATA
from lmcourse.errors import check_choice

# Lesson 10's network. Left to itself, so large a text would get a larger one.
LESSON_BENGIO: dict[str, Any] = {
    "context": 4,
    "hidden_size": 192,
    "dropout": 0.1,
    "weight_decay": 1.0,
    "learning_rate": 0.01,
    "low_precision": False,
}
# For each name: the corpus, and the model to fit on it.
RECIPES: dict[str, tuple[str, Callable[[], lm.LanguageModel]]] = {
    "sotu-lstm": ("sotu", lambda: lm.RNNLM()),
    "sotu-full-bengio": ("sotu-full", lambda: lm.BengioLM(**LESSON_BENGIO)),
}


def checkpoint(name: str) -> lm.LanguageModel:
    """Load "sotu-lstm" or "sotu-full-bengio"."""
    check_choice("name", name, RECIPES)
    model: lm.LanguageModel = lm.load_model(DATA / f"{name}.npz")
    return model
