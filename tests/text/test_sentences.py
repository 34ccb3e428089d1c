"""Sentences and tokens in a student's own text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmcourse as lm
from lmcourse.text import sentences


def split(text, language="en"):
    return list(sentences.split(sentences.plain(text), language))


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["Lee et al. drew Fig. 4 on p. 12.", "It is wrong."]),
        ("en", ["See https://a.example.Org/x.html or write to s001@example.org.", "Then wait."]),
        ("en", ['"Why?" she asked.', 'He said, "Go."', "She went."]),
        ("en", ['"I came.', "I looked about.", 'I left."', "Nobody spoke."]),
        ("de", ["Wir kommen z. B. am 7. Juni bzw. etwas später.", "Das reicht."]),
        ("fr", ["Il a dit : « Je pars. »", "Elle est restée."]),
        ("es", ["¿Vino el Sr. Gato?", "No vino."]),
        ("ru", ["Это было в 1990 г. весной.", "Потом настало лето."]),
        ("hi", ["बिल्ली सो रही है।", "कुत्ता दौड़ रहा है।"]),
    ],
)
def test_sentences_end_by_the_rules_of_their_language(language, expected):
    assert split(" ".join(expected), language) == expected


@pytest.mark.parametrize(
    "token",
    ["https://example.org/a_b.html?c=1", "www.example.org", "s001@example.org", "3.11.7", "v2.0"],
)
def test_an_address_or_a_version_is_one_token(file, token):
    found = lm.read_sentences(file(f"Try {token}. Or ({token}), again."))
    assert found == [["try", token, "."], ["or", "(", token, ")", ",", "again", "."]]


def test_the_marks_of_italics_go_and_a_name_with_one_stays(file):
    found = lm.read_sentences(file("It was _very, very_ odd, _said_ my_function."))
    assert found == ["it was very , very odd , said my_function .".split()]


def test_text_in_lower_case_is_still_cut_into_sentences(file):
    found = lm.read_sentences(file("the cat sat. it slept all day. then it left."), format="prose")
    assert list(map(len, found)) == [4, 5, 4]


def test_a_long_paragraph_is_cut_as_a_short_one_is():
    short = ['Dr. Fox said, "Wait."', "It cost 3.5 in all.", "Why?"]
    assert split(" ".join(short * 2000)) == short * 2000


@pytest.mark.parametrize("language", ["DE", "deu", "ger", "de_CH"])
def test_any_code_for_a_language_gives_its_rules(file, language):
    found = lm.read_sentences(file("Es ist der 3. Mai. Wir bleiben hier."), language=language)
    assert (len(found), "rules for language='de'." in " ".join(found.notes)) == (2, True)


@pytest.mark.parametrize("language", ["German", "xx", "jp", "und", "", "x-de", 3])
def test_what_is_no_language_is_refused(file, language):
    with pytest.raises(lm.CourseError, match="language must be a code"):
        lm.read_sentences(file("Es regnet."), language=language)


@pytest.mark.parametrize("level", ["word", "char"])
@pytest.mark.parametrize("language", ["tr", "tur", "az"])
def test_turkish_has_two_letters_i(file, language, level):
    def read(text):
        return lm.read_sentences(file(text), language=language, level=level)

    assert read("Işık İzmir'de. ILIK I\u0307KI\u0307.") == read("ışık izmir'de. ılık iki.")
    assert read("Işık.") != read("İşik.")
    assert lm.read_sentences(file("It Is")) == [["it", "is"]]


@pytest.mark.parametrize("format", ["prose", "lines", "tokenized"])
@pytest.mark.parametrize("level", ["word", "char"])
def test_direction_marks_and_the_end_of_text_marker_are_no_tokens(file, format, level):
    clean = "שלום לך\n\nبيت كبير\n\nThe end"
    marked = "\u202bשלום\u200f \u2067לך\u2069\u202c<|endoftext|>"
    marked += "\u061cبيت \u200e كبير\n<|endoftext|>\nThe end"
    options = {"format": format, "level": level}
    assert lm.read_sentences(file(marked), **options) == lm.read_sentences(file(clean), **options)


def test_marks_that_json_spells_out_go_too(file):
    path = file('{"text": "One\\u200f more<|endoftext|>Two"}', "a.jsonl")
    assert lm.read_sentences(path) == [["one", "more"], ["two"]]


PIECES = [*" \n.?\"'«»_\u0301é。", "Mr.", "U.S.", "3.5", "</s>", "the", "A", "www.a.", "a@b.c"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


@settings(max_examples=500)
@given(TEXTS, st.sampled_from(["en", "de", "fr", "zh", "ar", "xx"]))
def test_any_text_is_cut_with_nothing_lost_and_no_marker_made(text, language):
    kept, found = "".join(sentences.plain(text).split()), split(text, language)
    assert "".join("".join(found).split()) == kept
    tokens = [token for sentence in sentences.words(found) for token in sentence]
    assert "".join(tokens).casefold() == kept.lower().casefold()
    assert not {"", "<s>", "</s>", "<unk>"} & set(tokens)
