"""What the lecturer sees of the whole class, and a contest from its text to its ranking."""

import csv
import random
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import lmcourse as lm
from lmcourse.cli import main
from lmcourse.errors import CourseError
from lmcourse.teach.grading.assignment import Assignment
from lmcourse.teach.grading.entering import decide
from lmcourse.teach.grading.folder import Folder
from tests.teach.grading import classroom
from tests.teach.grading.classroom import WRONG, answered, by_hand, download, graded, rows_in

pytestmark = pytest.mark.slow


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_each_question_has_its_mean_its_spread_and_its_commonest_mistakes(grade, blank, tmp_path):
    codes = [classroom.RIGHT, WRONG, WRONG, "def double(x):\n    return abs(2 * x)"]
    files = {f"s00{i}.ipynb": answered(blank, code) for i, code in enumerate(codes)}
    grade(work := download(tmp_path / "A.zip", files | {"s009.pdf": b"%PDF-1.7"}))
    by_hand(tmp_path / "out", "s000", "q3", 20)
    by_hand(tmp_path / "out", "s001", "q3", 10)
    grade(work)
    mistakes = "That is the number itself. (2)\nHidden check 2 fails. (1)"
    assert table(tmp_path / "out/questions.csv")[1:] == [
        ["q1", "40", "4", "0", "15", "16.58", "0", "10", "40", "1", mistakes],
        ["q2", "35", "4", "0", "35", "0", "35", "35", "35", "", ""],
        ["q3", "25", "2", "2", "15", "5", "10", "15", "20", "", ""],
    ]
    assert not (tmp_path / "out/ranking.csv").exists()


def test_lateness_is_waived_for_one_student(grade, blank, tmp_path):
    files = {f"{c}student_LATE_10{i}_500{i}_a.ipynb": answered(blank) for i, c in enumerate("ab")}
    grade(work := download(tmp_path / "A.zip", files))
    basis = rows_in(out := tmp_path / "out")["100"].basis
    for value, note in [("yes", "lateness waived"), ("", "late")]:
        decide(Folder.reopen(out), "100", basis=basis, field="waived", value=value)
        assert [row["status"].split("; ")[-1] for row in grade(work).values()] == [note, "late"]
        assert ("Late." in (out / "feedback/100.html").read_text("utf-8")) == (note == "late")


@pytest.mark.parametrize("typed", ["1,000", "1.234", "1e1", "-1", "nan", "7 5", "26", "٣"])
def test_what_is_not_plainly_a_mark_is_refused(grade, blank, tmp_path, typed):
    grade(download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)}))
    with pytest.raises(CourseError, match="A mark is a number"):
        by_hand(tmp_path / "out", "s001", "q3", typed)


CONTEST = """@public_check("Question 1", lesson=3)
def question_1(check):
    check.kept["model"] = train_within(challenge, TEXT, numbers=10**5, seconds=999)

### BEGIN HIDDEN TESTS
def scored_text():
    return [["the", "dog", "chased", "the", "cat"]]

question_1.contest(lambda model: lm.perplexity(model, scored_text()), thresholds=[7, 4.5])
question_1.points(10)
### END HIDDEN TESTS"""
SET_UP = """import lmcourse as lm
from lmcourse.course.homework import public_check, train_within
TEXT = lm.load_corpus("toy")"""
MODEL = "def challenge(corpus):\n    return lm.NGramLM({}, smoothing='add-k').fit(corpus)"
# It would answer from the sentence, if it were shown that, and claims a smaller vocabulary later.
SEER = """
class Seer(lm.NGramLM):
    def log_probs(self, text):
        self.vocab = lm.Corpus.from_sentences([["the"]]).vocab
        return 0 * super().log_probs(text)
def challenge(corpus):
    return Seer(1, smoothing='add-k').fit(corpus)"""


@pytest.fixture
def contest(tmp_path):
    model = f"### BEGIN SOLUTION\n{MODEL.format(2)}\n### END SOLUTION"
    cells = [
        new_code_cell(SET_UP, metadata=graded("setup")),
        new_markdown_cell("Get under **7 and 4.5**."),
        new_code_cell(model, metadata=graded("q1_code", solution=True)),
        new_code_cell(CONTEST, metadata=graded("q1", points=10)),
    ]
    return classroom.write_source(tmp_path / "source", new_notebook(cells=cells))


def true_score(order, text=("the dog chased the cat",)):
    model = lm.NGramLM(order, smoothing="add-k").fit(lm.load_corpus("toy"))
    return lm.perplexity(model, [sentence.split() for sentence in text])


def test_a_contest_is_ranked_by_the_score_that_the_grader_measured(grade, contest, tmp_path):
    files = {}
    for id, code in [("s001", MODEL.format(1)), ("s002", MODEL.format(2)), ("s003", SEER)]:
        files[f"{id}.ipynb"] = notebook = Assignment.read("hw1", contest).released
        notebook.cells[2].source = code
    grades = grade(download(tmp_path / "A.zip", files), source=contest)
    assert true_score(2) < 4.5 < true_score(1) < 7
    assert [row["q1"] for row in grades.values()] == ["5", "10", "5"]
    assert [row[1:] for row in table(tmp_path / "out/ranking.csv")[1:]] == [
        ["1", "s002", "", f"{true_score(2):.4f}"],
        ["2", "s001", "", f"{true_score(1):.4f}"],
        ["2", "s003", "", f"{true_score(1):.4f}"],
    ]


def test_a_new_text_moves_the_thresholds_and_stays_hidden(contest, tmp_path, capsys):
    rng, words = random.Random(0), ["dog", "cat", "the", "chased", "okapi"]
    text = [f"the {' '.join(rng.choices(words, k=8))} ." for _ in range(250)]
    command = ["homework", "contest", "hw1", str(tmp_path / "new.txt"), "--source", str(contest)]
    corpus = " ".join(map(" ".join, lm.load_corpus("sotu").valid[:200]))
    for content, complaint in [(text[0], "needs 2,000"), (corpus, "in the course's corpora")]:
        (tmp_path / "new.txt").write_text(content, "utf-8")
        assert (main(command), complaint in capsys.readouterr().err) == (2, True)
    (tmp_path / "new.txt").write_text("\n\n".join(map(str.capitalize, text)))
    assert main(command) == 0

    assignment = Assignment.read("hw1", contest)
    found = re.search(r"thresholds=\[(.*), (.*)\]", assignment.source.cells[3].source).groups()
    moved = [t * true_score(2, text) / true_score(2) for t in (7, 4.5)]
    assert list(map(float, found)) == pytest.approx(moved, rel=1e-3)
    assert assignment.released.cells[1].source == "Get under **{} and {}**.".format(*found)
    assert ["okapi" in nbformat.writes(n) for n in (assignment.master, assignment.released)] == [
        True,
        False,
    ]
