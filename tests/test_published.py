"""The comparison with published figures: tiny runs, and that what is shown is what was recorded."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import lmcourse as lm
from benchmarks import nanogpt, published, shakespeare
from lmcourse import course
from lmcourse.course.results import PUBLISHED, read_results

VERSE = "The cat sat.\n\nThe dog sat on the cat.\n" * 30
TINY = {"embedding_size": 8, "hidden_size": 8, "epochs": 1, "across_sentences": True}


def run(text, path, out, *flags):
    published.main([text, str(path), "--threads", "1", "--out", str(out), *flags])
    return read_results(out) if out.exists() else None


def test_the_peer_has_nanogpts_size_and_schedule():
    assert sum(p.numel() for p in nanogpt.Network(65).parameters()) == 804_096
    found = [nanogpt.rate(step, 2000) for step in (0, 100, 1050, 2000)]
    assert found == pytest.approx([1e-3 / 101, 1e-3, 5.5e-4, 1e-4])


@pytest.mark.parametrize("stride", [64, 8])
def test_the_peer_scores_each_character_once_from_those_before_it(stride):
    network, ids = nanogpt.Network(5), torch.randint(5, [150])
    found = nanogpt.losses(network, ids, stride)
    assert len(found) == 149
    for i in (1, 64, 65, 100, 149):
        start = max(0, math.ceil((i - 64) / stride)) * stride
        alone = network(ids[None, start : i + 1])[0, -1]
        assert found[i - 1].item() == pytest.approx(alone.item(), abs=1e-5)


@pytest.mark.parametrize("text", ["ab\n\nba\n", "\nab\nb"])
def test_our_side_is_charged_for_the_same_characters(text):
    corpus = lm.Corpus.from_sentences(shakespeare.lines("aaab\nab"))
    model = lm.NGramLM(order=1).fit(corpus)
    probs = model.next_word_probs([])
    expected = [probs[corpus.vocab["</s>" if c == "\n" else c]] for c in text[1:]]
    np.testing.assert_allclose(shakespeare.our_losses(model, text), -np.log(expected))


def test_settings_are_chosen_without_the_test_text():
    assert "".join(shakespeare.split(VERSE, test=False)) == shakespeare.split(VERSE, test=True)[0]
    with pytest.raises(lm.CourseError, match="lacks 'Z'"):
        shakespeare.split(f"{VERSE}Z", test=True)


@pytest.mark.slow
def test_each_run_writes_its_own_part_and_only_with_test_scores(tmp_path, monkeypatch, capsys):
    lstm = {"LSTM": lambda: lm.RNNLM(**TINY)}
    transformer = {"Transformer": lambda: lm.TransformerLM(**TINY)}
    monkeypatch.setattr(published, "ON_PTB", published.ON_PTB | lstm | transformer)
    monkeypatch.setattr(nanogpt, "STEPS", 3)
    monkeypatch.setattr(shakespeare, "RECIPES", lstm)
    for part, text in [("train", " a <unk> b \n b a \n"), ("valid", " a b \n"), ("test", " b \n")]:
        (tmp_path / f"ptb.{part}.txt").write_text(text * 5)
    (verse := tmp_path / "verse.txt").write_text(VERSE)
    out = tmp_path / "out.json"
    assert run("ptb", tmp_path, out, "--validation-only") is None
    run("ptb", tmp_path, out)
    run("shakespeare", verse, out)
    theirs, _, ours, counted, network, cached, _, other, mixed = run("ptb", tmp_path, out)
    corpus = lm.Corpus.from_sentences([["a", "<unk>", "b"], ["b", "a"]] * 5, [["a", "b"]] * 5)
    expected = lm.perplexity(lm.NGramLM(order=5).fit(corpus), [["b"]])
    assert counted.test == pytest.approx([expected], rel=1e-5)
    assert (ours.dataset.name, counted.dataset.name) == ("Shakespeare", "Penn Treebank")
    assert cached.seconds > network.seconds
    assert mixed.seconds > counted.seconds + cached.seconds + other.seconds
    [ratio] = re.findall(r"LSTM trained (\S+) times as fast", capsys.readouterr().out)
    assert float(ratio) == pytest.approx(theirs.seconds / ours.seconds, rel=1e-4)
    with pytest.raises(lm.CourseError, match="Cannot read"):
        run("ptb", tmp_path / "none", out)


@pytest.mark.slow
def test_names_are_scored_in_nats(tmp_path, monkeypatch):
    for family in ("RNNLM", "BengioLM", "TransformerLM"):
        make = getattr(lm, family)
        monkeypatch.setattr(lm, family, lambda make=make, **given: make(**given, epochs=1))
    names = (f"{a}{b}{c}\n" for a in "bdklmn" for b in "aeiou" for c in "lnrst")
    (path := tmp_path / "names.txt").write_text("".join(names))
    corpus = lm.load_corpus(path, level="char")
    rows = {row.model: row for row in published.names(path, test=True)}
    expected = -lm.NGramLM(order=5).fit(corpus).log_probs(corpus.test).mean()
    assert rows["Kneser-Ney 5-gram"].test == pytest.approx([expected])
    parts = rows["LSTM"].seconds + rows["Log-linear"].seconds
    assert rows["LSTM mixed with log-linear"].seconds > parts


def test_the_table_of_one_text_has_its_matches():
    ours = [match for match in course.recorded_matches() if match.text == "Names"]
    shown = [(row[3], row[4]) for row in course.published_table("Names").rows]
    assert shown == [(match.ours, f"{match.test:.2f}") for match in ours] != []


def test_the_docs_have_each_published_figure_and_ours_with_its_time():
    page = (Path(__file__).parents[1] / "docs/performance.md").read_text("utf-8")
    section = page.partition("## Published results")[2].partition("\n## ")[0]
    rows = [{cell.strip() for cell in line.split("|")} for line in section.splitlines()]
    for ours in read_results(PUBLISHED):
        figures = {f"{ours.test[0]:.{digits}f}" for digits in (1, 2, 3)}
        times = {f"{ours.seconds:.{digits}f}" for digits in (0, 1)}
        if "long contexts" not in ours.model:  # The prose has that one.
            assert any(row & figures and row & times for row in rows), ours.model
    for match in course.recorded_matches():
        assert str(match.published) in section
