"""The file that holds a model. `storage` reads it back.

It is a zip of numpy arrays (an `.npz`), so opening one runs no code. The array `header` holds UTF-8
JSON: the format's version, the vocabulary, a description of the model (its class, settings,
tokenisation, history and notes), and a digest. The other arrays hold what it learned. A mixture
describes each of its models in the same way, and their arrays' names begin "0/", "1/" and so on.
A vocabulary of subwords adds its merges to the header. The description's `language` names the rules
that cut the training text. Where it is null or absent, those were the built-in corpora's. `edition`
is their version, and is 1 if absent. The settings are those that training used, and `left_to_fit`,
if present, names those that were None. A `PretrainedLM` has no vocabulary of ours, so its header
has an empty one. Its arrays are the adapter, and the base model's scores for a fixed sentence.

The digest covers all that a score depends on. Format 1 has none, so each family also checks that
its parts fit together. Otherwise each format only adds to the one before: format 3 adds `edition`,
`left_to_fit`, the `PretrainedLM`, a network's `low_precision` and a Transformer's gates.
"""

import hashlib
import io
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmcourse.errors import CourseError
from lmcourse.files import as_path, write_atomically
from lmcourse.models.defaults import left_to_fit
from lmcourse.models.families import is_listed
from lmcourse.models.textmodel import TextModel
from lmcourse.text.subwords import Subwords
from lmcourse.text.vocab import Vocabulary

FORMAT = 3
Arrays = dict[str, NDArray[Any]]
Parts = tuple[dict[str, Any], Arrays]  # Settings that JSON can hold, and what was learned.


def save_model(model: Any, path: str | os.PathLike[str], *, half: bool = False) -> None:
    """Write `model`. `half` stores a network in 16 bits, which changes its scores very slightly."""
    description, arrays = describe(model)
    if half:
        arrays = {
            k: a.astype(np.float16) if a.dtype == np.float32 else a for k, a in arrays.items()
        }
    vocab = Vocabulary([]) if isinstance(model, TextModel) else model.vocab
    header = {"format": FORMAT, "vocab": vocab.words, "model": description}
    if isinstance(vocab, Subwords):
        header["merges"] = vocab.merges
    header = json.loads(json.dumps(header, default=lambda value: np.asarray(value).tolist()))
    header["digest"] = digest(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    write_atomically(as_path(path), buffer.getvalue())


def describe(model: Any) -> Parts:
    """The model's entry in a header, and its arrays."""
    name = type(model).__name__
    if not is_listed(model):
        raise CourseError(
            f"Only the package's own models can be saved, and {name} is not one. A network of "
            "your own can be, as TorchLM(build)."
        )
    if not isinstance(model, TextModel):
        model.require_fitted()
    settings, arrays = model._parts()
    description = {"class": name, "settings": settings, "left_to_fit": left_to_fit(model)}
    for key in ("tokenization", "language", "edition", "history", "notes", "seconds"):
        description[key] = getattr(model._fit_record, key)
    return description, arrays


def digest(header: Mapping[str, Any], arrays: Arrays) -> str:
    """SHA-256 of the vocabulary and any merges, the model's class and settings, and the arrays."""
    model, names = header["model"], sorted(arrays)
    shapes = [(name, arrays[name].dtype.str, arrays[name].shape) for name in names]
    about = [header["vocab"], model["class"], model["settings"], shapes]
    if "merges" in header:
        about.append(header["merges"])
    total = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name in names:
        total.update(arrays[name].tobytes())
    return total.hexdigest()


@dataclass(frozen=True)
class Stored:
    """One model's part of a file, with the code that the caller of `load_model` has supplied."""

    settings: dict[str, Any]
    arrays: Arrays
    vocab: Vocabulary
    templates: Sequence[Callable[..., Any]]
    builds: Sequence[Callable[[int], Any]]
    restore: Callable[[Mapping[str, Any], "Stored"], Any]  # For a model that holds others.
    base: str | os.PathLike[str] | None = None  # Where a pretrained model's base is now.

    def under(self, prefix: object) -> "Stored":
        """The same, with only the arrays whose names begin "prefix/"."""
        start = f"{prefix}/"
        kept = {k.removeprefix(start): a for k, a in self.arrays.items() if k.startswith(start)}
        return replace(self, arrays=kept)


class NeedsMoreError(CourseError):
    """The file is sound, but opening it needs something more."""


def prefixed(prefix: object, arrays: Arrays) -> Arrays:
    """The arrays, renamed so that `Stored.under(prefix)` finds them."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def require(consistent: object) -> None:
    """Refuse the file as damaged, unless this is true."""
    if not consistent:
        raise ValueError("The file's parts do not fit together.")


def are_finite(*arrays: NDArray[Any]) -> bool:
    """Whether they hold only ordinary numbers."""
    return all(a.dtype.kind in "if" and np.isfinite(a).all() for a in arrays)


def are_keys(keys: NDArray[Any], below: float = np.inf) -> bool:
    """The compiled loops and the searches trust their tables, so a bad one must be refused here."""
    in_order = keys.dtype == np.int64 and keys.ndim == 1 and (np.diff(keys) > 0).all()
    return bool(in_order and keys[0] >= 0 and keys[-1] < below)
