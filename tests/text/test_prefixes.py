"""Dates, names and numbers that open the lines are read as words only if the user says so."""

import pytest

import lmcourse as lm
from lmcourse.cli import main

SAID = ["are you there", "yes: at the gate", "Bring 2 cups", "see you at 9:30", "Fine", "so long"]
OPENINGS = [
    *(
        "3/1{n}/24, 9:0{n} AM - {who}: ",
        "\u200e[14.03.24, 09:0{n}:11] {who}: ",
        "[09:0{n}] <{who}> ",
    ),
    *("2024-03-14T09:00:0{n}+01:00 ", "March 1{n}, 2024 - ", "Mon 14 Mar 09:0{n} ", "[00:1{n}.00]"),
    *("{who} \u2014 3/14/24, 9:0{n} AM\n", "0:0{n}\n", "{who}: ", "<{who}> ", "{who} (00:0{n}): "),
    *("{n}. ", "{n}) ", "[{n}] ", "{n} ", "1:{n} ", "clip-00{n}|"),
]


def lines(opening, said=SAID):
    return "".join(f"{opening.format(n=n, who=f's00{n % 2}')}{s}\n" for n, s in enumerate(said))


@pytest.mark.parametrize(
    ("opening", "format"),
    [*((o, None) for o in OPENINGS), ("{n}\t", "lines"), ("{who}: ", "prose")],
)
def test_the_user_is_asked_and_either_answer_settles_it(file, opening, format):
    typed = lm.read_sentences(file(lines("")), format="lines")
    path = file(lines(opening))
    with pytest.raises(lm.CourseError, match=r"(?s)dates, names or numbers.*'drop'.*are you there"):
        lm.read_sentences(path, format=format)
    dropped = lm.read_sentences(path, format=format, prefixes="drop")
    assert (dropped, dropped.notes[0][:17]) == (typed, "Dropped the dates")
    kept = lm.read_sentences(path, format=format, prefixes="keep")
    assert "".join(map("".join, kept)) == "".join(lines(opening).lower().split()).replace(
        "\u200e", ""
    )


def test_a_message_may_run_over_several_lines(file):
    text = lines(OPENINGS[0], ["we need", "tea and\n2 cups\nfor it", "why", "no idea"])
    assert lm.read_sentences(file(text), prefixes="drop")[1] == "tea and 2 cups for it".split()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("chat.txt", "9:0{n} - s00{who}: We met.\nIt rained.\nWe ran.\nWe left.\n"),
        ("interview.txt", "Speaker {who}: We met.\nIt rained. We ran.\nWe left.\n\n"),
        (
            "call.vtt",
            "\n00:0{n}.000 --> 00:0{n}.900\ns00{who}: We met. It rained. We ran. We left.\n",
        ),
    ],
)
def test_long_messages_and_captions_are_asked_about(file, name, message):
    path = file("".join(message.format(n=n, who=n % 2) for n in range(4)), name)
    with pytest.raises(lm.CourseError, match="dates, names or numbers"):
        lm.read_sentences(path)
    assert (
        lm.read_sentences(path, prefixes="drop")
        == lm.read_sentences(file("We met. It rained. We ran. We left.")) * 4
    )


def test_drop_drops_though_nobody_asked_or_says_that_it_did_not(file):
    path = file("text\ns001: tea\ns002: milk\n", "a.csv")
    assert lm.read_sentences(path, prefixes="drop") == [["tea"], ["milk"]]
    assert lm.read_sentences(file("Tea."), prefixes="drop").notes[0].startswith("Found no dates")


@pytest.mark.parametrize(
    "text",
    [
        "3 eggs\n2 cups of milk\n1 lemon\n2 spoons of oil\n",
        "Noun: a thing\nVerb: a deed\nAdverb: a way\nClause: a part\n",
        "There are three things to do before we leave the house.\n1. Pack\n2. Lock up\n3. Go\n",
        "2024-03-01\n2024-03-02\n2024-03-03\n",
        "He said: go\nHe said: stay\nHe said: wait\n",
        "1 + 1 = 2\n2 + 2 = 4\n3 + 3 = 6\n",
        "<s> a b </s>\n<s> b a </s>\n<s> a a </s>\n<s> b b </s>\n",
    ],
)
def test_other_lines_are_read_as_they_are(file, text):
    assert lm.read_sentences(file(text)) == lm.read_sentences(file(text), prefixes="keep")


def test_the_command_names_its_own_flag(file, capsys):
    command = [
        "compare",
        str(file(lines("{n}. ", SAID + [s + "!" for s in SAID]))),
        "--models=ngram",
    ]
    assert main(command) == 2
    assert "Give --prefixes drop to leave those out" in capsys.readouterr().err
    assert main([*command, "--prefixes", "drop"]) == 0
    assert "The first sentence is 'are you there'." in capsys.readouterr().out
