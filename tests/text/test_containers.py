"""Tables, records, subtitles and treebanks give their text and nothing else."""

import csv
import gzip
import io
import json
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmcourse as lm

TEXTS = ["The tea was cold, and late.", 'They said "sorry" twice; fine.', "We will go again."]
TOKENS = [
    "the tea was cold , and late .".split(),
    'they said " sorry " twice ; fine .'.split(),
    "we will go again .".split(),
]


def table(texts=TEXTS, heading="review", separator=",", **options):
    out = io.StringIO()
    rows = [("id", heading, "stars"), *((f"s00{n}", text, n) for n, text in enumerate(texts))]
    csv.writer(out, delimiter=separator, **options).writerows(rows)
    return out.getvalue()


def lines(texts=TEXTS, heading="review"):
    return "".join(json.dumps({"id": n, heading: text}) + "\n" for n, text in enumerate(texts))


SAME = {
    "plain.csv": table(),
    "semicolons.csv": table(separator=";"),
    "tabs.tsv": table(separator="\t"),
    "tabs.txt": table(separator="\t").encode("utf-16"),
    "unquoted.tsv": "id\treview\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(TEXTS)),
    "marked.csv": table().encode("utf-8-sig"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "gaps.csv": table().replace("\r\n", "\r\n,,\r\n\r\n"),
    "spaces.csv": table(quoting=csv.QUOTE_ALL).replace("\r\n", "  \r\n"),
    "spaces.tsv": table(separator="\t", quoting=csv.QUOTE_ALL).replace("\r\n", " \r\n"),
    "marks.csv": table().replace("review", "\u200freview"),
    "title.csv": "Reviews of the cafe\n\n" + table(),
    "wide-title.csv": "Reviews of the cafe;;\n;;\n" + table(separator=";"),
    "two-headings.csv": "Details,,Values\n" + table(),
    "packed.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": lines(),
    "coloured.jsonl": lines([f"\x1b[32m{text}\x1b[0m" for text in TEXTS]),
    "lines.txt": lines(),
    "list.json": json.dumps([{"id": 1, "review": text} for text in TEXTS], indent=2),
}


@pytest.mark.parametrize("name", SAME)
def test_the_one_wordy_field_is_read_and_named(file, name):
    found = lm.read_sentences(file(SAME[name], name))
    assert found == TOKENS
    assert f"Took the field 'review' of each record in {name}." in found.notes


def test_a_table_with_no_headings_loses_no_row(file):
    assert lm.read_sentences(file(table().partition("\n")[2], "a.csv")) == TOKENS


@pytest.mark.parametrize("top", ["id,type,message\n", ""])
@pytest.mark.parametrize(
    "kinds", [["text"] * 3, ["text", "link", "link"], ["link", "text", "poll"]]
)
def test_a_cell_that_says_text_is_no_heading(file, top, kinds):
    out = io.StringIO()
    csv.writer(out).writerows(zip("123", kinds, TEXTS, strict=True))
    path = file(top + out.getvalue(), "a.csv")
    assert lm.read_sentences(path, column="3") == TOKENS
    if top or kinds != ["text", "link", "link"]:
        assert lm.read_sentences(path) == TOKENS
    else:
        with pytest.raises(lm.CourseError, match="not plain whether line 1"):
            lm.read_sentences(path)


POSTS = "".join(f"user{a},the tea was cold on day {a}\n" for a in "abcd")


def test_a_first_row_that_may_be_headings_is_asked_about(file):
    path = file(POSTS, "a.csv")
    with pytest.raises(lm.CourseError, match=r"column='2'\. It begins:\n    usera,the tea was"):
        lm.read_sentences(path)
    assert len(lm.read_sentences(path, column="2")) == 4
    path = file("Who,Tell us what you thought\n" + POSTS, "a.csv")
    assert len(lm.read_sentences(path, column="tell us what you thought")) == 4


@pytest.mark.parametrize("top", ["user,said", "Author,Post text", "Name,What did you think of it?"])
def test_plain_headings_need_no_question(file, top):
    path = file(f"{top}\n{POSTS}", "a.csv")
    assert lm.read_sentences(path) == lm.read_sentences(file(POSTS, "b.csv"), column="2")


@pytest.mark.parametrize(
    ("top", "rest", "column"),
    [("ann,Loved it", POSTS, "2"), ("Great", "\n".join(TEXTS[::2] * 2), "1")],
)
def test_a_short_first_record_is_not_lost(file, top, rest, column):
    path = file(f"{top}\n{rest.replace(', and', ' and')}", "a.csv")
    with pytest.raises(lm.CourseError, match="not plain whether line 1"):
        lm.read_sentences(path)
    assert len(lm.read_sentences(path, column=column)) == 5


def test_texts_that_recur_beside_ids_are_still_the_text(file):
    assert lm.read_sentences(file(table(TEXTS * 3), "a.csv")) == TOKENS * 3


@pytest.mark.parametrize("top", ["ann,Great", "ann,Great review", "ann,Why was it so cold?"])
def test_a_first_row_is_not_dropped_for_its_length_or_its_question_mark(file, top):
    path = file(f"{top}\n{POSTS}", "a.csv")
    with pytest.raises(lm.CourseError, match="not plain whether line 1"):
        lm.read_sentences(path)
    assert len(lm.read_sentences(path, column="2")) == 5
    assert len(lm.read_sentences(path, column=top.partition(",")[2])) == 4


def test_a_quoted_field_may_hold_lines_that_start_with_numbers(file):
    path = file('id,text\n1,"Take flour, sifted\n2 eggs, beaten"\n', "a.csv")
    assert lm.read_sentences(path) == ["take flour , sifted 2 eggs , beaten".split()]


@pytest.mark.parametrize("top", ["", "name\n", "Text\n"])
def test_a_table_with_one_column(file, top):
    assert lm.read_sentences(file(f"{top}ava\nmia\n", "a.csv")) == [["ava"], ["mia"]]


@pytest.mark.parametrize("source", ["Taken from the open list, entry {}", "From the open list"])
def test_a_long_note_beside_short_sentences_is_not_taken_for_the_text(file, source):
    pairs = ["Run!\t¡Corre!", "Wait.\tEspera.", "Why not?\t¿Por qué no?"]
    path = file("".join(f"{pair}\t{source.format(n)}\n" for n, pair in enumerate(pairs)))
    with pytest.raises(lm.CourseError, match="Its fields are '1', '2', '3'"):
        lm.read_sentences(path)
    assert lm.read_sentences(path, column="2")[1] == ["espera", "."]


@pytest.mark.parametrize("inner", [[{"said": "We will go again {}."}], "Very good {}", ["hi{}"]])
def test_a_long_label_is_not_taken_for_the_text(file, inner):
    record = json.dumps({"from": "the help desk's log", "turns": inner})
    path = file("\n".join(record.replace("{}", str(n)) for n in range(3)), "a.jsonl")
    with pytest.raises(lm.CourseError, match="Its fields are 'from', 'turns'"):
        lm.read_sentences(path)


@pytest.mark.parametrize("row", ["{n}\ten\t{text}\n", "{text}\t{n}\n", "en\t{text}\n"])
def test_quotes_between_tabs_do_not_join_rows(file, row):
    texts = ["The tea is hot.", '"Come in now, he said.', "We keep bees.", 'It said not today."']
    path = file("".join(row.format(n=n, text=text) for n, text in enumerate(texts)), "a.tsv")
    assert lm.read_sentences(path, format="tokenized") == [text.split() for text in texts]


def test_an_essay_below_a_few_lines_with_tabs_is_no_table(file):
    head = "Course:\tLanguage\nStudent:\ts001\nWeek:\tThree\n\n"
    assert lm.read_sentences(file(head + "\n".join(TEXTS)))[-3:] == TOKENS


def test_a_label_that_comes_again_is_no_heading(file):
    rows = "ham\tsee you at the station\nspam\twin a prize now\nham\tthe train is late\n"
    found = lm.read_sentences(file(rows, "a.tsv"))
    assert (len(found), found[0]) == (3, "see you at the station".split())


def test_two_tables_that_were_joined_keep_their_headings_out(file):
    assert lm.read_sentences(file(table() * 2, "a.csv")) == TOKENS * 2


def test_an_id_is_not_taken_for_text_that_lies_inside_a_list(file):
    path = file(json.dumps({"id": "a1", "turns": [{"said": text} for text in TEXTS]}), "a.jsonl")
    with pytest.raises(lm.CourseError, match="Its fields are 'id', 'turns'"):
        lm.read_sentences(path)
    with pytest.raises(lm.CourseError, match="as a string in a field of its own"):
        lm.read_sentences(path, column="turns")
    tagged = json.dumps({"id": "a1", "tags": ["tea"], "review": TEXTS[0]})
    assert lm.read_sentences(file(tagged, "a.jsonl")) == TOKENS[:1]


def test_two_wordy_fields_are_named_and_the_column_settles_it(file):
    path = file("question,answer\nIs it open now?,It is shut today.\n", "a.csv")
    with pytest.raises(lm.CourseError, match=r"fields are 'question', 'answer'. Name one with col"):
        lm.read_sentences(path)
    assert lm.read_sentences(path, column="Answer") == [["it", "is", "shut", "today", "."]]
    with pytest.raises(lm.CourseError, match=r"no field 'reply'. Its fields are 'question'"):
        lm.read_sentences(path, column="reply")


def test_records_with_no_text_are_counted(file):
    found = lm.read_sentences(file(lines([*TEXTS, None, " "]), "a.jsonl"))
    assert (found, "(2 of 5 had no text)" in found.notes[0]) == (TOKENS, True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", table() + 's009,"Never closed,1\n', "Line 5 .* unclosed double quote"),
        ("a.csv", table() + "s009,Cold, and late,1\n", "Line 5 .* has 4 fields"),
        ("a.jsonl", lines() + '{"id": 4, "rev', "JSON from line 4"),
        ("a.jsonl", lines([*TEXTS, ["a"]]), "record 4 .* is not text"),
        ("a.csv", '1,en,Hi.\n2,en,"Come in.\n3,en,Go."\n4,en,No.\n', "Line 2 .* double quote"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi.\n\n2\n00:03 --> 00:04\nNo.", "00:03 -->"),
        ("a.ttml", '<tt xmlns="http://www.w3.org/ns/ttml"><body>', "subtitles .* cannot be read"),
        ("a.conllu", "# text = Hi.\n1\tHi\n\nOnly prose.\n", "Sentence 2 .* is not CoNLL-U"),
        ("a.srt", "Only prose.", "no text in the form of subtitles"),
    ],
)
def test_a_broken_file_is_refused_by_its_place(file, name, content, message):
    with pytest.raises(lm.CourseError, match=message):
        lm.read_sentences(file(content, name))


SRT = (
    "1\n00:00:01,000 --> 00:00:02,500\n<i>The boat\nleft at</i>\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n7 sharp.\n- Why?\n"
)
VTT = (
    "WEBVTT\n\nNOTE made by hand\n\n00:01.000 --> 00:02.500 align:start\n<v A>The boat left at\n\n"
    "cue-2\n00:03.000 --> 00:04.000\n7&nbsp;sharp. Why?\n"
)
SUBTITLES = [
    *(SRT, SRT.replace("\n", "\r\n"), SRT.replace("\n\n", "\n"), SRT.replace("00:00:", "00:")),
    *(VTT, VTT.replace(" --> ", "\t-->\t"), VTT.replace("\n7", "\n \n7"), VTT + "\nNOTE\nThe end"),
    *(VTT.replace("\n", end) for end in ("\r", "\r\r\n")),
    "0:00:01.000,0:00:02.500\nThe boat left at\n7\n\n0:00:03.000,0:00:04.000\nsharp. Why?\n",
    "{10}{50}The boat|left at\n{60}{90}7 sharp. Why?\n",
    "[Script Info]\n[V4+ Styles]\n[Events]\nComment: 0,0:00:00.00,0:00:01.00,A,,0,0,0,,Check\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{\\i1}The boat\\Nleft at 7 sharp. Why?\n",
]


@pytest.mark.parametrize("name", ["a.srt", "a.txt"])
@pytest.mark.parametrize("content", SUBTITLES, ids=range(len(SUBTITLES)))
def test_subtitles_give_their_words(file, name, content):
    found = lm.read_sentences(file(content, name))
    assert found == ["the boat left at 7 sharp .".split(), ["why", "?"]]


def test_captions_with_no_full_stops_are_a_sentence_each(file):
    captions = ["你好", "我们走吧", "好的"]
    assert lm.read_sentences(file(cues(captions), "a.srt")) == list(map(list, captions))


def test_automatic_captions_give_each_line_once(file):
    shown = [" \nwe<00:01.200><c> went</c>", "we went\n ", "we went\nby<00:03.200><c> bus</c>"]
    content = "".join(f"\n00:0{n}.000 --> 00:0{n}.900\n{cue}\n" for n, cue in enumerate(shown))
    assert lm.read_sentences(file(f"WEBVTT\n{content}", "a.vtt")) == [["we", "went"], ["by", "bus"]]


def cues(captions):
    return "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{c}\n\n" for n, c in enumerate(captions)
    )


@pytest.mark.parametrize("height", [2, 3])
def test_scrolling_captions_give_each_line_once(file, height):
    said = ["we went", "by bus", "to town", "at noon", "by bus"]
    shown = ["\n".join(said[max(0, n - height) : n]) for n in range(1, 6)]
    assert lm.read_sentences(file(cues(shown), "a.srt")) == [line.split() for line in said]


def test_captions_that_grow_give_each_word_once(file):
    shown = ["we", "we went", "we went home", "by", "by bus"]
    assert lm.read_sentences(file(cues(shown), "a.srt")) == [["we", "went", "home"], ["by", "bus"]]


@pytest.mark.parametrize(
    "said", ["Open C:\\new\\home.", "{Laughs} Go.", "It was 2:01:09.5, not 2:11:53.2."]
)
def test_a_caption_may_look_like_styles_or_times(file, said):
    found = lm.read_sentences(file(cues(["{\\an8}Yes.", said, "No."]), "a.srt"))
    assert found == lm.read_sentences(file(f"Yes. {said} No."))


def test_a_line_that_is_said_twice_stays(file):
    assert len(lm.read_sentences(file(cues(["No.", "No.", "No.", "Yes."]), "a.srt"))) == 4


@pytest.mark.parametrize(
    "line", ["It took 0:10:01.5, and not 0:09:58.2.", "[1][2] See it.", "{1}{2} Yes."]
)
def test_prose_with_a_line_like_a_caption_is_prose(file, line):
    path = file(f"We ran all day.\n{line}\nWe sat down.\n{line}\nWe left.\n")
    assert lm.read_sentences(path, prefixes="keep")[0][:2] == ["we", "ran"]


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_a_treebank_gives_its_sentences_as_they_were_written(file, name):
    def row(number, word):
        return "\t".join([number, word, *"________"]) + "\n"

    first = "# sent_id = 1\n# text = Llueve.\n" + row("1", "Llueve") + row("2", ".")
    words = [("1", "Voy"), ("2-3", "al"), ("2", "a"), ("3", "el"), ("3.1", "x"), ("4", "mar")]
    found = lm.read_sentences(file(first + "\n" + "".join(row(*w) for w in words), name))
    assert found == [["llueve", "."], ["voy", "al", "mar"]]


def test_a_format_vouches_that_a_text_file_is_plain(file):
    found = lm.read_sentences(file("a\tb\nc\td\ne\tf\n"), format="lines")
    assert found == [["a", "b"], ["c", "d"], ["e", "f"]]


CELLS = st.lists(st.sampled_from([*',;\t"\n |', "é", "猫", "word", "7"]), max_size=8).map("".join)


@settings(max_examples=200)
@given(st.lists(CELLS, min_size=1, max_size=6), st.sampled_from([",", ";", "\t", "json"]))
def test_whatever_a_writer_wrote_is_read_back(tmp_path_factory, cells, separator):
    texts = [f"a{cell}z" for cell in cells]
    path = tmp_path_factory.getbasetemp() / ("any.jsonl" if separator == "json" else "any.csv")
    content = lines(texts, "text") if separator == "json" else table(texts, "text", separator)
    path.write_bytes(content.encode())
    found = lm.read_sentences(path, format="tokenized", level="word")
    assert found == [text.split() for text in texts]


PIECES = [*',;\t"\n{}[]:', "text", "\\ud800", "1", "A b c.", SRT, VTT, table(), lines(), "# text ="]


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join),
    st.sampled_from(["csv", "tsv", "jsonl", "srt", "conllu", "txt"]),
    st.sampled_from([None, None, "text", "1", "", 1]),
)
def test_any_text_under_any_name_gives_sentences_or_a_course_error(
    tmp_path_factory, text, ending, column
):
    path = tmp_path_factory.getbasetemp() / f"any.{ending}"
    path.write_bytes(text.encode())
    try:
        with warnings.catch_warnings(action="ignore"):
            found = lm.read_sentences(path, column=column)
    except lm.CourseError:
        return
    assert found
    assert all(sentence and "".join(sentence).encode() for sentence in found)
