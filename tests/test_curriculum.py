"""The worked values of the lessons, each known independently of the code that it checks.

Where a lesson computes a value with its own code, the test reads it from the stored outputs, which
the notebook tests tie to a fresh run.
"""

import math

import nbformat
import numpy as np
import pytest

import lmcourse as lm
from lmcourse.course.lessons import lessons
from lmcourse.optimize import gradient_descent

VALLEY, PEAK, LIMIT = (-2 + math.sqrt(7)) / 3, (-2 - math.sqrt(7)) / 3, 1 / math.sqrt(7)


@pytest.mark.parametrize(
    ("lesson", "text"),
    [
        (1, "array([1., 1., 1., 1., 1., 1., 1., 1.])"),
        (1, "1.81712"),
        (2, "halving law | 93.75%"),
        (2, "Zipf's law | 21.29%"),
        (4, "no padding, full contexts only | 9 | 7 | 7 | 9 | 7 | 30"),
        (4, "two start symbols | 15 | 8 | 11 | 13 | 8 | 40"),
        (4, "start symbols and STOP | 18 | 11 | 12 | 16 | 11 | 50"),
        (4, "chased | 0 | 0.0"),
        (5, "local minimum at 0.21525, where f = -1.11261"),
        (5, "local maximum at -1.54858"),
        (5, "the limit is 0.37796"),
        (6, "the infimum: J = 0.59725, perplexity 1.81712"),
    ],
)
def test_the_lessons_compute(lesson, text):
    cells = nbformat.read(lessons()[lesson], as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert any(text in (output.get("text") or output["data"]["text/plain"]) for output in outputs)


def test_the_toy_features(toy):
    model = lm.LogLinearLM(templates=lm.LECTURE_TEMPLATES).fit(toy)
    assert model.features.per_template() == [11, 12, 16, 11]
    assert ("previous_suffix", "ed", "the") in model.features.describe(range(50))
    model.weights = np.ones(50)
    log_q = np.log(model.next_word_probs(["the", "mouse", "chased"]))
    scores = log_q - log_q[toy.vocab["<unk>"]]
    assert scores[toy.vocab.ids(["the", "chased"])] == pytest.approx([4, 0])


def test_the_toy_loss_nears_its_infimum_and_never_arrives(toy):
    model = lm.LogLinearLM(templates=lm.LECTURE_TEMPLATES, l2=0).fit(toy)
    assert 6 ** (1 / 3) < lm.perplexity(model, toy.train) < 1.81712 + 1e-4


def descend(start, step_size):
    def f(x):
        return x**3 + 2 * x**2 - x - 1

    return gradient_descent(
        f, lambda x: 3 * x**2 + 4 * x - 1, start, step_size=step_size, steps=3000
    )


def test_the_cubics_minimum():
    trace = descend(1, 0.1)
    assert (trace.final, trace.values[-1]) == pytest.approx((0.21525, -1.11261), abs=5e-6)


@pytest.mark.parametrize(
    ("start", "step_size", "outcome"),
    [
        (PEAK + 0.001, 0.1, "converged"),
        (PEAK - 0.001, 0.1, "ran away"),
        (VALLEY + 0.01, LIMIT - 0.002, "converged"),
        (VALLEY + 0.01, LIMIT + 0.002, "oscillating"),
        (2, 0.3, "ran away"),
    ],
)
def test_the_cubics_outcomes(start, step_size, outcome):
    assert descend(start, step_size).outcome == outcome
