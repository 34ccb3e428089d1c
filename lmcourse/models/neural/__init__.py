"""The neural models. This is the only part of the package that needs torch.

`networks` turns contexts into vectors, `output` turns a vector into a distribution, `training` is
the one loop that fits them all, and `models` wraps them as language models.
"""

from lmcourse.models.neural.models import RNNLM, BengioLM, EmbeddingLM, NeuralLM

__all__ = ["RNNLM", "BengioLM", "EmbeddingLM", "NeuralLM"]
