"""Serving a folder from this machine, and following its links."""

import re
from contextlib import contextmanager
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

URL = "https://course.example/lm"  # What the tests' site is built for.


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(folder):
    """Yield the folder's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def broken_links(site):
    pages = {path: path.read_text("utf-8") for path in site.resolve().rglob("*.html")}
    for path, html in pages.items():
        for link in re.findall(r'<\w[^<>]* (?:href|src)="([^"]*)"', html):
            url = urlsplit(unescape(link))
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if url.scheme or "_static" in path.parts:  # The theme ships some of its templates.
                continue
            anchor = f'id="{unquote(url.fragment)}"' if url.fragment else ""
            if not target.exists() or anchor not in pages.get(target, anchor):
                yield f"{path.name}: {link}"
