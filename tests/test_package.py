"""The package's shape: what it imports, and in which direction."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import lmcourse as lm

ROOT = Path(lm.__file__).parent
LAYERS = ["text", "models", "evaluate", "show", "course", "cli"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("path", sorted(ROOT.rglob("*.py")), ids=lambda p: str(p.relative_to(ROOT)))
def test_imports_run_one_way(path):
    layer = path.relative_to(ROOT).parts[0].removesuffix(".py")
    later = LAYERS[LAYERS.index(layer) + 1 :] if layer in LAYERS else []
    forbidden = [f"lmcourse.{name}" for name in later]
    forbidden += [] if layer == "show" else ["matplotlib", "ipywidgets"]
    assert [name for name in imports(path) if name.startswith(tuple(forbidden))] == []


def run(code):
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    assert result.stderr == ""
    return result.stdout.strip()


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, lmcourse; print(*{'torch', 'matplotlib', 'numba', 'pandas'} & {*sys.modules})"
    )
    assert run(code) == ""


def test_everything_but_the_networks_works_without_torch():
    code = """
import sys

class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoTorch())
import lmcourse as lm, lmcourse.autodiff, lmcourse.cli, lmcourse.optimize
toy = lm.load_corpus("toy")
lm.Mixture([lm.NGramLM().fit(toy), lm.LogLinearLM().fit(toy)]).fit(toy).sample()
try:
    lm.RNNLM
except lm.CourseError as error:
    print(error)
"""
    assert run(code) == "RNNLM needs PyTorch. Run: pip install torch"


def test_every_public_name_exists():
    assert [name for name in lm.__all__ if not hasattr(lm, name)] == []
