"""A cell's code as statements, and the names that they bind."""

import ast
import builtins
import re
import warnings
from itertools import pairwise

from IPython.core.inputtransformer2 import TransformerManager


def as_python(code: str) -> str:
    """With IPython's `%magic` and `!command` lines as the calls that they stand for."""
    try:
        return str(TransformerManager().transform_cell(code))
    except (SyntaxError, RuntimeError):  # As for a bad indent. Running it will say so.
        return code


def statements(code: str) -> list[ast.stmt] | None:
    """None if it cannot be parsed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(as_python(code)).body
    except (SyntaxError, ValueError, RuntimeError, MemoryError):
        return None


def bound_by(*nodes: ast.AST) -> set[str]:
    """The names that these give a value to, other than inside functions and classes."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            names |= bound_by(*ast.iter_child_nodes(node))
    return names


def names_in(code: str) -> set[str]:
    """The names that a cell binds."""
    return bound_by(*statements(code) or ())


def changed_by(node: ast.AST) -> set[str]:
    """The names whose values this may change in place, as `x[0] = 1` and `x.sort()` do."""
    names = set().union(*map(changed_by, ast.iter_child_nodes(node)))
    match node:
        case ast.Global(declared):
            names.update(declared)
        case ast.FunctionDef(_, parameters, body):
            shared = {n for g in ast.walk(node) if isinstance(g, ast.Global) for n in g.names}
            own = {arg.arg for arg in ast.walk(parameters) if isinstance(arg, ast.arg)}
            names -= (own | bound_by(*body)) - shared
        case (
            ast.Expr(ast.Call(ast.Attribute(root)))
            | ast.Subscript(root, _, ast.Store() | ast.Del())
            | ast.Attribute(root, _, ast.Store() | ast.Del())
        ):
            names.add(re.split(r"\W", ast.unparse(root))[0])
    return set(filter(str.isidentifier, names)) - vars(builtins).keys()


def outline(code: str) -> str:
    """A model answer without its solution: its imports, its names, and the operators it defines."""
    tree = ast.Module(statements(code) or [], [])
    imports = [s for s in tree.body if isinstance(s, ast.Import | ast.ImportFrom)]
    defined = bound_by(*(s for s in tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef)))
    others = bound_by(tree) | changed_by(tree) | set(re.findall(r"(__\w+__)(?:\(| = )", code))
    lines = [*map(ast.unparse, imports), *(f"def {name}(): ..." for name in sorted(defined))]
    return "\n".join(lines + [f"{n} = ..." for n in sorted(others - defined - bound_by(*imports))])


def split(code: str) -> list[str]:
    """Plain Python, cut at the end of each line on which a statement of the top level ends."""
    found, lines = statements(code) or [], code.split("\n")
    cuts = [a.end_lineno for a, b in pairwise(found) if (a.end_lineno or 0) < b.lineno]
    return ["\n".join(lines[start:end]) for start, end in pairwise([0, *cuts, None])]


def is_definition(code: str) -> bool:
    """Whether this only imports or defines something, or assigns without calling."""
    harmless = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
    return all(
        isinstance(node, harmless)
        or (isinstance(node, ast.Assign) and ast.Call not in map(type, ast.walk(node)))
        for node in statements(code) or ()
    )
