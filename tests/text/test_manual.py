"""What docs/own-text.md shows and says is so."""

import json
import re
from pathlib import Path

import pytest

import lmcourse as lm
from lmcourse.cli import main

PAGE = (Path(__file__).parents[2] / "docs/own-text.md").read_text("utf-8")


def test_the_german_example_prints_what_the_manual_shows(tmp_path, monkeypatch, capsys):
    section = PAGE.split("## An example in German")[1].split("\n## ")[0]
    code, shown = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out == shown
    assert f"there are {len(lm.read_sentences('cafe.csv', encoding='cp1252'))} sentences" in section
    [command] = re.findall(r"`lmcourse (.*?)`", section)
    assert main(command.split()) == 0
    assert "Read 12 sentences, 70 tokens" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "language", "count"),
    [
        ('"Go home!" Tom said.', "en", 2),
        ('"Go home!" he said.', "en", 1),
        ("Es ist der 3. Mai.", "de", 1),
    ],
)
def test_the_limits_of_splitting_are_as_stated(file, text, language, count):
    assert len(lm.read_sentences(file(text), language=language)) == count


def test_markup_and_its_escapes_stay_as_text(file):
    record = json.dumps({"text": "<b>Café</b> &amp; **tea**\\n"})
    [found] = lm.read_sentences(file(record, "a.jsonl"))
    assert "".join(found) == "<b>café</b>&amp;**tea**\\n"
