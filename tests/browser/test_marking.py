"""Two markers at one class, in a browser, and what they leave behind."""

from types import SimpleNamespace

import pytest

pytest.importorskip("nbgrader", reason="homework needs the 'grading' extra")

from nbformat.v4 import new_code_cell

from lmcourse.cli import main
from lmcourse.teach.grading.assignment import Assignment
from tests.browser.jupyter import serving
from tests.teach.grading.classroom import (
    WRONG,
    answered,
    arguments,
    download,
    picture,
    read_grades,
    rows_in,
    write_source,
)

pytestmark = pytest.mark.browser
ESSAY = r"""$$\frac{a}{b}$$ ![](attachment:a.png) <script>document.title = 1</script>

$L(\texttt{<s>})$ $\href{javascript:alert(1)}{y}$
$\style{position:fixed;top:0;left:0;width:100vw;height:100vh}{y}$

| p |
|---|
| $q(b|a)$ |"""
SHOWS = "from IPython.display import Markdown\ndisplay(Markdown('| shown |\\n|---|\\n| $x_1$ |'))"


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """A graded class of three, of whom 103 is late. Each test marks boxes of its own."""
    home = tmp_path_factory.mktemp("marking")
    source, out = write_source(home / "source"), home / "out"
    blank = Assignment.read("hw1", source).released
    first = answered(blank, essay=ESSAY)
    first.cells[9].attachments = {"a.png": {"image/png": picture()}}
    first.cells.append(new_code_cell(SHOWS))
    files = {"astudent_101_5001_a.ipynb": first, "bstudent_102_5002_a.ipynb": answered(blank)}
    files["cstudent_LATE_103_5003_a.ipynb"] = answered(blank, WRONG)
    (home / "r.csv").write_text("id,name\n101,Student A\n102,Student B\n103,Student C")

    def grade(files, *more):
        assert main(arguments(source, download(home / "A.zip", files), out, *more)) == 0

    grade(files, "--roster", home / "r.csv")
    with serving(home, "homework", "mark", out) as url:
        yield SimpleNamespace(url=url, out=out, blank=blank, grade=grade, home=home)


def visit(page, room, question=""):
    page.goto(f"{room.url}/marking?question={question}&token=test")
    return page


def box(page, student, label="Mark"):
    return page.locator(f"[data-student='{student}']").get_by_label(label)


def note(page, student):
    return page.locator(f"[data-student='{student}'] output:not(:empty)").inner_text()


def give(page, student, text, label="Mark"):
    box(page, student, label).fill(text)
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        box(page, student, label).blur()
    page.evaluate("queue")
    return note(page, student)


def stored(room, student, question):
    return rows_in(room.out)[student].marks[question][1:]


def assert_shows_the_answer(page):
    assert page.locator("math mfrac").bounding_box()["height"] > 15
    assert page.locator("img").evaluate("image => image.naturalWidth") == 120
    assert page.locator("mtext", has_text="<s>").count() == 1
    assert "".join(page.locator("td math").first.text_content().split()) == "q(b|a)"
    assert page.locator("blockquote [href], blockquote [style]").count() == 0
    assert "<script>document.title = 1</script>" in page.inner_text("body")
    assert page.outside == []


def test_answers_stand_under_names_and_beside_the_rubric(page, room):
    page.goto(f"{room.url}/marking?question=q3")
    assert "/login" in page.url
    visit(page, room).get_by_role("link", name="q3").click()
    assert "chain rule" in page.locator("aside").inner_text()
    assert page.locator("main h2").first.inner_text() == "101 (Student A)"
    assert page.locator(".output table msub").count() == 1
    assert_shows_the_answer(page)
    assert give(page, "101", "20") == give(page, "101", "\nSay $x^2$.", "Comment") == "Saved"
    assert page.request.get(f"{room.url}/formgrader/gradebook").status == 404
    visit(page, room).get_by_role("button", name="Write").click()
    page.get_by_text("Wrote grades.csv").wait_for()
    assert read_grades(room.out)["101"]["q3"] == "20"
    assert box(visit(page, room, "q3"), "101", "Comment").input_value() == "\nSay $x^2$."
    page.goto((room.out / "feedback/101.html").as_uri())
    assert_shows_the_answer(page)
    assert page.locator(".said msup").count() == 1


def test_two_markers_keep_each_others_work_or_are_shown_the_clash(page, room):
    one, two = visit(page, room, "q2"), visit(page.context.new_page(), room, "q2")
    assert give(one, "101", "30") == give(two, "101", "Neat.", "Comment") == "Saved"
    assert stored(room, "101", "q2") == (30, "Neat.")
    box(two, "101").fill("10")
    box(two, "101").press("Enter")  # This both leaves the value and asks to save it.
    assert "Not saved. Somebody else has made the mark “30”" in note(two, "101")
    assert "Not saved" in give(two, "101", "Very neat.", "Comment")
    assert stored(room, "101", "q2") == (30, "Very neat.")
    two.locator("[data-student='101']").get_by_role("button").click()
    two.locator("[data-student='101'] output:not(.failed)").wait_for()
    assert (note(two, "101"), stored(room, "101", "q2")) == ("Saved", (10, "Very neat."))


def test_what_is_saved_is_what_was_typed(page, room):
    visit(page, room, "q2")
    assert (give(page, "102", "1,5"), stored(room, "102", "q2")[0]) == ("Saved", 1.5)
    assert ("Not saved" in give(page, "102", "1,5,0"), stored(room, "102", "q2")[0]) == (True, 1.5)
    box(page, "102").click(click_count=3)
    page.keyboard.type("7")
    page.mouse.wheel(0, 240)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    page.locator("[data-student='102'] output:not(.failed):not(:empty)").wait_for()
    assert stored(room, "102", "q2")[0] == 7
    assert (give(page, "102", ""), rows_in(room.out)["102"].marks["q2"].points) == ("Saved", 35)


def test_a_box_is_its_students_through_back_reload_and_a_new_order(page, room):
    visit(page, room, "q1")
    give(page, "101", "11"), give(page, "101", "For A.", "Comment")
    page.get_by_role("link", name="q3", exact=True).click()
    (room.home / "r.csv").write_text("id,name\n103,Student C\n102,Student B\n101,Student A")
    room.grade({"bstudent_102_5002_a.ipynb": answered(room.blank)}, "--roster", room.home / "r.csv")
    for move in (page.go_back, page.reload):
        move()
        assert page.locator("main h2").first.inner_text() == "103 (Student C)"
        values = [box.input_value() for box in page.locator("[data-field]").all()]
        assert values == ["", "", "", "", "11", "For A."]


def test_a_changed_answer_is_not_marked_unseen_and_waits_for_a_decision(page, room):
    assert give(visit(page, room, "q1"), "103", "5") == "Saved"
    room.grade({"cstudent_LATE_103_5004_a.ipynb": answered(room.blank)})
    assert "This answer has changed" in give(page, "103", "6")
    page.on("dialog", lambda leave: leave.accept())
    give(visit(page, room, "q3"), "103", "25")
    assert (rows_in(room.out)["103"].total, rows_in(room.out)["103"].is_final) == (100, False)
    assert "An earlier answer was given: 5" in visit(page, room, "q1").inner_text("body")
    assert "its 5 does not count" in visit(page, room).inner_text("body")
    for label in ("Accept", "Waive"):
        with page.expect_navigation():
            page.get_by_role("button", name=label).click()
    row = rows_in(room.out)["103"]
    assert (row.state, row.is_late, row.is_final) == ("ok", False, True)
    with page.expect_navigation():
        page.get_by_role("button", name="Undo").first.click()
    assert not rows_in(room.out)["103"].is_final
