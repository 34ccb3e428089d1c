"""A language model made from any torch module."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from lmcourse.errors import CourseError, bad_argument, check_whole
from lmcourse.models.contract import all_or_nothing, fitting
from lmcourse.models.defaults import TextSize, given_settings
from lmcourse.models.events import Events, Ints
from lmcourse.models.modelfile import NeedsMoreError, Parts, Stored, prefixed
from lmcourse.models.neural import inspection
from lmcourse.models.neural.adapter import Adapter, Logits
from lmcourse.models.neural.base import TrainedLM
from lmcourse.models.neural.batching import Batch, of_windows, window_start
from lmcourse.models.neural.optimizers import ParamGroup
from lmcourse.models.neural.runtime import seeded
from lmcourse.models.neural.training import to_tensor
from lmcourse.text.corpus import Corpus


@dataclass(eq=False, repr=False)
class TorchLM(TrainedLM):
    """A network of your own, with the package's batching, training, sampling and saving.

    ::

        q(y | x) = softmax(module([<s>, x[0], ..., x[-1]])[-1])

    Args:
        build: `build(size)` returns an `nn.Module` that takes (batch, time) ids to (batch, time,
            size) logits. Position t scores the word after input t, and must not depend on later
            inputs. Each row begins with `<s>`, whose id is `size`, and is padded on the right.
        window: the most inputs that the module is given. In a longer sentence it starts again,
            with `<s>` and the last half window of words, so time and memory stay in bounds.
        clip: the greatest norm of the gradient. None turns clipping off.
        across_sentences: let the window run on through the text, with `<s>` between sentences.

    For the other settings, see `lmcourse.models.neural.base.TrainedLM`. After `fit`, your module
    is `model.network`.

    >>> import lmcourse as lm
    >>> def bigram(size):
    ...     return nn.Sequential(nn.Embedding(size + 1, 8), nn.Linear(8, size))
    >>> TorchLM(bigram).fit(lm.load_corpus("toy")).sample(max_length=1, temperature=0)
    ['the']
    """

    build: Callable[[int], nn.Module]
    _: KW_ONLY
    window: int = 256
    clip: float | None = 1.0
    across_sentences: bool = False

    @fitting
    @all_or_nothing
    def fit(self, corpus: Corpus) -> Self:
        super().fit(corpus)
        inspection.check_causal(self._module)  # Again: weights that start at 0 can hide a fault.
        record = self._fit_record
        if min((row.valid or row.train for row in record.history), default=0) > len(self.vocab):
            record.notes.append(
                "The network is worse than a uniform guess. Try a smaller learning_rate, more "
                "epochs, or smaller first weights, above all for a tied embedding."
            )
        return self

    @property
    def network(self) -> Any:
        """Your module, trained."""
        return super().network.module

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """torch's embeddings start large and have far to go, so the learning rate is high."""
        settings = self.default_schedule(text, largest_batch=512)
        settings.update(weight_decay=0.7, learning_rate=0.02)
        return settings

    def param_groups(self) -> list[ParamGroup]:
        """The matrices with a row for each word decay, and the others learn more slowly."""
        word_tables, others = [], []
        for parameter in self.network.parameters():
            if parameter.ndim == 2 and len(parameter) - len(self.vocab) in (0, 1):
                word_tables.append(parameter)
            elif parameter.ndim > 1:
                others.append(parameter)
        return [ParamGroup(word_tables), ParamGroup(others, lr_scale=0.3, decay_scale=0.0)]

    def batches(self, events: Events, batch_size: int, rng: Generator | None) -> Iterator[Batch]:
        """The text, as the network is given it."""
        return of_windows(events, batch_size, rng, self.chosen.window, self._reads_across)

    def _advance(self, ids: Ints, state: Ints | None) -> tuple[Logits, Ints]:
        """The state is the inputs that are still within the window."""
        inputs = ids if state is None else np.append(state, ids)
        start = window_start(np.array(len(inputs) - 1), self.chosen.window)
        inputs = np.append(len(self.vocab), inputs[start + 1 :])
        q, _ = self._module.eval()(to_tensor(inputs[None], self._module))
        return Logits(q.logits[-1:]), inputs

    def _new_module(self, events: Events) -> Adapter:
        longest = len(events) if self._reads_across else int(events.lengths.max())
        adapter = self._untrained(len(self.vocab), min(self.chosen.window, longest))
        inspection.check_gradients(adapter)
        inspection.claim(adapter)
        return adapter

    def _untrained(self, size: int, longest: int) -> Adapter:
        with seeded(self.chosen.seed):
            module = inspection.built(self.build, size)
            adapter = Adapter(module, size, self.chosen.window, longest)
            inspection.check_table_sizes(adapter)
            inspection.check_causal(adapter.to(self.device))
        return adapter

    def check_settings(self) -> None:
        check_whole("window", self.window, least=2)
        super().check_settings()
        if isinstance(self.build, nn.Module) or not callable(self.build):
            raise bad_argument(
                "build",
                "must be a function, or a class, that makes a module from the vocabulary's size: "
                "TorchLM(MyNet) or TorchLM(lambda size: MyNet(size, 64)), not TorchLM(MyNet()).",
            )

    def _parts(self) -> Parts:
        settings, weights = self._stored_settings(), {}
        del settings["build"]
        for name, value in self.network.state_dict().items():
            if not isinstance(value, torch.Tensor):
                raise CourseError(f"Only tensors are saved, and your module's {name} is not one.")
            weights[name] = (
                (value.float() if value.dtype == torch.bfloat16 else value).cpu().numpy()
            )
        return settings, {**prefixed("weights", weights), "probe": inspection.probe(self._module)}

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        """Another module may have weights of the same shapes, so it must also score as this did."""
        weights = {name: torch.tensor(a) for name, a in stored.under("weights").arrays.items()}
        probe = stored.arrays["probe"]
        for build in stored.builds:
            model = cls(build, **stored.settings)
            model.chosen = given_settings(model)
            with suppress(CourseError, RuntimeError):
                # A copy, in case `build` hands out a module that another model holds.
                model._module = deepcopy(model._untrained(len(stored.vocab), probe.shape[1]))
                model._module.module.load_state_dict(weights)
                if np.allclose(inspection.probe(model._module), probe, atol=0.02):
                    return model
        fault = "The given build makes another network. " if stored.builds else ""
        raise NeedsMoreError(
            f"{fault}This file holds only a TorchLM's weights, so pass the function that it was "
            "trained with: load_model(path, build=build).",
            argument="build",
        )
