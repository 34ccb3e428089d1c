"""What a GPU adds to the contract. The CPU is the oracle, by way of a saved file."""

from functools import partial

import numpy as np
import pytest
from torch import nn

import lmcourse as lm
from tests.checks.device import DEVICE
from tests.models.modules import Attention, Gru
from tests.models.pretrained import tiny

NETWORKS = [lm.BengioLM, lm.RNNLM, lm.TransformerLM, partial(lm.TorchLM, Gru)]


@pytest.mark.slow
@pytest.mark.parametrize("family", NETWORKS, ids=["bengio", "lstm", "transformer", "own"])
def test_a_network_of_the_default_size_scores_as_on_the_cpu(small, tmp_path, family):
    model = family(epochs=2, device=DEVICE).fit(small)
    model.save(tmp_path / "model")
    on_cpu = lm.load_model(tmp_path / "model", build=Gru)
    assert {p.device.type for p in model.network.parameters()} == {DEVICE.split(":")[0]}
    assert {p.device.type for p in on_cpu.network.parameters()} == {"cpu"}
    np.testing.assert_allclose(
        model.log_probs(small.valid), on_cpu.log_probs(small.valid), rtol=0, atol=1e-4
    )


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_tuned_model_scores_as_on_the_cpu(toy, tmp_path, kind):
    model = lm.PretrainedLM(tiny.write(tmp_path, kind), steps=5, device=DEVICE)
    before = model.log_probs(toy.train)
    model.fit(toy).save(tmp_path / "tuned")
    after = model.log_probs(toy.train)
    assert after.sum() > before.sum()
    first, again = (model.generate("the", seed=1, max_tokens=5) for _ in range(2))
    assert first == again
    on_cpu = lm.load_model(tmp_path / "tuned").log_probs(toy.train)
    np.testing.assert_allclose(after, on_cpu, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    "build", [lambda size: nn.Embedding(size, size), partial(Attention, places=3)], ids=["<s>", "P"]
)
def test_a_table_with_too_few_rows_is_named_and_the_device_still_works(toy, build):
    with pytest.raises(lm.CourseError, match="IndexError"):
        lm.TorchLM(build, device=DEVICE).fit(toy)
    model = lm.TorchLM(Gru, device=DEVICE).fit(toy)
    assert lm.perplexity(model, toy.train) < len(toy.vocab)
