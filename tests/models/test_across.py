"""Reading across sentences: one running text, with no look ahead, and a mark on the leaderboard."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lmcourse as lm
from lmcourse import course
from lmcourse.evaluate import cross_entropy
from lmcourse.models import base
from lmcourse.models.events import Events
from lmcourse.models.neural import batching, cache, training, transformer
from tests.models.modules import Gru, scrambled

TINY = {"embedding_size": 8, "hidden_size": 8}
NETWORKS = {
    "lstm": lambda **more: lm.RNNLM(**TINY | {"epochs": 1} | more),
    "transformer": lambda **more: lm.TransformerLM(window=8, **TINY | {"epochs": 1} | more),
    "own": lambda **more: lm.TorchLM(Gru, window=8, **{"epochs": 1} | more),
}
TEXT = [s.split() for s in ("the cat chased the cat", "", "yak dog", "the mouse chased a dog")]
each_network = pytest.mark.parametrize("make", NETWORKS.values(), ids=NETWORKS)


@pytest.fixture(scope="module")
def corpus(toy):
    return lm.Corpus(toy.train, TEXT, [], toy.vocab)


def test_an_lstm_reads_one_run_with_a_start_symbol_before_each_sentence(toy):
    model = scrambled(NETWORKS["lstm"](across_sentences=True).fit(toy))
    ids = np.concatenate([[7, *toy.vocab.ids(words)] for words in TEXT * 20])
    with torch.no_grad():
        q, _ = model.network(torch.tensor(ids)[None])
        expected = -q.cross_entropy(torch.tensor(Events.of(TEXT * 20, toy.vocab).targets))
    np.testing.assert_allclose(model.log_probs(TEXT * 20), expected, atol=1e-4)


@each_network
@pytest.mark.parametrize("across", [False, True])
def test_the_scoring_batch_size_does_not_matter(toy, make, across):
    model = scrambled(make(across_sentences=across).fit(toy))
    events, usual = Events.of(TEXT * 3, toy.vocab), model.log_probs(TEXT * 3)
    for size in (1, 7, 10_000):
        found = training.log_probs(model._module, model.batches, events, size)
        np.testing.assert_allclose(found, usual, atol=1e-4)


def numbered(lengths):
    """Events whose words are all different, so that an input tells which event it is for."""
    count = sum(lengths) + len(lengths)
    return Events(np.arange(count), np.array(lengths) + 1, count)


LENGTHS = st.lists(st.integers(0, 30), min_size=1, max_size=30)


@given(LENGTHS, st.integers(1, 200), st.integers(1, 40), st.integers(0, 9))
def test_training_reads_each_event_once_straight_after_the_one_before(lengths, size, cut, seed):
    events, indices, inputs, before, last = numbered(lengths), [], [], [], None
    for batch in batching.of_running_text(events, size, np.random.default_rng(seed), cut):
        assert len(batch.places) <= size
        real = batch.targets != batching.PADDING
        assert (batch.targets[real] == batch.places).all()
        first = last if batch.continues else np.full((len(batch.inputs), 1), -1)
        indices += batch.places.tolist()
        inputs += batch.inputs.ravel()[real].tolist()
        before += np.hstack([first, batch.inputs[:, :-1]]).ravel()[real].tolist()
        last = batch.inputs[:, -1:]
    indices, inputs, before, previous = *map(np.array, (indices, inputs, before)), events.back(1)
    assert sorted(indices) == list(range(len(events)))
    assert (inputs == previous[indices]).all()
    assert np.where(
        before < 0, events.positions[indices] == 0, before == previous[indices - 1]
    ).all()
    assert (before < 0).sum() <= max(size // min(cut, 16), 1)


@given(LENGTHS, st.integers(2, 20), st.none() | st.integers(0, 9))
def test_a_users_module_gets_each_event_once_after_the_inputs_before_it(lengths, window, seed):
    events = numbered(lengths)
    previous, found = events.back(1), []
    rng = None if seed is None else np.random.default_rng(seed)
    for ids, targets, places, _ in batching.of_windows(events, 50, rng, window, across=True):
        assert ids.shape[1] <= window
        scored = np.argwhere(targets.reshape(ids.shape) != batching.PADDING)
        for (row, t), event in zip(scored, places, strict=True):
            found.append(event)
            expected = [events.start_id, *previous[event - t + 1 : event + 1]]
            assert ids[row, : t + 1].tolist() == expected
            assert t >= min(event, 1 if rng else window // 2)
    assert sorted(found) == list(range(len(events)))


@pytest.mark.slow
@each_network
def test_it_learns_what_only_the_sentence_before_can_tell(make):
    cycle = [["a"], ["b"], ["c"]]
    corpus = lm.Corpus.from_sentences(cycle * 60, cycle * 10)
    model = make(across_sentences=True, epochs=20, batch_size=120, learning_rate=0.05).fit(corpus)
    found = lm.perplexity(model, corpus.valid)
    assert found < 1.2  # Within sentences, no model can beat the root of 3.
    assert found == pytest.approx(min(row.valid for row in model.history))
    assert [model.sample(earlier=cycle + cycle[:n], temperature=0) for n in range(3)] == cycle


SAMPLERS = {
    "lstm": lambda toy: NETWORKS["lstm"](across_sentences=True),
    "transformer": lambda toy: NETWORKS["transformer"](across_sentences=True),
    "transformer within": lambda toy: NETWORKS["transformer"](),
    "cache": lambda toy: lm.CacheLM(SAMPLERS["transformer"](toy).fit(toy), window=8),
    "mixture": lambda toy: lm.Mixture([SAMPLERS["cache"](toy).fit(toy), lm.NGramLM().fit(toy)]),
}


@pytest.mark.parametrize("make", SAMPLERS.values(), ids=SAMPLERS)
def test_each_sampled_word_is_read_once_and_looks_back_one_window(toy, monkeypatch, make):
    model, read, reach = make(toy).fit(toy), [], []

    def watch(owner, name, note):
        usual = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: note(*a) or usual(*a, **k))

    for family in (lm.RNNLM, lm.TransformerLM):
        watch(family.Network, "forward", lambda _, ids, state: read.append(ids.numel()))
    watch(transformer, "attention", lambda Q, K, V, B: reach.append(K.shape[2]))
    watch(cache, "_attend", lambda cosines, _: reach.append(len(cosines)))
    monkeypatch.setattr(base, "at_temperature", lambda *_: np.eye(7)[2])  # Never STOP.
    counts = []
    for length in (20, 60):
        assert len(model.sample(max_length=length, earlier=TEXT)) == length
        counts.append(sum(read))
        read.clear()
    assert counts[1] - counts[0] == 40
    assert max(reach[-30:], default=0) <= 8


@pytest.mark.parametrize("family", ["lstm", "transformer"])
def test_the_scores_check_reads_the_text_only_once_more(toy, family):
    model, read = NETWORKS[family](across_sentences=True).fit(toy), []
    model.network.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].numel()))
    lm.perplexity(model, TEXT * 20)
    assert sum(read) == 2 * len(Events.of(TEXT * 20, toy.vocab))


def test_earlier_must_be_a_list_of_sentences(toy):
    model = NETWORKS["lstm"](across_sentences=True).fit(toy)
    for wrong in ("the cat", ["the", "cat"], [["the", "</s>"]]):
        with pytest.raises(lm.CourseError):
            model.sample(earlier=wrong)
        with pytest.raises(lm.CourseError):
            model.next_word_probs([], earlier=wrong)
    listed = model.next_word_probs([], earlier=TEXT)
    np.testing.assert_array_equal(model.next_word_probs([], earlier=iter(TEXT)), listed)


@each_network
def test_across_sentences_must_be_true_or_false(make):
    with pytest.raises(lm.CourseError, match=r"^across_sentences must be True or False"):
        make(across_sentences="False")


def test_cell_decay_shrinks_the_cell(toy):
    models = (NETWORKS["lstm"](cell_decay=share, weight_decay=9).fit(toy) for share in (0, 9))
    free, decayed = (model.network.cell.weight_hh_l0.norm() for model in models)
    assert decayed < 0.9 * free


def is_marked(model, corpus):
    board = course.leaderboard(corpus, {"A": model})
    marked = {"A": False, "A †": True}[board.rows[0][0]]
    assert ("† Reads across sentences" in board.caption) == marked
    return marked


@each_network
@pytest.mark.parametrize("across", [False, True])
def test_a_row_is_marked_if_any_part_of_its_model_reads_across(corpus, tmp_path, make, across):
    model = make(across_sentences=across).fit(corpus)
    mixture = lm.Mixture([lm.NGramLM().fit(corpus), model]).fit(corpus)
    mixture.save(tmp_path / "m")
    for each in (model, mixture, lm.load_model(tmp_path / "m", build=Gru)):
        assert is_marked(each, corpus) == across
    assert is_marked(lm.CacheLM(model).fit(corpus), corpus)


@each_network
@pytest.mark.parametrize("across", [False, True])
def test_a_change_to_across_sentences_waits_for_the_next_fit(corpus, make, across):
    model = scrambled(make(across_sentences=across).fit(corpus))
    before, model.across_sentences = model.log_probs(TEXT), not across
    np.testing.assert_allclose(lm.LanguageModel.log_probs(model, TEXT), before, atol=1e-4)
    assert is_marked(model, corpus) == is_marked(lm.Mixture([model]).fit(corpus), corpus) == across
    assert is_marked(model.fit(corpus), corpus) != across


def counted(vocab, sentences):
    """The add-one unigram of some sentences."""
    counts = 1 + np.bincount(Events.of(sentences, vocab).targets, minlength=len(vocab))
    return counts / counts.sum()


def yours(corpus, shown, **options):
    """Its fast path scores sentence n by the counts of `shown(text, n)`."""

    def next_word_probs(context, earlier=()):
        return counted(corpus.vocab, earlier)

    def log_probs(text):
        ids = (corpus.vocab.ids([*words, "</s>"]) for words in text)
        probs = (counted(corpus.vocab, shown(text, n))[y] for n, y in enumerate(ids))
        return np.log(np.concatenate(list(probs)))

    return course.YourModel(corpus, next_word_probs, log_probs=shown and log_probs, **options)


def test_your_model_may_read_the_earlier_sentences(corpus):
    slow, fast = (
        yours(corpus, shown, across_sentences=True) for shown in (None, lambda text, n: text[:n])
    )
    by_hand = -np.log([1 / 7, 1 / 7, 2 / 9, 2 / 9]).mean()
    for model in (slow, fast):
        assert cross_entropy(model, [["yak"], ["gnu"]]) == pytest.approx(by_hand)
        assert is_marked(model, corpus)
        assert model.sample(earlier=[["dog"] * 3], temperature=0, max_length=1) == ["dog"]


@pytest.mark.parametrize(
    ("shown", "across", "message"),
    [
        (
            lambda text, n: text[:n] + text[n + 1 :],
            True,
            "looks ahead: without the later sentences",
        ),
        (lambda text, n: text[: n + 1], True, "looks ahead: that score changes with the words"),
        (lambda text, n: text[max(n - 2, 0) : n], True, "Both must give the same"),
        (lambda text, n: text[:n], False, "must set across_sentences = True"),
    ],
    ids=["later sentences", "its own sentence", "forgets", "unmarked"],
)
def test_your_model_is_refused_if_its_fast_path_reads_other_text(corpus, shown, across, message):
    model = yours(corpus, shown, across_sentences=across)
    with pytest.raises(lm.CourseError, match=message):
        lm.perplexity(model, TEXT)
    with pytest.raises(lm.CourseError, match=message):
        lm.Mixture([model]).fit(corpus)


def test_a_module_that_looks_into_the_next_sentence_is_refused(corpus):
    class Peeks(Gru):
        """It is honest on any one sentence."""

        def forward(self, ids):
            starts = (ids == ids[:, :1]).roll(-1, 1) & (torch.arange(ids.shape[1]) < len(ids.T) - 1)
            scores = super().forward(ids)
            return scores + 5.0 * starts[..., None] * (torch.arange(scores.shape[-1]) == 0)

    model = lm.TorchLM(Peeks, across_sentences=True, epochs=1).fit(corpus)
    with pytest.raises(lm.CourseError, match="looks ahead"):
        lm.perplexity(model, TEXT)
