"""The package's shape: what it imports, and in which direction."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import lmcourse as lm
from lmcourse.models.families import FAMILIES

ROOT = Path(lm.__file__).parent
# From the bottom up. A module may import those of its own layer, and of any before it.
LAYERS = [
    ["errors", "files", "version"],
    ["text", "optimize", "autodiff"],
    ["models"],
    ["evaluate", "bits", "embeddings"],
    [""],  # lmcourse/__init__.py
    ["show"],
    ["course"],
    ["teach"],
    ["cli", "__main__"],
]
SOURCES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    ): path.read_text("utf-8")
    for path in sorted(ROOT.rglob("*.py"))
}


def imports(source, modules=SOURCES):
    """The modules that `source` imports anywhere: inside functions, and for type hints, too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "Write imports in full."
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in modules else node.module


def graph_of(sources):
    return {name: set(imports(source, sources)) for name, source in sources.items()}


def ring_in(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


GRAPH = graph_of(SOURCES)
GRAPH["lmcourse.models.storage"] |= {f"lmcourse.models.{module}" for module in FAMILIES.values()}


def layer_of(module):
    part = [*module.split("."), ""][1]
    [number] = [n for n, parts in enumerate(LAYERS) if part in parts]
    return number


@pytest.mark.parametrize("module", SOURCES)
def test_imports_run_one_way(module):
    ours = {name for name in GRAPH[module] if name.split(".")[0] == "lmcourse"}
    assert ours - SOURCES.keys() == set()
    assert {name for name in ours if layer_of(name) > layer_of(module)} == set()
    if not module.startswith("lmcourse.show"):
        assert [
            name for name in GRAPH[module] if name.startswith(("matplotlib", "ipywidgets"))
        ] == []


def test_no_files_import_each_other_in_a_ring():
    assert ring_in(GRAPH) is None


@pytest.mark.parametrize(
    "back",
    ["import p.a", "def f():\n    from p import a", "if TYPE_CHECKING:\n    from p.a import A"],
)
def test_a_ring_is_noticed_wherever_the_import_stands(back):
    sources = {"p.a": "from p.b import B", "p.b": "import p.c", "p.c": back}
    assert set(ring_in(graph_of(sources))) == set(sources)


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


@pytest.mark.slow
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
