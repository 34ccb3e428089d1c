"""Serves the marker's pages from Jupyter, which brings the token and its other guards."""

import re
import secrets
from functools import lru_cache, partial
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_path_join
from tornado import web

from lmcourse.errors import CourseError
from lmcourse.teach.grading import marking
from lmcourse.teach.grading.entering import ClashError, decide, give
from lmcourse.teach.grading.folder import RECORDS, Folder, claimed
from lmcourse.teach.grading.hand import DECISIONS
from lmcourse.teach.grading.pages import page
from lmcourse.teach.grading.reports import report

PAGE = "/marking"


class Marking(JupyterHandler):
    """The server's root is a grading folder."""

    @property
    def folder(self) -> Folder:
        """Opened anew after each `grade`."""
        out = Path(self.settings["serverapp"].root_dir)
        return _opened(out, *(p.stat().st_mtime_ns for p in out.glob(f"{RECORDS}/class.json")))

    @web.authenticated
    def get(self) -> None:
        """The overview, a question, or a file that came beside a notebook."""
        nonce, token = secrets.token_hex(), self.xsrf_form_html()
        self.set_header("Cache-Control", "no-store")  # Back must show the marks as they are now.
        try:
            if re.fullmatch("[0-9a-f]{64}", digest := self.get_argument("file", "")):
                name = quote(self.get_argument("name"), safe="")
                self.set_header("Content-Type", "application/octet-stream")
                self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{name}")
                self.write(self.folder.attempts.load(digest))
            elif (name := self.get_argument("question", "")) in self.folder.assignment.points:
                self.write(
                    marking.question(self.folder, name, token, nonce).encode(errors="replace")
                )
            else:
                self.write(marking.overview(self.folder, token, nonce).encode(errors="replace"))
        except CourseError as error:
            self._say(400, str(error))

    @web.authenticated
    def post(self) -> None:
        """Store one field, or write the reports."""
        get = partial(self.get_argument, strip=False)
        field, is_a_box = get("field"), get("field") in ("points", "comment")
        try:
            if is_a_box:
                texts = {name: get(name) for name in ("answer", "field", "seen", "typed")}
                self.write({"now": give(self.folder, get("student"), get("question"), **texts)})
            elif field in DECISIONS:
                decide(
                    self.folder, get("student"), basis=get("basis"), field=field, value=get("typed")
                )
                self.redirect(self.request.path, status=303)
            else:
                with claimed(self.folder.out):
                    report(self.folder)
                said = escape(f"Wrote grades.csv and the feedback, in {self.folder.out}.")
                self.write(page("Done", f'<p>{said}<p><a href="?">Back to the class</a>'))
        except ClashError as error:
            self._say(409, {"error": str(error), "now": error.now})
        except CourseError as error:
            self._say(400, {"error": str(error)} if is_a_box else str(error))

    def _say(self, status: int, words: str | dict[str, str]) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.write(words)


@lru_cache(maxsize=1)
def _opened(out: Path, *_last_graded: int) -> Folder:
    return Folder.reopen(out)


def _load_jupyter_server_extension(server: Any) -> None:
    server.web_app.add_handlers(".*$", [(url_path_join(server.base_url, PAGE), Marking)])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
