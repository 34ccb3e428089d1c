"""Saving and loading models.

A model file is a zip of numpy arrays (an `.npz`), so opening one runs no code. The array `header`
holds UTF-8 JSON with the format's version, the vocabulary, and a description of the model: its
class, settings, tokenisation, history and notes. The other arrays hold what it learned. A mixture
describes each of its models in the same way, and their arrays' names begin "0/", "1/" and so on.
"""

import io
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

import lmcourse
from lmcourse.errors import CourseError
from lmcourse.files import as_path, write_atomically
from lmcourse.models import features
from lmcourse.models.base import LanguageModel, fix_settings
from lmcourse.models.loglinear import LogLinearLM
from lmcourse.models.mixture import Mixture
from lmcourse.models.ngram import Level, NGramLM
from lmcourse.models.progress import Epoch
from lmcourse.text.vocab import Vocabulary, as_tokens

FORMAT = 1
_CLASSES = ("NGramLM", "LogLinearLM", "Mixture", "EmbeddingLM", "BengioLM", "RNNLM")
Arrays = dict[str, NDArray[Any]]


def save_model(model: LanguageModel, path: str | os.PathLike[str], *, half: bool = False) -> None:
    """Write `model`. `half` stores a network in 16 bits, which changes its scores very slightly."""
    description, arrays = _describe(model)
    if half:
        arrays = {
            k: a.astype(np.float16) if a.dtype == np.float32 else a for k, a in arrays.items()
        }
    header = {"format": FORMAT, "vocab": model.vocab.words, "model": description}
    text = json.dumps(header, default=lambda value: np.asarray(value).tolist())
    arrays["header"] = np.frombuffer(text.encode(), np.uint8)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    write_atomically(as_path(path), buffer.getvalue())


def load_model(
    path: str | os.PathLike[str], *, templates: Sequence[features.Template] = ()
) -> LanguageModel:
    """Read a model that `save` wrote. A neural model loads on the CPU.

    Functions are not stored, so a log-linear model with templates of your own needs them again in
    `templates`. Each is recognised by what it does on some stored contexts.
    """
    try:
        data = as_path(path).read_bytes()
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    own = features.check_templates(templates) if templates else ()
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            header = json.loads(file["header"].tobytes())
            if header["format"] > FORMAT:
                raise _NeedsError(
                    f"{path} was saved by a newer lmcourse, in format {header['format']}, and this "
                    f"one reads up to format {FORMAT}. Upgrade lmcourse."
                )
            arrays = {name: file[name] for name in file if name != "header"}
        vocab = Vocabulary(as_tokens(header["vocab"][2:]))
        _require(header["format"] == FORMAT and list(vocab) == header["vocab"])
        _require(all(a.dtype.kind in "if" and np.isfinite(a).all() for a in arrays.values()))
        with np.errstate(all="ignore"):
            return _restore(header["model"], arrays, vocab, own)
    except _NeedsError as error:
        raise CourseError(str(error)) from None
    except Exception as error:  # Damage can fail in the zip, numpy, JSON, torch or our own checks.
        raise CourseError(
            f"{path} is not a saved model, or is damaged or cut short. Save or copy it again."
        ) from error


class _NeedsError(Exception):
    """The file is sound, but opening it needs something more."""


def _require(consistent: object) -> None:
    if not consistent:
        raise ValueError("The file's parts do not fit together.")


def _describe(model: Any) -> tuple[dict[str, Any], Arrays]:
    name = type(model).__name__
    if name not in _CLASSES or getattr(lmcourse, name) is not type(model):
        raise CourseError(f"Only the package's own models can be saved, and {name} is not one.")
    model.require_fitted()
    settings = dict(model._fitted_with)
    arrays: Arrays
    if isinstance(model, NGramLM):
        levels = enumerate(level._asdict() for level in model.levels)
        arrays = {f"{n}/{key}": array for n, level in levels for key, array in level.items()}
    elif isinstance(model, LogLinearLM):
        table = model.features
        samples = features.spell(table.samples, model.vocab)
        settings["templates"] = [
            {"name": features.name_of(template), "own": template not in features.BUILT_IN.values()}
            for template in table.templates
        ]
        arrays = {
            "weights": model.weights,
            "pairs": table.pairs,
            "examples": table.examples,
            "samples": table.samples,
            "sample_rows": np.array(
                [
                    features.look_up(features.apply(template, samples), keys)
                    for template, keys in zip(table.templates, table.keys, strict=True)
                ]
            ),
            "keys_per_template": np.array([len(keys) for keys in table.keys]),
        }
    elif isinstance(model, Mixture):
        settings["models"], parts = zip(*map(_describe, model.models), strict=True)
        arrays = {f"{i}/{key}": a for i, part in enumerate(parts) for key, a in part.items()}
        arrays["weights"] = model.weights
    else:
        del settings["device"]
        arrays = {key: value.cpu().numpy() for key, value in model.network.state_dict().items()}
    kept = {key: getattr(model, key) for key in ("tokenization", "history", "notes", "seconds")}
    return {"class": name, "settings": settings, **kept}, arrays


def _restore(
    description: Mapping[str, Any],
    arrays: Arrays,
    vocab: Vocabulary,
    own: Sequence[features.Template],
) -> LanguageModel:
    name, settings = description["class"], dict(description["settings"])
    model: Any
    if name == "NGramLM":
        model = NGramLM(**settings)
        model.levels = [Level(**_under(n, arrays)) for n in range(model.order)]
        for contexts, grams, shares, leftovers in model.levels:
            _require(_are_keys(contexts) and _are_keys(grams, len(contexts) * len(vocab)))
            _require((shares.shape, leftovers.shape) == ((len(grams) + 1,), (len(contexts) + 1,)))
    elif name == "LogLinearLM":
        table = _features(settings["templates"], own, vocab, arrays)
        settings["templates"] = table.templates
        model = LogLinearLM(**settings)
        model.features, model.weights = table, arrays["weights"].astype(np.float64)
    elif name == "Mixture":
        parts = enumerate(settings["models"])
        model = Mixture([_restore(part, _under(i, arrays), vocab, own) for i, part in parts])
        model.weights = arrays["weights"]
    elif name in _CLASSES:
        model = _neural_class(name)(**settings | {"device": "cpu"})
        # The settings must not ask for a far larger network than the arrays could fill.
        d, hidden, context = model.embedding_size, model.hidden_size, settings.get("context", 1)
        least = d * max(len(vocab), context * (hidden if model.layers else 1))
        least += hidden**2 * max(model.layers - (name != "RNNLM"), 0)
        _require(least <= sum(array.size for array in arrays.values()))
        model.network = model.build(np.ones(len(vocab))).eval()
        state = model.network.state_dict()
        model.network.load_state_dict({key: state[key].new_tensor(a) for key, a in arrays.items()})
    else:
        raise _NeedsError(f"This file holds a {name}, which is unknown here. Upgrade lmcourse.")
    model.vocab, model.history = vocab, [Epoch(*row) for row in description["history"]]
    for key in ("tokenization", "notes", "seconds"):
        setattr(model, key, description[key])
    fix_settings(model)
    model.sample(max_length=1)  # This checks that it gives a distribution.
    return cast(LanguageModel, model)


def _neural_class(name: str) -> Any:
    try:
        return getattr(lmcourse, name)
    except CourseError as error:  # torch is not installed.
        raise _NeedsError(str(error)) from error


def _are_keys(keys: NDArray[Any], below: float = np.inf) -> bool:
    """The compiled loops and the searches trust their tables, so a bad one must be refused here."""
    in_order = keys.dtype == np.int64 and keys.ndim == 1 and (np.diff(keys) > 0).all()
    return bool(in_order and keys[0] >= 0 and keys[-1] < below)


def _under(number: int, arrays: Arrays) -> Arrays:
    prefix = f"{number}/"
    return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}


def _features(
    saved: Sequence[Mapping[str, Any]],
    own: Sequence[features.Template],
    vocab: Vocabulary,
    arrays: Arrays,
) -> features.Features:
    """A key may be any Python value, so we store a context that gives it, and run the template."""
    contexts, samples = (features.spell(arrays[name], vocab) for name in ("examples", "samples"))
    templates, tables, start = [], [], 0
    counts = arrays["keys_per_template"].tolist()
    for entry, count, rows in zip(saved, counts, arrays["sample_rows"], strict=True):
        for template in own if entry["own"] else [features.BUILT_IN[entry["name"]]]:
            with suppress(CourseError):  # A template that fails on these contexts is another one.
                found = features.apply(template, contexts[start : start + count])
                keys = {key: row for row, key in enumerate(found, start) if key is not None}
                again = features.look_up(features.apply(template, samples), keys)
                if len(keys) == count and np.array_equal(again, rows):
                    break
        else:
            _require(entry["own"])
            raise _NeedsError(
                f"This model was trained with the template {entry['name']}. Code is not saved, so "
                "pass that same function again: load_model(path, templates=[...])."
            )
        templates.append(template)
        tables.append(keys)
        start += count
    pairs = arrays["pairs"]
    _require(_are_keys(pairs, start * len(vocab)) and pairs.shape == arrays["weights"].shape)
    _require(start == len(contexts))
    return features.Features(
        tuple(templates), vocab, tables, arrays["examples"], arrays["samples"], pairs
    )
