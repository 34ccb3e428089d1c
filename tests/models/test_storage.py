import json
import os

import numpy as np
import pytest

import lmcourse as lm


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
    np.savez(saved, header=np.frombuffer(json.dumps({"format": 2}).encode(), np.uint8))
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
