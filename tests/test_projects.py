"""The code on the page of term projects runs as it is written."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import lmcourse as lm

PAGE = (Path(__file__).parents[1] / "docs/projects.md").read_text("utf-8")


def test_each_project_has_its_four_parts():
    projects = PAGE.split("\n## ")[1:]
    assert len(projects) == 5
    for part in ("**Question.**", "**Baseline.**", "**Evidence.**", "```python"):
        assert all(part in project for project in projects)


@pytest.mark.slow
def test_the_code_runs_in_order(monkeypatch, capsys):
    def a_part(*arguments, load=lm.load_corpus, **options):
        corpus = load(*arguments, **options)
        return replace(corpus.subset(every=20), valid=corpus.valid[::20])

    monkeypatch.setattr(lm, "load_corpus", a_part)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), {})
    said = capsys.readouterr().out
    assert "Convolutions" in said
    assert not re.search(r"\b(nan|inf)\b", said)
