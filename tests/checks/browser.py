"""A headless Chromium that can reach nothing but this machine."""

from urllib.parse import urlsplit

import pytest

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",  # Emulating one is slower than drawing without it.
    # Playwright's own way to block requests would turn off the cache.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


@pytest.fixture(scope="module")
def browser():
    """A window of 1280 by 720. A file's pages share its cache."""
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need playwright")
    # Here, as a plugin is loaded before numpy's threads are set.
    from lmcourse.teach.site.handouts import find_browser

    program = find_browser()
    if program is None:
        pytest.skip("browser tests need Chromium or Chrome, on the PATH or named in CHROMIUM")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=FLAGS)
        context = chromium.new_context(viewport={"width": 1280, "height": 720})
        context.set_default_timeout(120_000)
        yield context
        chromium.close()


def new_page(browser):
    """`page.outside` lists its requests to other machines, which are blocked."""
    page = browser.new_page()
    page.outside = []

    def note(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            page.outside.append(request.url)

    page.on("request", note)
    return page


@pytest.fixture
def page(browser):
    with new_page(browser) as page:
        yield page
