import pytest

from tests.serving import served


@pytest.fixture(scope="module")
def address(browser, site):
    with served(site) as url:
        yield url
