import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmcourse as lm
from lmcourse.models.modelfile import FORMAT, digest
from tests.models.modules import Attention

# Files that users could have. They and their scores must never be made again.
FORMAT_1 = Path(__file__).parent / "format1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text("utf-8"))
TEMPLATES = [lambda x: len(x[-1])]
FORMAT_2 = Path(__file__).parent / "format2"
EXPECTED_2 = json.loads((FORMAT_2 / "expected.json").read_text("utf-8"))
EXPECTED_ACROSS = json.loads((FORMAT_2 / "expected-across.json").read_text("utf-8"))
FORMAT_3 = Path(__file__).parent / "format3"
EXPECTED_3 = json.loads((FORMAT_3 / "expected.json").read_text("utf-8"))
TEMPLATES_2 = [
    lm.Template(lambda x: x[-1][-2:], lambda y: y[-1], spelled=True),
    lambda x, y: x[-1][0] == y[0],
]


@pytest.fixture
def saved(toy, tmp_path):
    path = tmp_path / "model.npz"
    lm.NGramLM().fit(toy).save(path)
    return path


def test_truncated_or_foreign_files_are_named(saved):
    whole = saved.read_bytes()
    for data in (b"", b"hello", whole[:40], whole[: len(whole) // 2], whole[:-5]):
        saved.write_bytes(data)
        with pytest.raises(lm.CourseError, match="damaged"):
            lm.load_model(saved)
    with pytest.raises(lm.CourseError, match="Cannot read"):
        lm.load_model(saved.with_name("absent"))


def test_a_newer_format_is_named(saved):
    np.savez(saved, header=np.frombuffer(json.dumps({"format": FORMAT + 1}).encode(), np.uint8))
    with pytest.raises(lm.CourseError, match="Upgrade"):
        lm.load_model(saved)


def test_pickled_arrays_are_refused(saved):
    with np.load(saved) as file:
        arrays = dict(file)
    np.savez(saved, **arrays, extra=np.array([{}], dtype=object))
    with pytest.raises(lm.CourseError, match="not a saved model"):
        lm.load_model(saved)


def test_a_failed_save_leaves_the_old_file_and_no_other(saved, toy, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(lm.CourseError, match="No space"):
        lm.NGramLM(order=1).fit(toy).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_users_templates_must_be_given_again(toy, tmp_path):
    templates = [lambda x: x[-1][0], lm.LECTURE_TEMPLATES[0], lambda x: len(x[-2])]
    model = lm.LogLinearLM(templates=templates).fit(toy)
    model.save(tmp_path / "m")
    with pytest.raises(lm.CourseError, match="templates="):
        lm.load_model(tmp_path / "m")
    with pytest.raises(lm.CourseError, match="same function"):
        lm.load_model(tmp_path / "m", templates=[lambda x: x[-2:], templates[2]])
    loaded = lm.load_model(tmp_path / "m", templates=templates)
    np.testing.assert_array_equal(loaded.log_probs(toy.train), model.log_probs(toy.train))


def test_a_mixtures_lambdas_find_their_own_models(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    templates = [lambda x: x[-1], lambda x: x[-2]]
    mixture = lm.Mixture([lm.LogLinearLM(templates=[t]).fit(toy) for t in templates]).fit(toy)
    mixture.save("~/m")
    loaded = lm.load_model("~/m", templates=templates[::-1])
    np.testing.assert_array_equal(loaded.log_probs(toy.train), mixture.log_probs(toy.train))


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_format_1_file_opens_whole(name):
    model, then = lm.load_model(FORMAT_1 / name, templates=TEMPLATES), EXPECTED["models"][name]
    np.testing.assert_allclose(model.log_probs(EXPECTED["text"]), then["log_probs"], atol=1e-4)
    assert (type(model).__name__, model.tokenization) == (then["class"], then["tokenization"])
    assert (len(model.history), model.notes) == (then["epochs"], then["notes"])
    assert {key: getattr(model, key) for key in then["settings"]} == then["settings"]


@pytest.mark.parametrize("name", EXPECTED_2["log_probs"])
def test_a_format_2_file_opens_whole(name):
    model = lm.load_model(FORMAT_2 / name, templates=TEMPLATES_2, build=Attention)
    found = model.log_probs(EXPECTED_2["text"])
    np.testing.assert_allclose(found, EXPECTED_2["log_probs"][name], atol=1e-4)


@pytest.mark.parametrize("name", EXPECTED_ACROSS["models"])
def test_a_format_2_file_reads_across_sentences_if_it_did(name):
    model, then = lm.load_model(FORMAT_2 / name, build=Attention), EXPECTED_ACROSS["models"][name]
    found = model.log_probs(EXPECTED_ACROSS["text"])
    np.testing.assert_allclose(found, then["log_probs"], atol=1e-4)
    assert type(model).__name__ == then["class"]
    assert model.across_sentences == then["across_sentences"]


@pytest.mark.parametrize("name", EXPECTED_3["log_probs"])
def test_a_format_3_file_opens_whole(name):
    found = lm.load_model(FORMAT_3 / name, base=FORMAT_3 / "base").log_probs(EXPECTED_3["text"])
    np.testing.assert_allclose(found, EXPECTED_3["log_probs"][name], atol=1e-4)


def test_a_network_keeps_its_precision_and_an_older_file_has_32_bits_and_no_gates(toy, saved):
    for flag in (False, True):
        lm.TransformerLM(embedding_size=4, epochs=1, low_precision=flag).fit(toy).save(saved)
        assert (lm.load_model(saved).low_precision, lm.load_model(saved).gated) == (flag, True)
    older = lm.load_model(FORMAT_2 / "transformer.npz")
    assert (older.low_precision, older.gated) == (False, False)


def test_a_cache_on_a_users_network_asks_for_its_build():
    with pytest.raises(lm.CourseError, match="build=build"):
        lm.load_model(FORMAT_2 / "across.npz")


@cache
def parts_of(name):
    with np.load(FORMAT_1 / name) as file:
        return dict(file)


def with_header(arrays, change, path):
    header = json.loads(arrays["header"].tobytes())
    change(header)
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


@pytest.mark.parametrize("name", EXPECTED["models"])
@pytest.mark.parametrize("change", [lambda v: v.append("zzz"), list.pop], ids=["more", "fewer"])
def test_a_format_1_vocabulary_of_another_size_is_refused(name, change, tmp_path):
    path = with_header(parts_of(name), lambda header: change(header["vocab"]), tmp_path / "m.npz")
    with pytest.raises(lm.CourseError, match="damaged"):
        lm.load_model(path, templates=TEMPLATES)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lm.NGramLM(1),
        lm.LogLinearLM,
        lambda: lm.RNNLM(epochs=1),
        lambda: lm.TransformerLM(embedding_size=4, hidden_size=4, layers=1, epochs=1),
        lambda: lm.CacheLM(lm.EmbeddingLM(epochs=1).fit(lm.load_corpus("toy"))),
    ],
)
def test_any_change_to_what_a_score_depends_on_is_refused(toy, saved, make):
    make().fit(toy).save(saved)
    with np.load(saved) as file:
        arrays = dict(file)
    for change in (
        lambda header: header["vocab"].append("zzz"),
        lambda header: header["vocab"].insert(2, header["vocab"].pop()),
        lambda header: header["model"]["settings"].popitem(),
        lambda header: header.pop("digest"),
    ):
        with pytest.raises(lm.CourseError, match="damaged"):
            lm.load_model(with_header(arrays, change, saved))
    for name in [name for name, a in arrays.items() if a.dtype.kind == "f" and a.size]:
        np.savez(saved, **arrays | {name: arrays[name] * 1.001})
        with pytest.raises(lm.CourseError, match="damaged"):
            lm.load_model(saved)
    assert lm.load_model(with_header(arrays, lambda _: None, saved)).vocab == toy.vocab


@pytest.mark.parametrize(
    ("name", "settings", "parts"),
    [
        ("transformer.npz", {"heads": 4}, {}),
        ("transformer.npz", {"layers": 1}, {}),
        ("transformer.npz", {"layers": 10**12}, {}),
        ("transformer.npz", {"window": 10**12}, {}),
        ("transformer.npz", {"hidden_size": 7}, {}),
        ("transformer.npz", {"across_sentences": "no"}, {}),
        ("transformer.npz", {}, {"blocks.0.bias": np.full((2, 6), -np.inf)}),
        ("cache.npz", {"window": 0}, {}),
        ("cache.npz", {"model": {"class": "CacheLM"}}, {}),
        ("cache.npz", {}, {"tuned": np.ones(3)}),
        ("cache.npz", {}, {"tuned": np.full(4, np.nan)}),
    ],
)
def test_parts_that_do_not_fit_are_refused_under_a_right_digest(tmp_path, name, settings, parts):
    def rewritten(settings, parts):
        with np.load(FORMAT_2 / name) as file:
            arrays = dict(file) | parts

        def change(header):
            header["model"]["settings"] |= settings
            header["digest"] = digest(header, {k: a for k, a in arrays.items() if k != "header"})

        return with_header(arrays, change, tmp_path / name)

    lm.load_model(rewritten({}, {}))
    with pytest.raises(lm.CourseError, match="damaged"):
        lm.load_model(rewritten(settings, parts))


def loads_or_is_refused(path):
    try:
        model = lm.load_model(path, templates=TEMPLATES)
    except lm.CourseError:
        return True
    return len(model.log_probs([["the", "a"]])) == 3 and model.next_word_probs([]).sum() > 0.999


NAMES = st.sampled_from(sorted(EXPECTED["models"]))
ODD = st.sampled_from([None, -1, 0, 2, 10**12, 0.5, float("nan"), True, "", "cuda", [], {}, [[]]])


@settings(max_examples=200)
@given(NAMES, st.floats(0, 1), st.integers(0, 10**6), st.binary(max_size=9))
def test_any_bytes_give_a_model_or_a_course_error(tmp_path_factory, name, where, cut, filling):
    whole, path = (FORMAT_1 / name).read_bytes(), tmp_path_factory.getbasetemp() / "any.npz"
    at = int(where * len(whole))
    path.write_bytes(whole[:at] + filling + whole[at + cut :])
    assert loads_or_is_refused(path)


@pytest.mark.slow
@settings(max_examples=600)
@given(NAMES, st.data())
def test_a_sound_zip_with_one_wrong_part_does_too(tmp_path_factory, name, data):
    arrays, path = dict(parts_of(name)), tmp_path_factory.getbasetemp() / "any.npz"
    if data.draw(st.booleans()):
        node = header = json.loads(arrays["header"].tobytes())
        while True:
            key = data.draw(st.sampled_from(list(node) if type(node) is dict else range(len(node))))
            if not (node[key] and isinstance(node[key], dict | list)):
                break
            node = node[key]
        node[key] = data.draw(ODD)
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    else:
        a = arrays[key := data.draw(st.sampled_from(sorted(arrays)))]
        wrong = [a[:0], a[1:], a[::-1], a[None], a.astype(int) * 1000, -a, a + 0.5, a.astype(str)]
        arrays[key] = wrong[data.draw(st.integers(0, len(wrong) - 1))]
    np.savez(path, **arrays)
    assert loads_or_is_refused(path)


@pytest.mark.parametrize(
    ("make", "setting", "other", "impossible"),
    [
        (lambda: lm.NGramLM(3), "order", 2, 0),
        (lambda: lm.LogLinearLM(), "context", 3, 0),
        (lambda: lm.RNNLM(epochs=1), "cell", "gru", "foo"),
        (lambda: lm.TransformerLM(embedding_size=8, epochs=1), "window", 2, 0),
        (lambda: lm.RNNLM(hidden_size=8, epochs=1), "across_sentences", True, "no"),
    ],
)
def test_a_changed_setting_waits_for_the_next_fit_and_is_checked_then(
    toy, tmp_path, make, setting, other, impossible
):
    model = make().fit(toy)
    for _ in range(2):  # The second time, with a model that was loaded.
        before = getattr(model.chosen, setting), model.log_probs(toy.train).tolist()
        setattr(model, setting, other)
        model.save(tmp_path / "model.npz")
        model = lm.load_model(tmp_path / "model.npz")
        assert (getattr(model.chosen, setting), model.log_probs(toy.train).tolist()) == before
    setattr(model, setting, impossible)
    with pytest.raises(lm.CourseError, match=setting):
        model.fit(toy)
