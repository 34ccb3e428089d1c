"""The benchmark of where the time goes counts rightly, and its variants are what they say."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import lmcourse as lm
from benchmarks import rates, variants
from benchmarks.variants import Variant
from lmcourse.models.events import Events


def test_operations_are_counted_as_by_hand(toy):
    events = Events.of(toy.train, toy.vocab)
    model = lm.RNNLM(embedding_size=2, hidden_size=3, epochs=1).fit(toy)
    cell, project, output = 4 * 3 * (2 + 3), (3 + 2) * 2, 7 * 2
    assert rates.operations(model, events) == 6 * 18 * (cell + project + output)

    model = lm.TransformerLM(embedding_size=4, hidden_size=3, layers=1, window=2, epochs=1).fit(toy)
    block, project, output, keys = 5 * 4 * 4 + 3 * 4 * 3, 8 * 4, 7 * 4, 3 * 1 + 15 * 2
    expected = 6 * (18 * (block + project + output) + keys * 2 * 4)
    assert rates.operations(model, events) == pytest.approx(expected)


def test_each_side_of_a_pair_goes_first_in_turn_and_keeps_its_column(monkeypatch):
    calls = []
    monkeypatch.setattr(rates, "PAIRS", 2)
    monkeypatch.setattr(
        rates, "seconds", lambda run: calls.append(run()) or 10 * len(calls) + run()
    )
    assert rates.in_pairs(lambda: 1, lambda: 2).tolist() == [[41, 32], [51, 62]]
    assert calls == [1, 2, 2, 1, 1, 2]


def scores_of(variant, corpus):
    sizes = {"embedding_size": 8, "hidden_size": 8, "epochs": 2, "dropout": 0.0}
    return rates.fitted(variant, corpus, low_precision=False, **sizes).log_probs(corpus.train[:20])


@pytest.mark.slow
@pytest.mark.parametrize(
    "variant", [*variants.TRICKS, *variants.DESIGNS[3:]], ids=lambda v: v.change
)
def test_a_trick_learns_the_same_and_a_design_does_not(small, variant):
    corpus = replace(small.subset(every=8), valid=[])
    found, usual = (scores_of(v, corpus) for v in (variant, Variant(variant.network, "Nothing")))
    assert np.allclose(found, usual, atol=1e-3) == (variant in variants.TRICKS)


def test_rotary_attention_depends_on_distance_alone():
    Q, K, V = torch.randn(3, 1, 1, 6, 8, generator=torch.Generator().manual_seed(0))
    B = torch.tensor([[-torch.inf, -torch.inf, 0, 0, 0, 0]])
    late = variants._rotary(Q[:, :, -1:], K, V, B)
    early = variants._rotary(Q[:, :, -1:], K[:, :, 2:], V[:, :, 2:], B[:, 2:])
    swapped = variants._rotary(Q[:, :, -1:], K[:, :, 2:].flip(2), V[:, :, 2:].flip(2), B[:, 2:])
    torch.testing.assert_close(late, early)
    assert not torch.allclose(swapped, early, atol=1e-3)


@pytest.mark.slow
def test_every_table_has_its_rows(toy, monkeypatch):
    monkeypatch.setattr(rates, "PAIRS", 1)
    monkeypatch.setattr(rates, "machine_rate", lambda _: 1e9)
    assert [row[0] for row in rates.shares(toy).rows] == list(variants.NETWORKS)
    assert {row[0] for row in rates.parts(toy).rows} == {*rates.PARTS.values(), "The rest"}
    assert len(rates.changes(toy).rows) == len(variants.TRICKS) + len(variants.DESIGNS)
