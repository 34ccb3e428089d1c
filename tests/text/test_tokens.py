import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmcourse.text.tokens import characters, normalize, split_sentences, tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("We don\u2019t owe $1,000.50.", "we don't owe $ 1,000.50 ."),
        ("\u201cSelf-rule\u201d--now", '" self - rule " \u2014 now'),
        ("Mr. John F. Kennedy of the U.S.", "mr. john f. kennedy of the u.s."),
        ("cafe\u0301 at 9:30 in the 21st", "caf\u00e9 at 9:30 in the 21st"),
        ("wait . . . and\u00a0see\u2026", "wait ... and see ..."),
        ("a </s> b", "a < / s > b"),
        ("\u0939\u093f\u0928\u094d\u0926\u0940 x", "\u0939\u093f\u0928\u094d\u0926\u0940 x"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("The cat\r\nsat.\r\n\r\nIt slept.", ["The cat\nsat.", "It slept."]),
        ("Mr. Fox paid 3.5 in the U.S. Senate.", ["Mr. Fox paid 3.5 in the U.S. Senate."]),
        ('He said, "Go." "No," she said.', ['He said, "Go."', '"No," she said.']),
        ('"Why?" she asked. Really?! Yes', ['"Why?" she asked.', "Really?!", "Yes"]),
        ("It was I. Then he came.", ["It was I.", "Then he came."]),
        ("on Earth.God bless you", ["on Earth.", "God bless you"]),
        ("all lower. case too.", ["all lower.", "case too."]),
        ("A heading\n \nText", ["A heading", "Text"]),
        (" \n", []),
    ],
)
def test_sentences(text, sentences):
    assert list(split_sentences(text)) == sentences


def test_characters():
    assert characters(" A\t b ") == ["a", " ", "b"]


PIECES = [*" \n.?\"'-\u0301\u00e9\u200d\u00a0", "Mr.", "U.S.", "3.5", "No.", "</s>", "the", "A"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


@settings(max_examples=500)
@given(TEXTS)
def test_any_text_is_cut_with_nothing_lost_and_no_marker_made(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(normalize(text).split())
    tokens = tokenize(text)
    assert "".join(tokens).casefold() == "".join(normalize(text).split()).lower().casefold()
    assert not {"", "<s>", "</s>", "<unk>"} & set(tokens)
    assert tokenize(unicodedata.normalize("NFD", text)) == tokens
