"""The teaching guide's live changes, made in JupyterLab's slides as a lecturer would make them."""

import pytest

from lmcourse.course.lessons import lessons
from tests.browser.jupyter import FITS, command, go_to_slide, serving, wait_for_the_kernel
from tests.guide import rows_under

pytestmark = pytest.mark.browser
QUICK = (3, 5, 9)  # Between them: two slides, a figure that is a fragment, and printed text.
ROWS = [
    pytest.param(
        row, id=str(row["Lesson"]), marks=() if row["Lesson"] in QUICK else pytest.mark.live
    )
    for row in rows_under("Before class")
]
# Selects the last place where a text stands in the slide's code, as dragging over it would.
SELECT = """text => {
  const {editor} = jupyterapp.shell.currentWidget.content.widgets.findLast(cell =>
    cell.hasClass("lmcourse-shown") && !cell.inputHidden && cell.model.type == "code"
    && cell.model.sharedModel.source.includes(text));
  const at = editor.model.sharedModel.source.lastIndexOf(text);
  const [start, end] = [at, at + text.length].map(offset => editor.getPositionAt(offset));
  editor.focus();
  editor.setSelection({start, end});
}"""
IS_DONE = "![...document.querySelectorAll('.jp-InputPrompt')].some(p => /\\*/.test(p.textContent))"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with serving(home, "lab", home / "lessons", "--LabApp.expose_app_in_browser=True") as url:
        yield url


def seen(page):
    outputs = page.locator(".lmcourse-shown .jp-OutputArea")
    return outputs.evaluate_all(
        "all => all.map(o => o.innerText + (o.querySelector('img')?.src ?? ''))"
    )


def wait_for_the_run(page):
    page.wait_for_function(f"!({IS_DONE})", timeout=20_000)
    page.wait_for_function(IS_DONE, timeout=900_000)


@pytest.mark.parametrize("row", ROWS)
def test_the_room_sees_the_change(page, url, row, tmp_path):
    page.goto(f"{url}/lab/tree/{lessons()[row['Lesson']].name}?token=test&reset")
    wait_for_the_kernel(page)
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
    wait_for_the_run(page)
    go_to_slide(page, row["Slide"].strip('"'))
    on_the_next = "next slide" in row["The room sees"]
    before = seen(page)
    if on_the_next:
        page.keyboard.press("PageDown")
        before = seen(page)
        page.keyboard.press("PageUp")
    if "Unfold" in row["The room sees"]:
        page.locator(".lmcourse-shown .jp-InputPlaceholder .jp-Placeholder-content").click()
    page.evaluate(SELECT, row["Change"].strip("`"))
    page.keyboard.insert_text(row["To, for example"].strip("`"))
    page.keyboard.press("Shift+Enter")
    if on_the_next:
        page.keyboard.press("PageDown")
        page.get_by_role("button", name="Run", exact=True).click()
    page.wait_for_function(IS_DONE, timeout=900_000)
    wait_for_the_kernel(page)
    page.wait_for_function(FITS, timeout=20_000)
    page.screenshot(path=tmp_path / "slide.png")
    assert (seen(page) != before, any(seen(page))) == (True, True)
    assert page.locator(".lmcourse-shown [data-mime-type$=error]:has(.ansi-red-fg)").count() == 0
    if row["Lesson"] == 9:
        assert (before[-1].strip(), seen(page)[-1].strip()) == ("6.0", "3.0")
    page.keyboard.press("Escape")
    command(page, "notebook:shutdown-kernel")
