"""What students bring."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys
import textwrap
import unicodedata
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmcourse as lm
from lmcourse.cli import main
from lmcourse.text import decoding
from lmcourse.text.guessing import guess_format

TEXT = "\u201cThe caf\u00e9\u2019s\nshut,\u201d said Mr. Fox.\n\nIt owes the U.S. 3.5 now. Why?\n"
TOKENS = ['" the caf\u00e9\'s shut , " said mr. fox .', "it owes the u.s. 3.5 now .", "why ?"]
STRAIGHT = TEXT.translate(str.maketrans("\u201c\u201d\u2019", '""\''))


def spaced(sentences):
    return [" ".join(sentence) for sentence in sentences]


def story(sentences=30):
    return " ".join(f"The dog n{i} ran far." for i in range(sentences))


SAME = {
    "utf-8": TEXT,
    **{name: TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    "utf-16-be": f"\ufeff{TEXT}".encode("utf-16-be"),
    "nfd": unicodedata.normalize("NFD", TEXT),
    **{repr(end): TEXT.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\u2028", " \n")},
    "no-break": TEXT.replace(" ", "\u00a0"),
    "straight": STRAIGHT,
    "dos": TEXT + "\x1a",
    **{packer.__name__: packer.compress(TEXT.encode()) for packer in (gzip, bz2, lzma)},
}


@pytest.mark.parametrize("form", SAME)
@pytest.mark.filterwarnings("error")
def test_the_same_text_gives_the_same_tokens(file, form):
    assert spaced(lm.read_sentences(file(SAME[form]))) == TOKENS
    letters = lm.read_sentences(file(SAME[form]), level="char")
    assert letters == lm.read_sentences(file(TEXT), level="char")


@pytest.mark.parametrize(
    ("encoding", "said"),
    [("cp1252", "Windows-1252"), ("utf-16-le", "utf-16-le"), ("utf-16-be", "utf-16-be")],
)
def test_a_guessed_encoding_is_said(file, encoding, said):
    with pytest.warns(UnicodeWarning, match=said):
        assert spaced(lm.read_sentences(file(TEXT.encode(encoding)))) == TOKENS
    path = file((TEXT * 9).encode(encoding))
    assert f"Guessed the encoding {said} for text.txt" in repr(lm.load_corpus(path))
    assert "encoding" not in repr(lm.load_corpus(path, encoding=encoding))


WRITTEN = {
    "Кошка спит на окне весь день. Собака ждёт хозяина у двери.": ["cp1251", "koi8-r", "cp866"],
    "小猫在窗台上睡了一整天。小狗在门口等着主人回家。": ["gbk"],
    "小貓在窗台上睡了一整天。小狗在門口等著主人回家。": ["big5"],
    "猫は一日中窓辺で寝ています。犬は玄関で待っています。": ["shift_jis", "euc-jp"],
    "고양이는 하루 종일 창가에서 잔다. 개는 문 앞에서 기다린다.": ["euc-kr"],
    "Η γάτα κοιμάται στο παράθυρο όλη μέρα. Ο σκύλος περιμένει στην πόρτα.": ["cp1253"],
    "החתול ישן על החלון כל היום. הכלב מחכה ליד הדלת.": ["cp1255"],
    "القطة تنام عند النافذة طوال اليوم. الكلب ينتظر عند الباب.": ["cp1256"],
    "Kočka spí celý den na okně. Pes čeká u dveří na svého pána.": ["cp1250"],
}


@pytest.mark.parametrize(("text", "encoding"), [(t, e) for t in WRITTEN for e in WRITTEN[t]])
def test_older_encodings_give_the_same_sentences_as_utf_8(file, text, encoding):
    expected = lm.read_sentences(file(text))
    with pytest.warns(UnicodeWarning, match="Guessed the encoding"):
        assert lm.read_sentences(file(text.encode(encoding))) == expected
    assert (len(expected), expected.notes[-3].endswith(", as UTF-8.")) == (2, True)


MIXED = {"Der Tee im Café ist süß.": "cp1252", **{text: e[0] for text, e in WRITTEN.items()}}


@pytest.mark.parametrize("text", MIXED, ids=MIXED.values())
@pytest.mark.parametrize(("before", "after", "line"), [(12, 0, 13), (1, 30, 2), (0, 1, 1)])
def test_two_encodings_in_a_file_are_refused_by_line(file, text, before, after, line):
    """`before` lines in UTF-8, then `after` lines and one more in the other, then one in UTF-8."""
    new, old = f"{text}\r\n".encode(), f"{text}\r\n".encode(MIXED[text])
    with pytest.raises(lm.CourseError, match=f"two encodings: line {line} is not UTF-8"):
        lm.read_sentences(file(new * before + old * (after + 1) + new))


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_one_stray_byte_is_refused_by_line(file, start):
    with pytest.raises(lm.CourseError, match=r"(?i)line 3 .*not (valid )?UTF-8"):
        lm.read_sentences(file(start + "Tea.\rCoffee.\rThé, café, it".encode() + b"\x92s all."))


def test_a_file_that_was_cut_short_is_refused_by_line(file):
    with pytest.raises(lm.CourseError, match=r"Line 3 .* not valid"):
        lm.read_sentences(file("Tea.\r\nMilk.\r\nJam.".encode("utf-16")[:-1]), encoding="utf-16")


@pytest.mark.filterwarnings("ignore::UnicodeWarning")
def test_a_line_that_passes_for_utf_8_by_chance_is_no_mixture(file):
    text = "Sie rief über die Straße: „Das\nmacht Spaß“\nund ging fröhlich zurück."
    assert lm.read_sentences(file(text.encode("cp1252"))) == lm.read_sentences(file(text))


def test_the_oldest_gutenberg_header_goes_too(file):
    header = "An Etext of A Tale\n\nRead this first.\n*END*THE SMALL PRINT! FOR ETEXTS*END*\n\n"
    found = lm.read_sentences(file(f"{header}{story(2)}\n\nEnd of the Project Gutenberg Etext\n"))
    assert (found, "Gutenberg" in found.notes[0]) == (lm.read_sentences(file(story(2))), True)


def test_equal_tokens_are_one_string_in_memory(file):
    for options in ({}, {"format": "tokenized"}, {"level": "char"}):
        found = lm.read_sentences(file("Élan vital.\n" * 3), **options)
        assert found[0][0] is found[2][0]


def test_running_out_of_memory_is_one_line(file, monkeypatch, capsys):
    monkeypatch.setattr(decoding, "read_bytes", lambda *_: bytes(2**60))
    with pytest.raises(MemoryError, match=r"^Ran out of memory\. Use a part of the text\.$"):
        lm.load_corpus(file(story()))
    assert main(["compare", str(file(story()))]) == 2
    assert capsys.readouterr().err == "lmcourse: Ran out of memory. Use a part of the text.\n"


def test_a_given_encoding_is_used_or_refused(file):
    path = file("\u0414\u0430.".encode("cp1251"))
    assert lm.read_sentences(path, encoding="cp1251") == [["\u0434\u0430", "."]]
    for encoding, message in [("utf-8", "Line 1 .* not valid utf-8"), ("no", "not an encoding")]:
        with pytest.raises(lm.CourseError, match=message):
            lm.read_sentences(path, encoding=encoding)


def test_an_ascii_locale_changes_nothing(file):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    path = file(TEXT * 9, "caf\u00e9.txt")
    code = "import sys, lmcourse as lm; print(ascii(lm.read_sentences(sys.argv[1])[:3]))"

    def run(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, env=os.environ | locale).decode("ascii")

    assert run("-c", code, path).strip() == ascii([line.split() for line in TOKENS])
    assert "Read 27 sentences" in run("-m", "lmcourse", "compare", path, "--models", "ngram")


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("The cat\r\nsat.\r\n\r\nIt slept.", ["the cat sat .", "it slept ."]),
        ("The quick\nbrown fox jumped over it.", ["the quick brown fox jumped over it ."]),
        ("emma\nolivia", ["emma", "olivia"]),
        ("Mary Ann\nSt. John\n\nAva\n", ["mary ann", "st. john", "ava"]),
        ("We left the U.S.\nNo\nThen it rained.", ["we left the u.s.", "no", "then it rained ."]),
        ("Mr. B. and Josef K. went. So did I.", ["mr. b. and josef k. went .", "so did i ."]),
        ("It ends with </s> or not. Yes.", ["it ends with < / s > or not .", "yes ."]),
        ("\u0939\u093f\u0902\u0926\u0940\u0964 \u0643\u064e\u062a\u064e\u0628\u064e",
         ["\u0939\u093f\u0902\u0926\u0940 \u0964", "\u0643\u064e\u062a\u064e\u0628\u064e"]),
    ],
)  # fmt: skip
def test_small_texts(file, text, sentences):
    assert spaced(lm.read_sentences(file(text))) == sentences


def test_real_text_is_recognised_in_each_layout(sotu):
    lines = [" ".join(sentence).replace(" .", ".").capitalize() for sentence in sotu.valid[:300]]
    paragraphs = [" ".join(lines[i : i + 5]) for i in range(0, 300, 5)]
    for width in (30, 70, 10_000):
        for gap in ("\n", "\n\n"):
            text = gap.join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
            assert (guess_format(text), guess_format(text.lower())) == ("prose", "prose")
    some_open = [line.rstrip(".") if i % 3 else line for i, line in enumerate(lines)]
    for text in map("\n".join, (lines, some_open, [line.rstrip(".") for line in lines])):
        assert (guess_format(text), guess_format(text.lower())) == ("lines", "lines")
    assert guess_format("\n".join(spaced(map(sotu.vocab.known, sotu.valid)))) == "tokenized"


@pytest.mark.parametrize("word", ["THE", "THIS"])
@pytest.mark.parametrize("title", ["A TALE ***", "A VERY\nLONG TALE***"])
def test_gutenbergs_header_and_licence_go_and_the_book_stays(file, word, title):
    def marker(edge):
        return f"*** {edge} OF {word} PROJECT GUTENBERG EBOOK {title}\n\n"

    book = f"{story()}\n\n* * *\n\nThe end.\n\n"
    closing = "End of Project Gutenberg's A Tale, by\nNobody\n\n"
    whole = f"Title: A Tale\n\n{marker('START')}{book}{closing}{marker('END')}A licence.\n"
    expected = lm.read_sentences(file(book))
    assert lm.read_sentences(file(whole.replace("\n", "\r\n"))) == expected
    assert lm.read_sentences(file(whole * 2)) == expected * 2
    assert lm.read_sentences(file(f"{book}{marker('END')}A licence.")) == expected
    assert lm.read_sentences(file(f"Title\n{marker('START')}{book}")) == expected
    removed = len(whole.split()) - len(book.split())
    assert f"licence from text.txt: {removed} words" in repr(lm.load_corpus(file(whole)))


def test_text_without_spaces_gets_characters_or_advice(file):
    path = file("\u6211\u7231\n\u732b\u3002\u732b\u7761\u4e86\u3002" * 9)
    corpus = lm.load_corpus(path)
    assert corpus.train[:2] == [list("\u6211\u7231\u732b\u3002"), list("\u732b\u7761\u4e86\u3002")]
    assert (corpus.tokenization, "each character is a token" in repr(corpus)) == ("char", True)
    assert "Try level='char'" in repr(lm.load_corpus(path, level="word"))
    already_cut = lm.read_sentences(file("\u6211\u4eec \u559c\u6b22 \u732b"))
    assert list(map(len, already_cut)) == [3]


def test_a_list_of_names(file):
    path = file("".join(f"{a}{b}ma\n" for a in "EOAI" for b in "lmnrq"))
    assert "try level='char'" in lm.load_corpus(path).notes[-1]
    corpus = lm.load_corpus(path, level="char")
    assert (corpus.train[0], len(corpus.train)) == (list("elma"), 16)
    assert set(corpus.vocab) == {"</s>", "<unk>", *"eoailmnrq"}


def test_the_report_on_a_folder_of_essays(file, tmp_path):
    for number in range(4):
        file(f"{story(5)} Caf\u00e9.".encode("cp1252"), f"essays/{number}.TXT")
    file(gzip.compress(story(6).encode()), "essays/more.txt.gz")
    file("", "essays/none.md")
    file(b"%PDF-1.7", "essays/paper.pdf")
    corpus = lm.load_corpus(tmp_path / "essays")
    assert corpus.notes == (
        "Left out paper.pdf: only text, tables, subtitles and CoNLL-U are read.",
        "Guessed the encoding Windows-1252 for 0.TXT, 1.TXT, 2.TXT and 1 more. "
        "If that is wrong, give encoding=.",
        "Guessed format='prose' (running text) for 0.TXT, 1.TXT, 2.TXT and 2 more.",
        "Found no text in none.md.",
        "Split the sentences by the closest rules for language='en', which is the default.",
        "Read 30 sentences, 164 tokens, from 0.TXT, 1.TXT, 2.TXT and 3 more, as Windows-1252, "
        "UTF-8.",
        "The first sentence is 'the dog n0 ran far .'.",
        "The commonest tokens are '.', 'the', 'dog', 'ran', 'far', 'n0', 'n1', 'n2', 'n3', 'n4'.",
        "Set aside 18 of 30 sentences (58.5% of the tokens) that repeat an earlier file or "
        "passage, so that no duplicate is on two sides.",
        "2 of the 2 validation and test sentences (100.0% of their tokens) are in the training "
        "text too. They are short, so they stay.",
        "A vocabulary of 10 maps to <unk>: 7.1% of training, 16.7% of validation, "
        "16.7% of test tokens.",
    )
    with pytest.warns(UnicodeWarning):
        assert lm.read_sentences(tmp_path / "essays").notes == corpus.notes[:-3]


def test_lines_of_one_length_that_start_with_capitals_are_not_joined(file):
    lines = [f"Line number {i} of a poem" + ("" if i % 10 else ".") for i in range(100)]
    assert len(lm.read_sentences(file("\n".join(lines)))) == 100


def test_a_refusal_names_the_guess_that_may_have_caused_it(file):
    with pytest.raises(lm.CourseError, match=r"too little text.*Guessed the encoding.*encoding="):
        lm.load_corpus(file(("\u6211\u559c\u6b22\u3002" * 6).encode("gbk")))


def test_colour_codes_go_and_an_emoji_stays_whole(file):
    scientist = "\U0001f468\u200d\U0001f52c"
    assert lm.read_sentences(file(f"\x1b[1;32mA\x1b[0m {scientist}!")) == [["a", scientist, "!"]]


def test_page_breaks_do_not_make_plain_text_a_guess(file):
    found = lm.read_sentences(file(b"The dog barks.\n\f\nThe cat sleeps.\n\fIt is late.\n"))
    assert (len(found), [note for note in found.notes if "encoding" in note]) == (3, [])


def test_a_run_on_line_is_cut_and_nothing_is_lost(file):
    words = [f"w{i}" for i in range(30_001)]
    corpus = lm.load_corpus(file(" ".join(words)))
    sentences = corpus.train + corpus.valid + corpus.test
    assert (max(map(len, sentences)), sum(map(len, sentences))) == (100, len(words))
    assert "into pieces of 100" in repr(corpus)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"%PDF-1.7", "is a PDF"),
        (gzip.compress(b"%PDF-1.7"), "is a PDF"),
        (b"PK\x03\x04word/", "is a Word"),
        (b"\xd0\xcf\x11\xe0", "is a Word"),
        (bytes(range(256)) * 9, "not plain text"),
        (gzip.compress(story().encode())[:-20], "damaged"),
        (b"a " * 2500, "too large"),
        (gzip.compress(b"a " * 2500), "too large"),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("read", [lm.load_corpus, lm.read_sentences])
def test_unusable_files_are_refused(file, monkeypatch, read, content, message):
    monkeypatch.setattr(decoding, "LARGEST", 5000)
    with pytest.raises(lm.CourseError, match=message):
        read(file(content))


def test_unusable_folders_and_paths_are_refused(file, tmp_path, monkeypatch):
    with pytest.raises(lm.CourseError, match=r"too little text.*has 2"):
        lm.load_corpus(file("One. Two."))
    with pytest.raises(lm.CourseError, match=r"no \.txt or \.md file, only a\.docx"):
        lm.load_corpus(file("", "word/a.docx").parent)
    for path in (None, "", "a\0", "x" * 999, tmp_path / "absent"):
        with pytest.raises(lm.CourseError, match="path"):
            lm.read_sentences(path)
    monkeypatch.setattr(decoding, "LARGEST", 5000)
    first, _ = (file("a " * 1500, f"many/{i}.txt") for i in range(2))
    with pytest.raises(lm.CourseError, match="too large"):
        lm.load_corpus(first.parent)


PIECES = [
    *(b"\xff\xfe", b"\xef\xbb\xbf", b"\x1f\x8b\x08", b"BZh91AY&SY", b"\xfd7zXZ\0", b"\n", b"\r"),
    *(b"*** START OF THE PROJECT GUTENBERG", b"*** END OF THIS PROJECT GUTENBERG", b"{}"),
    *(b"</s> ", b"<s> ", b"<unk>\n" * 12, b"A b. " * 12, "\u732b\u3002".encode() * 12),
]
FILES = st.lists(st.sampled_from(PIECES) | st.binary() | st.text().map(str.encode)).map(b"".join)


@pytest.mark.slow
@settings(max_examples=400)
@given(
    FILES | FILES.map(gzip.compress),
    st.sampled_from([None, "prose", "lines", "tokenized"]),
    st.sampled_from([None, "word", "char"]),
    st.sampled_from([None, None, None, "utf-16", "utf-7", "idna", "unicode_escape", "hex", 3]),
)
def test_any_bytes_give_a_usable_corpus_or_a_course_error(
    tmp_path_factory, data, format, level, encoding
):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(data)
    options = {"format": format, "level": level, "encoding": encoding}
    try:
        with warnings.catch_warnings(action="ignore"):
            sentences, corpus = lm.read_sentences(path, **options), lm.load_corpus(path, **options)
    except lm.CourseError:
        return
    parts = corpus.train + corpus.valid + corpus.test
    assert (sum(map(len, parts)) == sum(map(len, sentences))) != ("Set aside" in repr(corpus))
    assert all(parts)
    assert 1 <= lm.perplexity(lm.NGramLM().fit(corpus), corpus.test) < float("inf")
