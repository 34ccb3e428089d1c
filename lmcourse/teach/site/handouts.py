"""A deck as a PDF, printed by Chromium or Chrome. The rules for printing are in deck.css."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from lmcourse.errors import CourseError

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_FLAGS = (
    *("--headless", "--disable-gpu", "--no-first-run", "--no-pdf-header-footer"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--virtual-time-budget=20000",  # Until the formulas are typeset.
)


def find_browser() -> str | None:
    """The one named in the variable CHROMIUM, or else the first that is installed."""
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _PROGRAMS)), None)


def print_deck(deck: Path, browser: str) -> None:
    """Write the PDF beside the deck."""
    pdf = deck.with_suffix(".pdf")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        places = [f"--user-data-dir={profile}", f"--print-to-pdf={pdf}", f"{deck.as_uri()}?handout"]
        try:
            command = [browser, *_FLAGS, *as_root, *places]
            subprocess.run(command, capture_output=True, timeout=300, check=False)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CourseError(f"{browser} did not run ({error}). Try --no-pdf.") from error
    if not pdf.exists():
        raise CourseError(
            f"{browser} did not print {deck.name}. Name another in CHROMIUM, or try --no-pdf."
        )
