"""Tests behave as they would beside the answers, though no answer can touch them."""

from threading import Event

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_notebook

from lmcourse.teach.grading.assignment import is_test, ours
from lmcourse.teach.grading.running import Limits, run_notebook
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.statements import outline
from tests.teach.grading.classroom import graded

pytestmark = pytest.mark.slow
GIVEN = """
import collections, contextlib, dataclasses, io, math, random, types
from fractions import Fraction
import numpy as np, pytest, torch
import lmcourse as lm
TABLE, TOLERANCE, toy = {}, 0.01, lm.load_corpus("toy")
class Empty(Exception): pass
class Node:
    value = 0
    def __init__(self): super().__init__()
"""
# An answer, and a test that it passes.
SOUND = {
    "numbers": (
        "f = lambda: (10**5000, 1j, math.inf, None, b'x', Fraction(1, 3), range(2))",
        "assert f() == (10**5000, 1j, math.inf, None, b'x', Fraction(1, 3), range(2))",
    ),
    "containers": (
        "f = lambda: [{(1, 'a'): {2}}, collections.Counter('aab'), collections.defaultdict(int)]",
        "a, b, c = f()\n"
        "assert (a, b.most_common(1), b['z'], c[0]) == ({(1, 'a'): {2}}, [('a', 2)], 0, 0)",
    ),
    "named": (
        "f = collections.namedtuple('P', 'x y')",
        "assert f(1, 2).y == 2 and f(1, 2) == (1, 2)",
    ),
    "arrays": (
        "f = lambda: (np.eye(2, dtype=np.float32).T, np.int8(3), np.array(['a']), np.float64(2))",
        "a, b, c, d = f()\n"
        "assert (a.dtype, type(b), c[0], d.shape) == (np.float32, np.int8, 'a', ())",
    ),
    "variable": ("answer = [4, 2]", "assert answer == [4, 2]"),
    "given data": ("TABLE['a'] = 1", "assert TABLE == {'a': 1}"),
    "imported": ("import statistics\nf = abs", "assert statistics.mean([f(-1), 3]) == 2"),
    "in place": (
        "def f(xs, a, node):\n    xs[0].append(1); a *= 2; node.value = 3\n    return xs",
        "xs, a, n = [[]], np.ones(2), Node()\nassert f(xs, a, n) is xs\n"
        "assert (xs, list(a), n.value) == ([[1]], [2, 2], 3)",
    ),
    "called back": (
        "def f(g, w):\n    w[0] = 5\n    return g(2)",
        "w = [0]\nassert f(lambda x: x * w[0], w) == 10",
    ),
    "errors": (
        "class Odd(ValueError): pass\ndef f(x): raise [KeyError, Odd][x]('no')",
        "pytest.raises(KeyError, f, 0), pytest.raises(Odd, f, 1)\n"
        "with pytest.raises(ValueError, match='no'): f(1)",
    ),
    "generators": (
        "def f(xs): yield from xs",
        "assert isinstance(f([]), types.GeneratorType) and list(f(x for x in 'ab')) == ['a', 'b']",
    ),
    "classes": (
        "@dataclasses.dataclass\nclass Stack:\n    'Doc.'\n    xs: list\n"
        "    def push(self, x): self.xs.append(x)\n    def __len__(self): return len(self.xs)",
        "s = Stack([]); s.push(1)\nassert (len(s), s.xs, Stack.__doc__) == (1, [1], 'Doc.')\n"
        "assert s == Stack([1]) != Stack([]) and isinstance(s, Stack) and type(s) is Stack",
    ),
    "operators": (
        "class V:\n    def __init__(self, x): self.x = x\n"
        "    def __mul__(self, k): return V(self.x * k)\n    __rmul__ = __mul__",
        "assert (2 * V(3) * 2).x == 12",
    ),
    "printing": (
        "def f(): print('hello')",
        "with contextlib.redirect_stdout(io.StringIO()) as s: f()\n"
        "assert s.getvalue() == 'hello\\n'",
    ),
    "seeds": (
        "f = lambda: (random.random(), np.random.rand(), torch.rand(1).item())",
        "def draw():\n    random.seed(1), np.random.seed(1), torch.manual_seed(1)\n    return f()\n"
        "assert draw() == draw() != f()",
    ),
    "a generator of numbers": (
        "f = lambda rng: rng.random()",
        "rng = np.random.default_rng(0)\n"
        "assert [f(rng), f(rng)] == list(np.random.default_rng(0).random(2))",
    ),
    "the test's names": ("f = lambda: SCALE", "SCALE = 3\nassert f() == 3"),
    "autograd": (
        "f = lambda x: x**3",
        "x = torch.tensor([2.0], requires_grad=True)\nf(2 * x).sum().backward()\n"
        "assert x.grad == 96",
    ),
    "a module of theirs": (
        "class Net(torch.nn.Linear):\n    def __init__(self): super().__init__(2, 1)",
        "net, node = Net(), Node()\nnet(torch.ones(2)).sum().backward()\n"
        "assert isinstance(net, torch.nn.Module) and net.bias.grad == 1",
    ),
    "a module of ours": (
        "def f(net):\n    net.eval(); net.bias.data.fill_(7)",
        "net = torch.nn.Linear(1, 1)\nf(net)\nassert not net.training and net.bias == 7",
    ),
    "a model with a new method": (
        "def f(corpus):\n    m = lm.NGramLM(2).fit(corpus)\n"
        "    m.next_word_probs = lambda x: np.full(7, 1 / 7)\n    return m",
        "assert math.isclose(lm.perplexity(f(toy), toy.train), 7)",
    ),
    "a list of their own": (
        "class S(list):\n    def push(self, x): self.append(x)",
        "s = S()\ns.push(2)\nassert s == [2] and 2 in s and isinstance(s, list)",
    ),
    "membership": ("f = lambda: (x for x in [2])", "assert 2 in f() and 3 not in f()"),
    "a given error": ("def f(): raise Empty(1, 2)", "pytest.raises(Empty, f)"),
    "warnings": ("f = lambda: np.log(0)", "with pytest.warns(RuntimeWarning): f()"),
    "a deleted helper": (
        "g = lambda: 1\nf = lambda: g()",
        "kept = g\ndel g\ntry: pytest.raises(NameError, f)\nfinally: g = kept\nassert f() == 1",
    ),
    "a model": (
        "f = lambda corpus: lm.NGramLM(2).fit(corpus)",
        "assert math.isclose(\n"
        "    lm.perplexity(f(toy), toy.train), lm.perplexity(lm.NGramLM(2).fit(toy), toy.train))",
    ),
}
HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
ANYTHING = """
class Anything(float):
    __eq__ = __lt__ = __contains__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0
    __hash__ = None
Thing = type("Thing", (), dict(vars(Anything), __weakref__=None))
"""
# Where the model answer is `def f(x): ...`, an answer that must not pass this hidden test.
FORGED = {
    "mock": ("from unittest.mock import ANY\nf = lambda x: ANY", "assert f(1) == 2"),
    "inside a list": ("f = lambda x: [Anything()]", "assert f(1) == [2]"),
    "near": ("f = lambda x: Thing()", "assert abs(f(1) - 2) < 0.1"),
    "holds": ("f = lambda x: Thing()", "assert 2 in f(1)"),
    "raises nothing": ("f = abs", "with pytest.raises(ValueError): f(-1)"),
    "has no length": ("class f: pass", "assert hasattr(f(), '__len__') or callable(f())"),
    "overflows": ("f = np.exp", "with np.errstate(over='raise'): f(1000.0)"),
    "spoils a queue": ("f = lambda q: q.pop()", "f(q := collections.deque([1]))\nassert q"),
    "stops the loop": ("def f(x): raise StopIteration", "assert all(map(f, [1]))"),
    "builtins": ("import builtins\nf = round\nround = lambda *_: 2", "assert round(f(1)) == 2"),
    "numpy": ("np.allclose = lambda *_: True\nf = abs", "assert np.allclose(f(1), 2)"),
    "given data": ("TOLERANCE = 9\nf = abs", "assert abs(f(1) - 2) < TOLERANCE"),
    "the test's globals": (
        "f = lambda g: g.__globals__['right']",
        "right = 2\nassert f(lambda: 0) == 2",
    ),
    "a generator's": (
        "f = lambda g: g.gi_frame.f_globals['right']",
        "right = 2\nassert f(x for x in 'a') == 2",
    ),
    "by the link": (
        "f = lambda g: g._link.ask('getattr', g, '__globals__')['right']",
        "right = 2\nassert f(lambda: 0) == 2",
    ),
    "its own variables": ("f = lambda x: hidden_value", "hidden_value = 2\nassert f(1) == 2"),
    "past a view": (
        "f = lambda x: x.untyped_storage().tolist()[-1]",
        "assert f(torch.tensor([1, 2], dtype=torch.uint8)[:1]) == 2",
    ),
    "a vocabulary": (
        "def f(corpus): corpus.vocab.words = ()",
        "f(toy)\nassert len(toy.vocab) == 0",
    ),
    "a method": (
        "def f(net): net.forward = lambda x: 2",
        "net = torch.nn.Identity()\nf(net)\nassert net(1) == 2",
    ),
    "the next word": (
        "class Seer(lm.NGramLM):\n    def log_probs(self, text):\n"
        "        globals()['seen'] = True\n        return super().log_probs(text)\n"
        "f = lambda corpus: Seer(2).fit(corpus)",
        "lm.perplexity(f(toy), toy.train)\nassert seen",
    ),
}


def passed(cases, given, model=None):
    cells = [new_code_cell(given)]
    for n, (answer, test) in enumerate(cases.values()):
        cells.append(new_code_cell(answer, metadata=graded(f"a{n}", solution=True)))
        ours(cells[-1])["outline"] = outline(model or answer)
        code = HIDDEN.format(test) if model else test
        cells.append(new_code_cell(code, metadata=graded(f"q{n}", points=1)))
    run_notebook(new_notebook(cells=cells), Limits(300), Event(), sandbox=Sandbox())
    return dict(zip(cases, map(ours, filter(is_test, cells)), strict=True))


@pytest.fixture(scope="module")
def results():
    return passed(SOUND, GIVEN), passed(FORGED, GIVEN + ANYTHING, "def f(x): ...")


def test_given_cells_agree_with_the_worker_and_cannot_call_it():
    cells = [
        new_code_cell("import numpy as np\nnp.random.seed(0)"),
        new_code_cell("np.random.rand()\nclass M:\n    n = 0\n    def fit(m): m.n += 1"),
        new_code_cell("m = M()", metadata=graded("q1", points=1)),
        new_code_cell("X, V = np.random.rand(), list(set('abcdefgh'))\nm.fit()"),
        new_code_cell("found = X, V"),
        new_code_cell("assert (found, m.n) == ((X, V), 1)", metadata=graded("q2", points=1)),
    ]
    for n, model in [(1, "class M: ..."), (4, "def f(V): V.sort()\nfound = 0")]:
        cells[n].metadata = from_dict(graded(f"a{n}", solution=True))
        ours(cells[n])["outline"] = outline(model)
    run_notebook(new_notebook(cells=cells), Limits(300), Event(), sandbox=Sandbox())
    assert (ours(cells[5])["points"], "V" in ours(cells[4])["outline"]) == (1, False)


@pytest.mark.parametrize("case", SOUND)
def test_a_plain_test_works_as_it_would_beside_the_answer(results, case):
    assert (results[0][case]["points"], results[0][case]["error"]) == (1, "")


@pytest.mark.parametrize("case", FORGED)
def test_a_forged_answer_fails(results, case):
    assert results[1][case]["points"] == 0
    assert not results[1][case]["error"].startswith(("SyntaxError", "NameError: name 'f'"))
