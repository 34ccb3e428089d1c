"""The two trained models that come with the course, and the recipes that rebuild them."""

from collections.abc import Callable
from pathlib import Path

import lmcourse as lm
from lmcourse.course.results import DATA, describe_machine, write_results
from lmcourse.errors import check_choice
from lmcourse.models.storage import save_model

# For each name: the corpus, and the model to fit on it.
RECIPES: dict[str, tuple[str, Callable[[], lm.LanguageModel]]] = {
    "sotu-lstm": ("sotu", lambda: lm.RNNLM()),
    "sotu-full-bengio": ("sotu-full", lambda: lm.BengioLM()),
}
SCORES = "checkpoints.json"


def checkpoint(name: str) -> lm.LanguageModel:
    """Load "sotu-lstm" or "sotu-full-bengio"."""
    check_choice("The checkpoint", name, RECIPES)
    return lm.load_model(DATA / f"{name}.npz")


def record_checkpoints(folder: Path = DATA) -> dict[str, float]:
    """Train each checkpoint, save it in half precision, and record the saved model's perplexity."""
    found = {}
    for name, (source, make) in RECIPES.items():
        corpus, path = lm.load_corpus(source), folder / f"{name}.npz"
        save_model(make().fit(corpus), path, half=True)
        found[name] = lm.perplexity(lm.load_model(path), corpus.valid)
    write_results(folder / SCORES, {"machine": describe_machine(), "validation": found})
    return found
