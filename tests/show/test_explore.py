"""Every explorer, at the ends and the start of every control, against independent sums."""

import math
from collections import Counter
from itertools import pairwise

import ipywidgets as widgets
import numpy as np
import pytest
import torch
from scipy.special import expit

import lmcourse as lm
from lmcourse import course
from lmcourse.embeddings import WordVectors
from lmcourse.models.progress import WIDGET
from lmcourse.optimize import gradient_error
from lmcourse.show import explore
from lmcourse.show.explore import gradients
from lmcourse.show.style import percent

pytestmark = pytest.mark.slow
COUNTS = [round(5000 / rank**1.2) + 1 for rank in range(1, 1501)]


def cubic(x):
    return x**3 + 2 * x**2 - x - 1


def slope(x):
    return 3 * x**2 + 4 * x - 1


def by_hand(a, b):
    u = (a * b).named("u")
    return (u * (u + a).named("v")).named("J")


@pytest.fixture(scope="module")
def models(sotu):
    return {"Kneser-Ney": lm.NGramLM().fit(sotu), "LSTM": course.checkpoint("sotu-lstm")}


@pytest.fixture(scope="module")
def vectors(models):
    return WordVectors.of(models["LSTM"])


def settings(explorer):
    """Put each control at its lowest, default and highest value, and yield the values and axes."""
    defaults = explorer.values
    changes = [{}]
    for name, control in explorer.controls.items():
        if isinstance(control, widgets.SelectionRangeSlider):
            stops = [value for _, value in control.options]
            ends = [(stops[0], stops[1]), (stops[-2], stops[-1]), (stops[0], stops[-1])]
        elif isinstance(control, widgets.SelectionSlider):
            ends = [control.options[0][1], control.options[-1][1]]
        elif isinstance(control, widgets.Dropdown):
            ends = control.options
        elif isinstance(control, widgets.Checkbox):
            ends = [False, True]
        else:
            ends = [control.min, control.max] if hasattr(control, "min") else []
        changes += [{name: value} for value in ends if value != defaults[name]]
    for change in changes:
        explorer.set(**defaults | change)
        assert explorer.picture, explorer.message
        yield defaults | change, explorer.picture.figure.axes


def heights(ax, series=0):
    return np.array(ax.containers[series].datavalues)


def names(labels):
    return [label.get_text().replace("\\$", "$") for label in labels]


def test_stop():
    for v, (left, right) in settings(explore.stop()):
        going, each = 1, []
        for t in range(v["longest"] + 1):
            each.append(going * v["chance"] / (1 + t) ** v["decay"])
            going -= each[-1]
        assert left.lines[0].get_ydata() == pytest.approx(each, abs=1e-12)
        assert right.lines[0].get_ydata() == pytest.approx(np.cumsum(each))


@pytest.mark.parametrize(
    ("chance", "decay", "limit"), [(0.25, 2, 1 - 2 / math.pi), (0.25, 1, 1), (0, 0, 0), (1, 3, 1)]
)
def test_the_limit_of_the_total(chance, decay, limit):  # The first is Wallis's product.
    right = explore.stop().set(chance=chance, decay=decay).picture.figure.axes[1]
    assert right.lines[1].get_ydata()[0] == pytest.approx(limit, abs=1e-6)


def test_zipf():
    explorer = explore.zipf(reversed(COUNTS))
    for v, [ax] in settings(explorer):
        data, law, halving = (line.get_xydata() for line in ax.lines)
        assert data[:, 1] == pytest.approx([COUNTS[int(r) - 1] / sum(COUNTS) for r in data[:, 0]])
        assert halving[:4, 1].sum() == 0.9375
        rise, height = np.polyfit(*np.log(law).T, 1)
        ranks = np.arange(v["ranks"][0], v["ranks"][1] + 1)
        misses = np.log(np.array(COUNTS)[ranks - 1] / sum(COUNTS)) - height - rise * np.log(ranks)
        assert (-rise, misses.mean()) == pytest.approx((v["exponent"], 0), abs=1e-9)
        assert f"{np.exp(misses.std()):.2f}" in explorer.message


def test_smoothing(sotu):
    def pairs(part):
        return [p for s in part for p in pairwise(["<s>", *sotu.vocab.known(s), "</s>"])]

    train = pairs(sotu.train)
    seen = Counter(y for x, y in train if x == "our")
    ways = {
        "evenly": Counter(sotu.vocab),
        "by frequency": Counter(y for _, y in train),
        "by continuation count": Counter(y for _, y in set(train)),
    }
    held_out = [y for x, y in pairs(sotu.valid) if x == "our"]
    explorer = explore.smoothing(sotu)
    for v, (left, _) in settings(explorer):
        others = Counter({y: n for y, n in ways[v["way"]].items() if y not in seen})
        q = {y: (1 - v["moved"]) * n / seen.total() for y, n in seen.items()}
        q |= {y: v["moved"] * n / total for total in [others.total()] for y, n in others.items()}
        drawn = heights(left, 0) + heights(left, 1)
        assert drawn == pytest.approx([q[y] for y in names(left.get_xticklabels())])
        probs = [q[y] for y in held_out]
        score = f"{np.exp(-np.log(probs).mean()):,.1f}" if min(probs) else "infinite"
        assert f"is {score}" in explorer.message


def test_templates():
    sizes = dict(zip([t.__name__ for t in lm.LECTURE_TEMPLATES], [11, 12, 16, 11], strict=True))
    for v, (left, right) in settings(explore.templates()):
        d = sum(n for name, n in (sizes | {"word_alone": 6}).items() if v[name])
        assert left.get_title("left") == f"d = {d} features"
        active = v["second_last_word"] + v["previous_suffix"] + v["word_alone"]
        assert sum(text.get_text().endswith("active") for text in left.texts) == active
        share, other = math.exp(active * v["weight"]), math.exp(v["word_alone"] * v["weight"])
        q = dict(zip(names(right.get_yticklabels()), heights(right), strict=True))
        assert q["the"] == pytest.approx(share / (share + 5 * other + 1))


def test_editing_the_corpus_changes_d():
    explorer = explore.templates()
    explorer.set(corpus=explorer.values["corpus"] + "\n\nThe dog kicked the cat")
    assert explorer.picture.figure.axes[0].get_title("left") == "d = 58 features"
    assert "3 active" in explorer.message


def test_descent():
    for v, (left, right) in settings(explore.descent(cubic, slope)):
        xs = right.lines[0].get_ydata()
        assert xs[0] == v["start"]
        assert xs[1:] == pytest.approx(xs[:-1] - v["step_size"] * slope(xs[:-1]))
        assert len(xs) == v["steps"] + 1 or "ran away" in left.get_title("left")
        assert left.lines[1].get_ydata() == pytest.approx(cubic(xs))


@pytest.mark.parametrize(
    ("step_size", "outcome"), [(0.3, "converged"), (0.4, "oscillating"), (0.43, "ran away")]
)
def test_descent_shows_all_three_endings(step_size, outcome):
    assert outcome in explore.descent(cubic, slope).set(step_size=step_size).message


def test_be_the_optimizer():
    for v, (left, right) in settings(explore.be_the_optimizer()):
        the, chased, dog, cat = np.exp(list(v.values()))
        # Two events follow "dog", six follow "the", and ten follow something else.
        z = np.array([the + chased * dog + 5, the + chased + cat + 4, the + chased + 5]) / [
            2,
            6,
            10,
        ]
        expected = [
            (the / z).sum(),
            (chased * np.array([dog, 1, 1]) / z).sum(),
            chased * dog / z[0],
            cat / z[1],
        ]
        assert heights(left, 0).tolist() == [6, 3, 1, 2]
        assert heights(left, 1) == pytest.approx(expected)
        assert pytest.approx((heights(left, 0) - expected) * 15 / 18) == right.collections[0].U


def test_step_goes_downhill_and_solve_matches_the_counts():
    explorer = explore.be_the_optimizer()
    losses = []
    for button in ("Reset", "Step", "Step", "Solve"):
        explorer.buttons[button].click()
        losses.append(float(explorer.message.split()[2].rstrip(".")))
    assert losses[0] == round(math.log(7), 4)
    assert all(later < earlier for earlier, later in pairwise(losses))
    assert heights(explorer.picture.figure.axes[0], 1) == pytest.approx([6, 3, 1, 2], abs=1e-4)


def test_penalty_paths(small, monkeypatch):
    explorer = explore.penalty_paths(small)
    monkeypatch.delattr(lm.LogLinearLM, "_objective")  # A drag neither trains nor scores.
    for v, (l2, l1) in settings(explorer):
        assert l2.lines[-1].get_xdata()[0] == l1.lines[-1].get_xdata()[0] == v["strength"]
        assert f"At N λ = {v['strength']:g}," in explorer.message
        for smooth, sparse in zip(l2.lines[:-1], l1.lines[:-1], strict=True):
            count = int(sparse.get_label().rpartition("(")[2].rstrip(")"))
            prices, weights = map(np.array, sparse.get_data())
            assert (weights[prices > count] == 0).all()
            assert weights[0] > 0
            assert (smooth.get_ydata() > 0).all()
            assert smooth.get_ydata()[-1] < smooth.get_ydata()[0] / 3


def test_hidden_layer():
    explorer = explore.hidden_layer()
    for v, (left, right) in settings(explorer):
        points, labels = gradients._problems()[v["problem"]]
        (w, b, out, c), _ = gradients._train(points, labels, v["width"], v["seed"])
        q = expit((np.tanh(points @ w + b) if v["width"] else points) @ out + c)
        loss = -np.log(np.where(labels, q, 1 - q)).mean()
        assert right.lines[0].get_ydata()[-1] == pytest.approx(loss, abs=0.01)
        assert explorer.message.startswith(f"{((q > 0.5) != labels).sum()} of")
        assert left.lines[1].get_xydata() == pytest.approx(points[labels])
        assert len(left.lines) == 2 + v["width"]
        for unit, line in enumerate(left.lines[2:]):
            assert line.get_xydata() @ w[:, unit] + b[unit] == pytest.approx(0, abs=1e-9)
        assert (loss < 0.05) == (v["width"] >= 3) or v["problem"] != "ring"


@pytest.mark.parametrize("width", [0, 1, 5])
def test_the_hidden_layers_gradient(width):
    points, labels = gradients._problems()["ring"]
    theta = np.random.default_rng(0).normal(size=3 * width + (width or 2) + 1)
    loss, gradient = (
        lambda t, i=i: gradients._loss_and_gradient(t, points, labels, width)[i] for i in (0, 1)
    )
    assert gradient_error(loss, gradient, theta) < 1e-8


def test_backprop():
    explorer = explore.backprop(by_hand, a=3, b=2)
    for v, [ax] in settings(explorer):
        a, b = v["a"], v["b"]
        u, w = a * b, a * b + a
        values = {"a": a, "b": b, "u": u, "v": w, "J": u * w}
        grads = {"J": 1, "v": u, "u": w + u, "b": (w + u) * a, "a": (w + u) * b + u}
        for text in ax.texts:
            name, value, grad = text.get_text().replace("−", "-").split("\n")
            for line, numbers, earlier in [(value, values, 0), (grad, grads, 5)]:
                shown = earlier + list(numbers).index(name[0]) < v["step"]
                assert line.split()[1] == (f"{numbers[name[0]]:g}" if shown else "?")
    explorer.set(a=3, b=2, step=10).buttons["Next"].click()
    assert explorer.message.endswith("6 × 1 (from v) + 15 × 2 (from u) = 36.")
    explorer.buttons["Start"].click()
    explorer.buttons["Next"].click()
    assert explorer.message == "Forward: b = 2 is given."


def test_neighbors(vectors):
    for v, [ax] in settings(explore.neighbors(vectors, "iraq")):
        unit = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
        cosines = unit[2:] @ unit[vectors.vocab["iraq"]]
        best = np.argsort(-cosines)[1 : v["count"] + 1]
        assert heights(ax) == pytest.approx(cosines[best])
        assert names(ax.get_yticklabels()) == [vectors.vocab.words[i + 2] for i in best]


def test_gradient_flow():
    explorer, state = explore.gradient_flow().set(cell="LSTM"), torch.get_rng_state()
    ends = {}
    for v, [ax] in settings(explorer):
        flow = ax.lines[0].get_ydata()
        assert (len(flow), flow[0], ax.lines[0].get_label()) == (50, 1, v["cell"])
        ends[tuple(v.values())] = flow[-1]
    assert ends["LSTM", 1, -2] < ends["LSTM", 1, 1] < 0.1 < ends["LSTM", 1, 6]
    assert ends["LSTM", 0.1, 1] < ends["LSTM", 1, 1] < ends["LSTM", 6, 1]
    # A small U shrinks the gradient by its scale times tanh's mean slope, a step.
    flow = explorer.set(cell="Elman", scale=0.1).picture.figure.axes[0].lines[0].get_ydata()
    assert 0.07 < flow[-1] ** (1 / 49) < 0.11
    assert "explodes" in explorer.set(scale=6).message
    assert torch.equal(state, torch.get_rng_state())


def test_next_words(models):
    explorer = explore.next_words(models)
    for v, [ax] in settings(explorer):
        expected = []
        for name, model in models.items():
            q = model.next_word_probs(["we", "must"])
            q = q ** (1 / v["temperature"]) if v["temperature"] else 1.0 * (q == q.max())
            top = [i for i in np.argsort(-q)[:4] if q[i]]
            expected += [name, *(f"{percent(q[i] / q.sum())}  {model.vocab.words[i]}" for i in top)]
        assert names(ax.texts) == expected
        assert not [label for label in expected if label.startswith("0%")]
        sample = models[v["writer"]].sample(
            prefix=["we", "must"], seed=v["seed"], temperature=v["temperature"], max_length=22
        )
        assert f": {' '.join(sample)}" in explorer.message
    before = explorer.message
    explorer.buttons["Sample again"].click()
    assert explorer.message != before


TYPED = ["", "  ", "zzzq", "the dog", "<s>", "</s>", "<unk>", "$", "$x$ \\$", "<script>", "_", "中"]


@pytest.mark.parametrize("name", ["smoothing", "templates", "neighbors", "next_words"])
def test_whatever_is_typed_gets_a_picture_or_advice(name, small, vectors, models):
    arguments = {"smoothing": [small], "neighbors": [vectors, "iraq"], "next_words": [models]}
    explorer = getattr(explore, name)(*arguments.get(name, []))
    defaults = explorer.values
    for box in (key for key, value in defaults.items() if key in ("typed", "corpus", "x", "y")):
        for typed in [*TYPED, "a" * 300, "a " * 5000]:
            explorer.set(**defaults | {box: typed})
            assert "cannot be drawn" not in explorer.message, typed
            assert "<script>" not in explorer.widget.children[2].value
            assert len(explorer.message) > 15
            shown = explorer.widget.children[1].layout.visibility == "visible"
            assert shown == (explorer.picture is not None)
    assert explorer.set(**defaults).picture


def test_advice_names_the_cause(vectors, models):
    near = explore.neighbors(vectors, "iraq")
    assert "Did you mean 'america'" in near.set(typed="amerca").message
    assert near.set(typed="").message == "Type one word, such as 'iraq'."
    assert near.set(typed=" America ").picture
    assert "see 'zzzq' as <unk>" in explore.next_words(models).set(typed="we zzzq").message
    assert "apart" in explore.zipf(COUNTS).set(ranks=(10, 10)).message


def test_a_fault_in_the_users_function_is_shown_and_not_frozen():
    explorer = explore.descent(lambda x: x * x, lambda x: 2 * x if x > -2 else {}["missing"])
    explorer.controls["start"].value = -2.5
    assert (explorer.picture, "KeyError" in explorer.message) == (None, True)


def test_one_bundle_holds_the_widget_a_still_picture_and_fixed_text():
    explorer = explore.stop()
    data, metadata = explorer._repr_mimebundle_()
    assert set(data) == {WIDGET, "image/png", "text/plain"}
    assert "probability" in metadata["image/png"]["alt"]
    before = bytes(explorer.widget.children[1].value)
    explorer.controls["chance"].value = 0.5
    assert bytes(explorer.widget.children[1].value) != before
    assert explorer._repr_mimebundle_()[0]["text/plain"] == data["text/plain"]
