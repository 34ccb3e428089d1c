"""Every page and deck of the site, as a browser shows it."""

import json
import re
import shutil

import nbformat
import pytest
from pypdf import PdfReader

from lmcourse.course.lessons import lessons
from lmcourse.course.workbook import tasks_of
from lmcourse.teach.site.decks import write_deck
from lmcourse.teach.site.frames import PLANS
from lmcourse.teach.site.handouts import find_browser, print_deck
from tests.checks.view import slides

pytestmark = pytest.mark.browser
# The bottom and right of each slide's content, with every fragment shown and every answer open.
MEASURE = """() => Reveal.getSlides().map((slide, i) => {
  Reveal.slide(i);
  slide.querySelectorAll("details:not(.code)").forEach(answer => answer.open = true);
  const boxes = [...slide.querySelectorAll(".cell, .cell :is(table, img, mjx-container > svg)")]
    .map(element => element.getBoundingClientRect());
  return {
    slide: i + 1,
    bottom: Math.max(...boxes.map(box => box.bottom)),
    right: Math.max(...boxes.map(box => box.right)),
    squeezed: [...slide.querySelectorAll(".cell > img")].some(image =>
      image.height < Math.min(350, image.width * image.naturalHeight / image.naturalWidth - 2)),
    footer: slide.querySelector("footer").getBoundingClientRect().top,
  };
})"""
# Text that is outside code and outputs, where a dollar sign would be mathematics left untypeset.
PROSE = """() => {
  const body = document.querySelector("article, .slides").cloneNode(true);
  body.querySelectorAll("pre, code, mjx-container, .mathjax_ignore table, div.cell_output")
    .forEach(element => element.remove());
  return body.textContent;
}"""


# Whatever reaches past the screen's edge, and is not in a box that scrolls.
CUT_OFF = """() => [...document.querySelectorAll("article *")].filter(element => {
  if (element.closest("mjx-assistive-mml, svg *") || !element.checkVisibility()) return false;
  let box = element;
  for (let up = element.parentElement; !up.matches("article"); up = up.parentElement) {
    if (getComputedStyle(up).overflowX == "auto") box = up;
  }
  return box.getBoundingClientRect().right > innerWidth + 1;
}).map(element => element.outerHTML.slice(0, 80))"""
# The texts whose contrast with the nearest filled background is under 4.5 to 1. Shaded words,
# whose colours are data and the same in both themes, need 3.
FAINT = """() => {
  const parts = color => color.match(/[\\d.]+/g).map(Number);
  const linear = v => v <= 10 ? v / 3294 : ((v / 255 + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  return [...document.querySelectorAll("article *")].filter(element => {
    const own = [...element.childNodes].some(node => node.nodeType == 3 && node.data.trim());
    if (!own || !element.checkVisibility()) return false;
    if (element.closest("mjx-container, .headerlink")) return false;
    let fill;
    for (let up = element; !fill || fill[3] < 0.5; up = up.parentElement)
      fill = parts(getComputedStyle(up).backgroundColor);
    const ratio = light(parts(getComputedStyle(element).color)) / light(fill);
    return Math.max(ratio, 1 / ratio) < (element.style.background ? 3 : 4.5);
  }).map(element => element.outerHTML.slice(0, 80));
}"""
SHRUNKEN = """() => [...document.querySelectorAll(".cell img")]
  .filter(image => image.getBoundingClientRect().width <
    (image.matches(".panels") ? 0.6 : 0.43) * image.naturalWidth * 90 / 140)
  .map(image => image.alt)"""
# Figures of one panel, which are drawn up to 780 pixels wide, that do not fit the screen.
SCROLLING = """() => [...document.querySelectorAll(".cell img[src$=png]")].filter(image =>
  image.naturalWidth * 90 / 140 < 780 && image.getBoundingClientRect().right > innerWidth)
  .map(image => image.alt)"""
# Formulas at well under their own size, and titles cut short in the links to the next pages.
SQUEEZED = """() => [
  ...[...document.querySelectorAll("article mjx-container > svg")]
    .filter(svg => svg.getBoundingClientRect().width < 0.7 * svg.width.baseVal.value),
  ...[...document.querySelectorAll(".prev-next-title")].filter(title =>
    title.scrollWidth > title.clientWidth || title.getBoundingClientRect().right > innerWidth),
].map(element => element.parentElement.textContent)"""
FAULTS = (CUT_OFF, FAINT, SHRUNKEN, SQUEEZED, SCROLLING)
# In a guide: code with more lines on the screen than in its text, and tables that scroll, but whose
# rows cover the shadow that says so.
WRAPPED = """() => [...document.querySelectorAll("article pre:not(#start *)")].filter(pre => {
  const lines = pre.textContent.trimEnd().split("\\n").length, style = getComputedStyle(pre);
  const height = pre.clientHeight - parseFloat(style.paddingTop) - parseFloat(style.paddingBottom);
  return Math.round(height / parseFloat(style.lineHeight)) > lines;
}).map(pre => pre.textContent)"""
COVERED = """() => [...document.querySelectorAll(".pst-scrollable-table-container")]
  .filter(box => box.scrollWidth > box.clientWidth).flatMap(box => [...box.querySelectorAll("tr")])
  .filter(row => getComputedStyle(row).backgroundColor != "rgba(0, 0, 0, 0)")
  .map(row => row.textContent)"""


def visit(page, url):
    """Load a page, and require that nothing failed, left the machine or stayed undrawn."""
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    page.goto(url)
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    assert (page.outside, faults) == ([], [])
    assert page.locator("[data-mjx-error], [data-mml-node=mtext][fill=red]").count() == 0
    assert page.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.src)") == []


def assert_has_the_maths_and_figures(page, lesson, hidden=()):
    cells = json.loads(lesson.read_text("utf-8"))["cells"]
    checks = {task.place + 1 for task in tasks_of(lesson)}
    cells = [cell for i, cell in enumerate(cells) if i not in checks]
    cells = [c for c in cells if c["metadata"]["slideshow"]["slide_type"] not in hidden]
    displayed = sum("".join(c["source"]).count("$$") for c in cells) // 2
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    alts = [o["metadata"]["image/png"]["alt"] for o in outputs if "image/png" in o.get("data", ())]
    assert page.locator("mjx-container[display] > svg").count() == displayed
    assert re.findall(r".{0,30}(?:\$|\\[(\[a-z]|<!--).{0,30}", page.evaluate(PROSE)) == []
    assert page.locator(".cell img").evaluate_all("all => all.map(image => image.alt)") == alts
    folded = [c for c in cells if "".join(c["source"]).startswith("# @title ")]
    assert (
        page.locator("details:is(.hide, .code):not([open]) .highlight").count() == len(folded) > 0
    )


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_a_lessons_page(page, address, lesson):
    asked = []
    page.on("request", lambda request: "/explorers/" in request.url and asked.append(request.url))
    visit(page, f"{address}/notebooks/{lesson.stem}.html")
    assert_has_the_maths_and_figures(page, lesson)
    assert asked == []  # An explorer loads only when it is reached.
    if lesson.stem in PLANS:
        page.locator(".explorer").scroll_into_view_if_needed()
        page.locator(".explorer[aria-busy=false]").wait_for()
    assert_reads_on_a_phone_in_the_dark(page)


def assert_reads_on_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.add_style_tag(content="* { transition: none !important }")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    assert (page.url, page.evaluate("document.documentElement.scrollWidth")) == (page.url, 390)
    assert [page.evaluate(fault) for fault in FAULTS] == [[]] * len(FAULTS)


def test_each_fault_on_a_phone_is_noticed(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, f"{address}/notebooks/{lessons()[1].stem}.html")
    assert_reads_on_a_phone_in_the_dark(page)
    page.add_style_tag(
        content="h1 { width: 500px; color: #333 !important } img { width: 200px !important }"
    )
    page.add_style_tag(content="img:not(.panels) { margin-left: 300px }")
    page.add_style_tag(content="mjx-container > svg { min-width: 0 !important }")
    assert [bool(page.evaluate(fault)) for fault in FAULTS] == [True] * len(FAULTS)


def test_on_a_phone_code_keeps_its_lines_and_a_formula_its_full_stop(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, f"{address}/notebooks/{lessons()[1].stem}.html")
    code = page.locator(".cell_input pre", has_text="def bigram_model")
    assert code.evaluate("pre => pre.scrollWidth > 1.5 * pre.clientWidth")
    after = page.locator("span.math").evaluate_all(
        "all => all.filter(f => !f.closest('.unbroken')).map(f => f.nextSibling?.data ?? '')"
    )
    assert [text for text in after if text.startswith((".", ","))] == []
    assert page.locator(".unbroken").count() > 10


def test_the_start_page_lies_between_pages_with_different_titles(page, address):
    visit(page, f"{address}/start.html")
    front, lesson = page.locator(".prev-next-title").all_text_contents()
    assert lesson == f"0. {front}"


def open_the_decks_explorer(page):
    at = page.evaluate("Reveal.getSlides().findIndex(slide => slide.querySelector('.explorer'))")
    page.evaluate("at => Reveal.slide(at)", at)
    page.locator(".explorer[aria-busy=false]").wait_for()
    return at


@pytest.mark.parametrize(("key", "by"), [("PageDown", 1), ("Space", 1), ("Shift+Space", -1)])
def test_after_a_slider_is_used_the_speakers_keys_still_turn_the_slide(page, address, key, by):
    visit(page, f"{address}/slides/01_probability_and_stop.html")
    at, slider = open_the_decks_explorer(page), page.get_by_label("decay", exact=True)
    slider.press("End")
    page.locator(".explorer [role=status]", has_text="never ends").wait_for()
    assert page.evaluate("Reveal.getIndices().h") == at
    slider.press(key)
    assert (page.evaluate("Reveal.getIndices().h"), slider.input_value()) == (at + by, "6")


def test_in_a_deck_a_list_keeps_its_arrows_and_a_text_box_its_spaces(page, address):
    visit(page, f"{address}/slides/13_comparison.html")
    at, names, box = (
        open_the_decks_explorer(page),
        page.locator("select"),
        page.get_by_label("prefix"),
    )
    for key in ("Home", "ArrowDown"):
        names.press(key)
    box.press("End")
    box.press_sequentially(" not f.")
    assert (names.input_value(), box.input_value()) == ("1", "we must not f.")
    assert page.evaluate("[Reveal.getIndices().h, Reveal.isPaused()]") == [at, False]


def spoken(page):
    """What Chromium gives a screen reader: each thing's role and name."""
    for node in page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]:
        role, name = (node.get(key, {}).get("value") for key in ("role", "name"))
        yield role, " ".join((name or "").split())


@pytest.mark.parametrize("folder", ["notebooks", "slides"])
def test_a_screen_reader_gets_values_titles_and_formulas(page, address, folder):
    visit(page, f"{address}/{folder}/14_attention.html")
    if folder == "slides":
        page.evaluate("Reveal.slide(Reveal.getSlides().findIndex(s => s.querySelector('h3 svg')))")
    heard = list(spoken(page))
    assert ("heading", "Dividing by the square root of d keeps the weights spread out") in [
        (role, name.removesuffix("#").strip()) for role, name in heard
    ]
    folds = [name for role, name in heard if role.startswith("DisclosureTriangle")]
    assert any(name.startswith("Figure: the largest weight") for name in folds)
    assert [name for name in folds if "Toggle" in name] == []
    open_the_decks_explorer(page) if folder == "slides" else page.locator(".explorer").hover()
    slider = page.get_by_role("slider", name="inverse temperature", exact=True)
    assert (slider.input_value(), slider.get_attribute("aria-valuetext")) == ("1", "8")


def overflowing(page):
    found = page.evaluate(MEASURE)
    return [s for s in found if s["bottom"] > s["footer"] + 4 or s["right"] > 1280 or s["squeezed"]]


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_a_deck(page, address, lesson):
    visit(page, f"{address}/slides/{lesson.stem}.html")
    assert_has_the_maths_and_figures(page, lesson, hidden=["skip"])
    assert page.evaluate("Reveal.getTotalSlides()") == len(slides(nbformat.read(lesson, 4)))
    assert page.locator(".notes mjx-assistive-mml").count() == 0  # Or the speaker sees it twice.
    if lesson.stem in PLANS:
        open_the_decks_explorer(page)
    assert overflowing(page) == []


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_a_handout_has_each_slide_whole_on_a_page(site, lesson):
    pages = [page.extract_text() for page in PdfReader(site / f"slides/{lesson.stem}.pdf").pages]
    assert len(pages) == len(slides(nbformat.read(lesson, 4)))
    assert [n for n, text in enumerate(pages, 1) if f"· {n}" not in text or "$$" in text] == []


def test_an_overflowing_slide_is_noticed(page, address):
    visit(page, f"{address}/slides/{lessons()[1].stem}.html")
    page.evaluate("document.querySelector('section .cell').append('Too long. '.repeat(300))")
    assert [slide["slide"] for slide in overflowing(page)] == [1]
    page.evaluate("document.querySelector('.cell > img').before('Too long. '.repeat(150))")
    assert [slide["squeezed"] for slide in overflowing(page)] == [False, True]


def test_a_long_slide_of_a_lecturers_own_keeps_its_text_and_its_figure(page, site, tmp_path):
    lesson = nbformat.read(lessons()[1], 4)
    drawn = next(c for c in lesson.cells if "image/png" in str(c.get("outputs")))
    drawn.metadata = {}
    text = nbformat.v4.new_markdown_cell(f"# Long\n\n{'Too long. ' * 300}\n\nThe last line.")
    lesson.cells = [text, drawn, nbformat.v4.new_markdown_cell("# Short")]
    shutil.copytree(site / "_static", tmp_path / "_static")
    deck = write_deck("long", lesson, tmp_path / "slides")
    shutil.copy(site / "slides/deck.css", deck.parent)
    page.goto(deck.as_uri())
    page.locator("section.long").wait_for()
    assert page.locator("img").bounding_box()["height"] > 250
    print_deck(deck, find_browser())
    *long, short = (sheet.extract_text() for sheet in PdfReader(deck.with_suffix(".pdf")).pages)
    assert ("The last line." in "".join(long), short.split()[0]) == (True, "Short")


def test_the_other_pages(page, address, site):
    others = [*site.glob("*.html"), *site.glob("api/*.html"), *site.glob("docs/*.html")]
    others += site.glob("homework/*.html")
    others.append(site / "notebooks/glossary.html")
    assert len(others) > 15
    for path in others:
        visit(page, f"{address}/{path.relative_to(site).as_posix()}")
        assert_reads_on_a_phone_in_the_dark(page)
        assert (page.evaluate(WRAPPED), page.evaluate(COVERED)) == ([], [])


def test_wrapped_code_and_a_covered_shadow_are_noticed(page, address):
    visit(page, f"{address}/docs/package.html")
    page.set_viewport_size({"width": 390, "height": 800})
    page.add_style_tag(content="pre { white-space: pre-wrap }")
    page.add_style_tag(content=".bd-article .table tbody tr { background: #eee !important }")
    assert page.evaluate(WRAPPED)
    assert page.evaluate(COVERED)


def test_search_finds_the_lesson_and_the_reference(page, address):
    visit(page, f"{address}/search.html?q=NGramLM")
    page.locator("#search-results a[href*='api/lmcourse.html#lmcourse.NGramLM']").first.wait_for()
    page.locator("#search-results a[href*='03_counting']").first.wait_for()
    assert page.outside == []
