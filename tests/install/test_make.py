"""Which PyTorch `make` asks for, with a stand-in for Python that only notes its arguments."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="It runs make.")


@pytest.mark.parametrize(
    ("system", "has_gpu", "index_works", "asked"),
    [("Linux", 0, 1, 1), ("Linux", 0, 0, 1), ("Linux", 1, 1, 0), ("Darwin", 0, 1, 0)],
)
def test_linux_with_no_gpu_tries_the_cpu_build_and_goes_on(
    tmp_path, system, has_gpu, index_works, asked
):
    programs = {
        "python": f'echo "$@" >> calls; case "$*" in *--index-url*) exit {1 - index_works};; esac',
        "pip": "",
        "uname": f"echo {system}",
        "nvidia-smi": f"exit {1 - has_gpu}",
    }
    (folder := tmp_path / ".venv/bin").mkdir(parents=True)
    for name, code in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{code}\n")
        (folder / name).chmod(0o755)
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(Path(__file__).parents[2] / name, tmp_path)
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}
    subprocess.run(["make", "lab"], cwd=tmp_path, env=env, check=True, capture_output=True)
    *first, install, lab = (tmp_path / "calls").read_text().splitlines()
    assert [call.endswith("/whl/cpu torch") for call in first] == ([True] if asked else [])
    assert ("-e ." in install, lab) == (True, "-m lmcourse lab")
