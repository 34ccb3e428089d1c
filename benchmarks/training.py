"""Training the models of a benchmark from their recipes, so that a stopped run can go on."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import lmcourse as lm
from lmcourse.course.results import Result
from lmcourse.course.settings import as_data
from lmcourse.files import write_atomically
from lmcourse.models.defaults import TextSize, choose_settings
from lmcourse.teach.record import describe_machine, measure


class Mixed(NamedTuple):
    """A mixture of the models of these names."""

    parts: tuple[str, ...]


class Cached(NamedTuple):
    """The network of this name, with a cache."""

    network: str


Recipes = Mapping[str, Callable[[], lm.LanguageModel] | Mixed | Cached]


@dataclass
class Trainer:
    """Fits each recipe on the corpus once, when it is first asked for.

    With a `work` folder, a model is kept there under a digest of its settings, the text and the
    models' source. So a changed setting trains only its own row.
    """

    recipes: Recipes
    corpus: lm.Corpus
    work: Path | None = None
    _models: dict[str, Any] = field(default_factory=dict)
    _machines: dict[str, dict[str, Any]] = field(default_factory=dict)

    def model(self, name: str) -> Any:
        """The fitted model."""
        if name not in self._models:
            self._models[name] = self._fit(name)
        return self._models[name]

    def result(self, name: str, *others: "Trainer", **options: Any) -> Result:
        """The model's row. `others` have its later seeds, and the options are `measure`'s."""
        models = [trainer.model(name) for trainer in (self, *others)]
        row = measure(name, models, self.corpus, **options)
        return replace(row, machine=self._machines.get(name, row.machine))

    def seconds(self, name: str) -> float:
        """The time to fit the model and all those that it is made from."""
        recipe = self.recipes[name]
        parts = [recipe.network] if isinstance(recipe, Cached) else getattr(recipe, "parts", [])
        return float(self.model(name).seconds + sum(map(self.seconds, parts)))

    def _fit(self, name: str) -> lm.LanguageModel:
        recipe = self.recipes[name]
        if isinstance(recipe, Mixed):
            return lm.Mixture([self.model(part) for part in recipe.parts]).fit(self.corpus)
        if isinstance(recipe, Cached):
            return lm.CacheLM(self.model(recipe.network)).fit(self.corpus)
        model = recipe()
        if self.work is None:
            return model.fit(self.corpus)
        weights = self.work / f"{_digest(model, self.corpus)}.npz"
        machine = weights.with_suffix(".json")
        if not (weights.exists() and machine.exists()):
            self.work.mkdir(parents=True, exist_ok=True)
            model.fit(self.corpus).save(weights)
            write_atomically(machine, json.dumps(describe_machine()).encode())
        self._machines[name] = json.loads(machine.read_text("utf-8"))
        stored: lm.LanguageModel = lm.load_model(weights)
        return stored


def _digest(model: lm.LanguageModel, corpus: lm.Corpus) -> str:
    files = sorted(Path(lm.__file__).parent.glob("models/**/*.py"))
    source = [file.read_text("utf-8") for file in files]
    settings = as_data(model, choose_settings(model, TextSize.of(corpus)))
    identity = json.dumps([source, settings, corpus.train, corpus.valid, corpus.vocab.words])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]
