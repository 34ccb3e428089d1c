"""Lending the largest libraries to a new environment, which saves unpacking gigabytes."""

import shutil
import sysconfig
from importlib.metadata import distribution, requires
from pathlib import Path

from packaging.requirements import Requirement

LARGE = {"torch", "numpy", "scipy", "numba", "matplotlib"}


def needed_by(name, extras=()):
    """What a package requires on this machine, with these extras."""
    for requirement in map(Requirement, requires(name) or ()):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield requirement


def lend_large_libraries(environment):
    """Link them in, with what they need. Nothing is lent that pip would not have installed.

    The links have a folder of their own. An installer would write through one in site-packages.
    """
    waiting = [needed for needed in needed_by("lmcourse") if needed.name in LARGE]
    [theirs] = environment.glob("lib/*/site-packages")
    ours, seen = Path(sysconfig.get_path("purelib")), set()
    (lent := environment / "lent").mkdir()
    (theirs / "lent.pth").write_text(str(lent))
    while waiting:
        needed = waiting.pop()
        if needed in seen or needed.name == "setuptools":  # A new environment may have its own.
            continue
        seen.add(needed)
        waiting += needed_by(needed.name, needed.extras)
        tops = {file.parts[0] for file in distribution(needed.name).files}
        for top in tops - {"..", "__pycache__"}:
            if top.endswith(".dist-info"):
                shutil.copytree(ours / top, theirs / top, dirs_exist_ok=True)
            elif not (lent / top).exists():
                (lent / top).symlink_to(ours / top)
