"""A lesson in a real JupyterLab: read, run, dragged and presented."""

from itertools import cycle, islice

import nbformat
import pytest

from lmcourse.course.lessons import lessons
from tests.browser.jupyter import (
    FITS,
    command,
    go_to_slide,
    serving,
    start_slides,
    wait_for_the_kernel,
)
from tests.checks.browser import new_page
from tests.checks.view import slides

pytestmark = pytest.mark.browser
PICTURE = "img.widget-image"
ON_SLIDE = ".jp-Cell:visible"
CUT_SHORT = """() => [...document.querySelectorAll(".widget-label, .widget-readout")]
  .filter(label => label.scrollWidth > label.clientWidth + 1).map(label => label.textContent)"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def opened(browser, home):
    """The lesson as it is stored. Every test uses this one page, so their order matters."""
    with serving(home, "lab", home / "lessons", "--LabApp.expose_app_in_browser=True") as url:
        page = new_page(browser)
        page.goto(f"{url}/lab/tree/01_probability_and_stop.ipynb?token=test")
        wait_for_the_kernel(page)
        yield page
        page.close()


@pytest.fixture(scope="module")
def lesson(opened):
    """The same page, once every cell has been run."""
    command(opened, "notebook:run-all-cells")
    return opened


def drag_and_see_the_picture_change(page, by):
    picture, handle = page.locator(PICTURE), page.locator(".noUi-handle").first
    handle.scroll_into_view_if_needed()
    before, line = picture.screenshot(), page.locator(".widget-html [role=status]").inner_text()
    handle.hover()
    page.mouse.down()
    page.mouse.move(handle.bounding_box()["x"] + by, handle.bounding_box()["y"], steps=3)
    page.mouse.up()
    page.locator(".widget-html [role=status]", has_not_text=line).wait_for()
    wait_for_the_kernel(page)
    page.wait_for_function(f"document.querySelector('{PICTURE}').naturalWidth > 0")
    assert picture.screenshot() != before


def test_an_explorer_opens_as_a_still_picture(opened):
    still = opened.locator(".jp-CodeCell", has_text="explore.stop()").locator("img")
    assert still.evaluate("image => image.naturalWidth") > 500
    assert opened.locator(PICTURE).count() == 0


def test_plotting_and_checks_open_folded(opened):
    cell = opened.locator(".jp-CodeCell", has_text="@title Figure: the tree of sentences")
    cell.scroll_into_view_if_needed()
    assert cell.locator("img").is_visible()
    assert "sentence_tree" not in cell.inner_text()
    cell.locator(".jp-InputPlaceholder .jp-Placeholder-content").click()
    cell.locator(".cm-editor", has_text="sentence_tree").wait_for()


def test_slides_start_after_run_all_and_every_key_press_changes_them(lesson):
    notebook = nbformat.read(lessons()[1], 4)
    number, last = start_slides(lesson), len(slides(notebook))
    assert number.inner_text() == f"1 / {last}"
    kinds = [cell.metadata.slideshow.slide_type for cell in notebook.cells]
    seen = [lesson.locator(ON_SLIDE).all_inner_texts()]
    for key in islice(
        cycle(["Space", "PageDown", "ArrowRight"]), last - 1 + kinds.count("fragment")
    ):
        for stray in ("x", "a", "Enter"):
            lesson.keyboard.press(stray)
        lesson.keyboard.press(key)
        seen.append(lesson.locator(ON_SLIDE).all_inner_texts())
        assert seen[-1] != seen[-2]
    assert number.inner_text() == f"{last} / {last}"
    for key, shown in zip(["Shift+Space", "PageUp", "ArrowLeft"], seen[-2::-1], strict=False):
        lesson.keyboard.press(key)
        assert lesson.locator(ON_SLIDE).all_inner_texts() == shown
    lesson.keyboard.press("Escape")
    assert lesson.locator(".jp-Cell:visible").count() == len(notebook.cells)


def layout(page):
    parts = (".jp-NotebookPanel-toolbar", ".jp-Notebook", ".jp-NotebookPanel")
    return [page.locator(part).bounding_box() for part in parts]


@pytest.mark.parametrize("by_key", [True, False])
def test_leaving_the_slides_gives_the_notebook_its_layout_back(lesson, by_key):
    before = layout(lesson)
    start_slides(lesson)
    lesson.set_viewport_size({"width": 1024, "height": 768})  # As a projector may make it.
    lesson.wait_for_function("document.querySelector('.lmcourse-slides').offsetWidth == 1024")
    lesson.set_viewport_size({"width": 1280, "height": 720})
    lesson.keyboard.press("Escape") if by_key else lesson.get_by_title("Leave the slides").click()
    width = f"document.querySelector('.jp-Notebook').offsetWidth == {round(before[1]['width'])}"
    lesson.wait_for_function(width, timeout=20_000)
    assert (layout(lesson), before[1]["width"] < 1100) == (before, True)
    assert lesson.get_by_role("button", name="Present", exact=True).is_visible()


@pytest.mark.parametrize("fold", ["Escape", "button", "PageDown"])
def test_unfolded_code_leaves_its_figure_whole_and_folds_again(lesson, fold):
    number = go_to_slide(lesson, "To write a sentence")
    cell = lesson.locator(".jp-CodeCell", has_text="@title Figure: the tree of sentences")
    while not cell.is_visible():
        lesson.keyboard.press("PageUp")
    picture, slide = cell.locator("img"), number.inner_text()
    height = picture.bounding_box()["height"]
    cell.locator(".jp-InputPlaceholder .jp-Placeholder-content").click()
    cell.locator(".cm-editor").wait_for()
    lesson.wait_for_function(FITS, timeout=20_000)
    assert picture.bounding_box()["height"] > height / 2
    if fold == "button":
        lesson.get_by_role("button", name="Fold", exact=True).click()
    else:
        lesson.keyboard.press(fold)
    if fold == "PageDown":
        lesson.keyboard.press("PageUp")
    assert (cell.locator(".cm-editor").is_visible(), number.inner_text()) == (False, slide)
    assert picture.bounding_box()["height"] == pytest.approx(height, abs=2)
    lesson.keyboard.press("Escape")


def test_the_picture_comes_to_life_when_the_lesson_is_run(lesson):
    drag_and_see_the_picture_change(lesson, by=-12)
    assert lesson.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    assert lesson.outside == []


def test_a_slide_has_large_text_and_live_sliders_that_leave_the_clicker_alone(lesson):
    size = "e => parseFloat(getComputedStyle(e).fontSize)"
    question = lesson.locator(".jp-RenderedMarkdown p", has_text="Play.")
    assert question.evaluate(size) < 18
    question.click()
    number = start_slides(lesson)
    lesson.locator(f"{ON_SLIDE} {PICTURE}").wait_for()
    assert question.evaluate(size) > 22
    boxes = [cell.bounding_box() for cell in lesson.locator(ON_SLIDE).all()]
    assert (len(boxes), boxes[0]["y"] >= 0) == (2, True)  # The question and the explorer.
    assert boxes[1]["y"] + boxes[1]["height"] <= number.bounding_box()["y"]
    assert lesson.evaluate(CUT_SHORT) == []
    drag_and_see_the_picture_change(lesson, by=40)
    values, slide = lesson.locator(".widget-readout").all_text_contents(), number.inner_text()
    lesson.locator(".noUi-handle").first.press("PageDown")
    assert number.inner_text() != slide
    assert lesson.locator(".widget-readout").all_text_contents() == values
    lesson.keyboard.press("Escape")


def test_a_lesson_that_was_run_and_saved_opens_with_its_picture_in_a_new_kernel(lesson, home):
    lesson.locator(PICTURE).wait_for()
    for name in ("docmanager:save", "notebook:shutdown-kernel"):
        command(lesson, name)
    assert "model_id" in next(home.glob("lessons/01_*")).read_text("utf-8")
    lesson.reload()
    wait_for_the_kernel(lesson)
    cell = lesson.locator(".jp-CodeCell", has_text="explore.stop()")
    cell.locator(".jp-RenderedImage img").wait_for()
    assert "model not found" not in cell.inner_text()


def test_of_nbgrader_only_the_authors_toolbar_is_left(opened):
    pytest.importorskip("nbgrader", reason="homework needs the 'grading' extra")
    plugins = opened.evaluate("jupyterapp.listPlugins().filter(id => id.includes('nbgrader'))")
    assert plugins == ["@jupyter/nbgrader:create-assignment"]
    assert opened.get_by_text("Validate", exact=True).count() == 0
