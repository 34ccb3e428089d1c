"""A student's first task in a real JupyterLab: blank, wrong, helped and then right."""

import pytest

from tests.browser.jupyter import command, serving, wait_for_the_kernel

pytestmark = pytest.mark.browser
ERROR = "[data-mime-type='application/vnd.jupyter.stderr']"


def test_a_task_goes_from_blank_to_passing_with_no_traceback(page, tmp_path):
    def write_and_run(code):
        task.locator(".cm-line").last.click()
        page.keyboard.press("End")
        page.keyboard.press("Shift+Home")
        page.keyboard.insert_text(code)
        command(page, "notebook:run-cell-and-select-next")
        command(page, "notebook:run-cell")

    with serving(tmp_path, "lab", tmp_path / "mine", "--LabApp.expose_app_in_browser=True") as url:
        page.goto(f"{url}/lab/tree/workbook/01_probability_and_stop.ipynb?token=test")
        wait_for_the_kernel(page)
        task = page.locator(".jp-CodeCell", has_text="def probability(")
        check = page.locator(".jp-CodeCell", has_text="Check: probability")
        command(page, "notebook:run-all-cells")
        check.scroll_into_view_if_needed()
        [line] = check.locator(ERROR).inner_text().strip().splitlines()
        assert line.startswith("Your turn: in probability")
        assert page.locator(ERROR).count() == 1

        write_and_run("return math.prod(factor(a, b) for a, b in pairwise(words))")
        check.locator(ERROR, has_text="Put START before it.").wait_for()

        hint = page.locator("details p", has_text="Start with a result of 1.")
        answer = page.locator(".jp-RenderedMarkdown pre", has_text="result *= factor")
        assert (hint.is_visible(), answer.is_visible()) == (False, False)
        page.locator("summary", has_text="Hint").first.click()
        assert (hint.is_visible(), answer.is_visible()) == (True, False)

        write_and_run("return math.prod(factor(a, b) for a, b in pairwise([START, *words]))")
        check.get_by_text("The check passes.").wait_for()
        assert page.locator(ERROR).count() == 0
        page.goto("about:blank")
