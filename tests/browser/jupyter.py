"""Starting an `lmcourse` command that serves Jupyter, with settings of its own."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

FITS = """() => {
  const slide = document.querySelector(".lmcourse-slides .jp-WindowedPanel-outer");
  return slide.scrollHeight <= slide.clientHeight + 2;
}"""


@contextmanager
def serving(home, *command, python=sys.executable):
    """Yield the server's address. The deck remembers its mode, so each run needs a fresh `home`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in folders}
    flags = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=test"]
    flags.append("--LabApp.extension_manager=readonly")  # The default one would ask PyPI.
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            [python, "-m", "lmcourse", *map(str, command), *flags],
            env=environment,
            cwd=home,
            stdout=log,
            stderr=log,
        )
    try:
        for _ in range(1200):
            assert server.poll() is None, (home / "server.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def wait_for_the_kernel(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )


def start_slides(page):
    """Returns the slide's number."""
    page.get_by_role("button", name="Present", exact=True).click()
    return page.locator(".lmcourse-slides > nav output")


def go_to_slide(page, title):
    """Present the slide whose title starts so, with all its fragments."""
    page.locator(".jp-Notebook :is(h2, h3)", has_text=re.compile(f"^{re.escape(title)}")).click()
    number = start_slides(page)
    slide = number.inner_text()
    while number.inner_text() == slide:
        page.keyboard.press("PageDown")
    page.keyboard.press("PageUp")
    return number


def command(page, name):
    """Run one of JupyterLab's commands to its end."""
    start = (
        "name => { window.done = false; jupyterapp.commands.execute(name).then(() => done = true) }"
    )
    page.evaluate(start, name)
    page.wait_for_function("window.done")
