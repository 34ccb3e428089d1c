"""Which tests each command runs, and how they are shared among the cores."""

import os

import pytest

# Left out unless `--also` names them.
EXTRA = {
    "browser": "needs Chromium",
    "install": "installs the package in a new environment, which needs a network",
    "live": "makes a live change in a long lesson, which it must run first",
}
# A file's tests share what it trains or grades, so each file goes whole to one worker. These go
# first, so that the short files can even out the end.
LONGEST = (
    "18_",
    "17_",
    "19_",
    "install/test_installed",
    "15_",
    "10_",
    "07_",
    "12_",
    "14_",
    "13_",
    "test_release.py",
    "test_any_history",
    "test_grade.py",
    "test_questions",
    "browser/",
    "test_colab",
    "06_",
    "16_",
    "11_",
    "09_",
    "test_checks_fail",
    "test_explore",
)

if "PYTEST_XDIST_WORKER" in os.environ:  # Before numpy is imported. Kernels inherit these.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--also", default="", help=f"with commas, any of: {', '.join(EXTRA)}")


def pytest_configure(config):
    for name, meaning in {"slow": "left out of `make quick`", **EXTRA}.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    if unknown := set(config.getoption("--also").split(",")) - {"", *EXTRA}:
        raise pytest.UsageError(f"--also takes {', '.join(EXTRA)}, and not {', '.join(unknown)}.")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    unwanted = EXTRA.keys() - config.getoption("--also").split(",")
    left_out = {item for item in items if any(map(item.get_closest_marker, unwanted))}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
    if "PYTEST_XDIST_WORKER" in os.environ:
        items.sort(key=_place)


def _place(item):
    file = item.nodeid.partition("::")[0]
    return next((n for n, part in enumerate(LONGEST) if part in file), len(LONGEST))
