"""The package behind the course "From Log-Linear to Neural Language Models".

>>> import lmcourse as lm
>>> corpus = lm.load_corpus("toy")
>>> model = lm.NGramLM(order=2).fit(corpus)
>>> round(lm.perplexity(model, corpus.train), 2)
2.78
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lmcourse.errors import CourseError
from lmcourse.evaluate import perplexity
from lmcourse.models.base import LanguageModel
from lmcourse.models.features import LECTURE_TEMPLATES
from lmcourse.models.loglinear import LogLinearLM
from lmcourse.models.mixture import Mixture
from lmcourse.models.ngram import NGramLM
from lmcourse.models.storage import load_model
from lmcourse.text.corpus import Corpus
from lmcourse.text.loading import load_corpus
from lmcourse.text.reading import read_sentences
from lmcourse.version import __version__ as __version__
from lmcourse.version import require_version

if TYPE_CHECKING:
    from lmcourse.models.neural import RNNLM, BengioLM, EmbeddingLM

__all__ = [
    "LECTURE_TEMPLATES",
    "RNNLM",
    "BengioLM",
    "Corpus",
    "CourseError",
    "EmbeddingLM",
    "LanguageModel",
    "LogLinearLM",
    "Mixture",
    "NGramLM",
    "load_corpus",
    "load_model",
    "perplexity",
    "read_sentences",
    "require_version",
]


def __getattr__(name: str) -> object:
    """Import torch only when a neural model is first asked for."""
    if name not in ("BengioLM", "EmbeddingLM", "RNNLM"):
        raise AttributeError(f"module 'lmcourse' has no attribute {name!r}")
    try:
        return getattr(import_module("lmcourse.models.neural"), name)
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise CourseError(f"{name} needs PyTorch. Run: pip install torch") from error


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
