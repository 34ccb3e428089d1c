import io

import matplotlib
import numpy as np
import pytest
from PIL import Image

import lmcourse as lm
from lmcourse import show
from lmcourse.autodiff import Tensor
from lmcourse.embeddings import WordVectors
from lmcourse.evaluate import score
from lmcourse.optimize import gradient_descent
from lmcourse.show.style import MODEL_COLORS
from lmcourse.text.vocab import Vocabulary

LABELS = {"xlabel": "x", "ylabel": "y", "alt": "A test."}
AWKWARD = ["$", "$_$", "<s>", "<script>", "_"]


def axes(picture):
    [ax] = picture.figure.axes
    return ax


def test_lines_draw_their_data_in_each_models_colour():
    ax = axes(show.lines({"other": ([1, 2], [3, 4]), "LSTM, big": ([1], [9])}, log="y", **LABELS))
    other, lstm = ax.lines
    assert other.get_xydata().tolist() == [[1, 3], [2, 4]]
    assert lstm.get_color() == MODEL_COLORS["LSTM"]
    assert other.get_color() not in MODEL_COLORS.values()
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_xlabel()) == ("linear", "log", "x")


def test_bars_rankings_and_grids_draw_their_data():
    bars = axes(show.bars(["a", "b"], {"one": [1, 2], "two": [3, 4]}, **LABELS)).patches
    assert [bar.get_height() for bar in sorted(bars, key=lambda bar: bar.get_x())] == [1, 3, 2, 4]
    ranking = axes(show.ranking({"a": 5, "b": 7}, xlabel="x", alt="A test."))
    assert [bar.get_width() for bar in ranking.patches] == [5, 7]
    grid = axes(show.grid([[1, 2], [3, 4]], "ab", "cd", **LABELS))
    assert {t.get_text(): t.get_position() for t in grid.texts}["2"] == (1.5, 0.5)


def test_a_picture_shows_itself_with_alt_text_and_changes_no_global_style():
    before = matplotlib.rcParams["font.size"]
    picture = show.side_by_side(*[show.bars(["a"], {"one": [1]}, **LABELS)] * 2)
    data, metadata = picture._repr_mimebundle_()
    assert data["text/plain"] == "<Figure: A test. A test.>"
    assert metadata["image/png"]["alt"] == "A test. A test."
    assert len(picture.figure.axes) == 2
    assert len(Image.open(io.BytesIO(picture.png())).getcolors()) > 5
    assert matplotlib.rcParams["font.size"] == before


def test_awkward_tokens_stay_text():
    vectors = WordVectors(Vocabulary(AWKWARD), np.random.default_rng(0).normal(size=(7, 3)))
    for picture in (
        show.bars(AWKWARD, {"n": range(5)}, **LABELS),
        show.grid(np.eye(5), AWKWARD, AWKWARD, **LABELS),
        show.ranking(dict.fromkeys(AWKWARD, 1), xlabel="x", alt="A test."),
        show.unrolled(["$_$"], alt="A test."),
        show.window_network(["$_$"], [("join", "e"), ("softmax", "q")], alt="A test."),
    ):
        assert picture.png().startswith(b"\x89PNG")  # As mathematics, "$_$" would not parse.
    html = show.neighbors(vectors, ["<script>", "$"])._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert html.count("$") == html.count("<span>$</span>") > 0


def test_awkward_tokens_stay_in_a_legend():
    vectors = WordVectors(Vocabulary(AWKWARD), np.random.default_rng(0).normal(size=(7, 3)))
    for picture in (
        show.lines(dict.fromkeys(AWKWARD, ([1], [1])), **LABELS),
        show.lines({}, levels=dict.fromkeys(AWKWARD, 1), **LABELS),
        show.bars(["a"], {token: [1] for token in AWKWARD}, **LABELS),
        show.word_map(vectors, {token: ["$"] for token in AWKWARD}, alt="A test."),
    ):
        assert picture.png().startswith(b"\x89PNG")
        entries = [text.get_text() for text in axes(picture).get_legend().get_texts()]
        assert [entry.replace("\\", "").strip("\u200b") for entry in entries] == AWKWARD


def test_tables():
    table = show.table(["a", "b"], [(1234, -1e-9), (None, np.inf)], digits=1, caption="Note.")
    assert repr(table) == "a | b\n1,234 | 0.0\n | ∞\nNote."
    assert table.aligned() == "a        b\n1,234  0.0\n         ∞\nNote."
    with pytest.raises(lm.CourseError, match="2 entries"):
        show.table(["a", "b"], [(1,)])


def test_descent_is_drawn_where_it_went():
    trace = gradient_descent(np.square, lambda x: 2 * x, 1.0, step_size=0.25, steps=2)
    ax = axes(show.descent_on_curve(np.square, trace, xlim=(-1, 1), ylim=(0, 1), alt="A test."))
    assert ax.lines[1].get_xydata().tolist() == [[1, 1], [0.5, 0.25], [0.25, 0.0625]]
    assert ax.get_title("left") == "still moving"


def test_a_graph_shows_values_and_gradients_from_left_to_right():
    x = Tensor(3.0, name="x")
    result = (x * x).named("J")
    result.backward()
    places = {
        t.get_text(): t.get_position()[0] for t in axes(show.graph(result, alt="A test.")).texts
    }
    assert places["x\nvalue 3\ngrad 6"] < places["J  (×)\nvalue 9\ngrad 1"]


def test_a_tree_multiplies_along_its_paths():
    tree = show.sentence_tree(lambda _: {"a": 0.75, "</s>": 0.25}, depth=2, alt="A test.")
    assert {"STOP  0.250", "STOP  0.188"} <= {text.get_text() for text in axes(tree).texts}


def test_views_of_a_model_show_its_numbers(small):
    model = lm.LogLinearLM(epochs=3).fit(small)
    valid, train = axes(show.history(model, "Log-linear", alt="A test.")).lines
    assert list(valid.get_ydata()) == [row.valid for row in model.history]
    assert list(train.get_ydata()) == [row.train for row in model.history]

    bars = axes(show.next_words(model, ["the"], "Log-linear", count=3)).patches
    assert [bar.get_width() for bar in bars] == sorted(model.next_word_probs(["the"]))[:-4:-1]

    shaded = show.surprise({"m": model}, ["the", "<script>"])
    assert shaded.words == ["the", "[<script>]", "</s>"]
    assert shaded.nats["m"] == list(-model.log_probs([["the", "<unk>"]]))
    assert "<script>" not in shaded._repr_html_()


def test_the_leaderboard_states_the_unknown_share():
    corpus = lm.Corpus.from_sentences([["a"]], [["a", "a", "a", "z"]])
    board = show.scores([score("m", lm.NGramLM().fit(corpus), corpus)], corpus)
    assert "25.0% of validation" in board.caption
    assert "Test" not in board.columns


def test_a_ranking_labels_no_small_probability_as_zero():
    drawn = show.ranking({"a": 0.5, "b": 4e-4, "c": 0}, xlabel="q", format="{:.1%}", alt="A test.")
    assert [text.get_text() for text in axes(drawn).texts] == ["50.0%", "0.04%", "0.0%"]
