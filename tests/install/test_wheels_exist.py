"""Each system that the Start page names has a wheel of every dependency, so nothing is compiled."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from lmcourse.teach.site.downloads import PYTHON, cpu_torch

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]
LINUX = "x86_64-manylinux_2_28"


def resolve(system, python, constraints=ROOT / "constraints.txt"):
    command = [sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml"]
    command += ["--only-binary=:all:", f"--python-platform={system}", f"--python-version={python}"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0", "UV_PYTHON_DOWNLOADS": "never"}
    return subprocess.run(
        [*command, "-c", constraints], env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    "system", [LINUX, "aarch64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
)
def test_a_students_own_computer(system):
    done = resolve(system, f"{PYTHON}.9")
    assert done.returncode == 0, done.stderr
    pins = {line.split()[0] for line in (ROOT / "constraints.txt").read_text().splitlines()}
    needed = {line for line in done.stdout.splitlines() if "==" in line}
    assert [n for n in needed - pins if not n.startswith(("nvidia-", "cuda-", "triton"))] == []


@pytest.mark.parametrize("python", ["3.12", "3.13", "3.14"])
def test_a_hub_where_only_torch_is_pinned(python, tmp_path):
    (tmp_path / "pins.txt").write_text(cpu_torch().split()[1])
    done = resolve(LINUX, python, tmp_path / "pins.txt")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("system", ["aarch64-pc-windows-msvc", "x86_64-apple-darwin"])
def test_the_systems_that_the_page_steers_round_do_lack_a_wheel(system):
    done = resolve(system, f"{PYTHON}.9")
    assert (done.returncode, "wheels" in done.stderr) == (1, True)
