"""The cells that a cell needs, so that a task can be checked without training what is above it."""

import symtable
from functools import cache


@cache
def names(source):
    """The global names that a cell binds, and those that it only uses."""
    top = symtable.symtable(source, "<cell>", "exec")
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    used, tables = set(), [top]
    for table in tables:
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return bound, used - bound


def needed(cells, place):
    """The places, in order, of the code cells up to `place` that it rests on."""
    code = {i: cell.source for i, cell in enumerate(cells[: place + 1]) if cell.cell_type == "code"}
    found, waiting = set(), [place]
    while waiting:
        if (user := waiting.pop()) not in found:
            found.add(user)
            for name in names(code[user])[1]:
                binders = [i for i, source in code.items() if name in names(source)[0]]
                # A function may use a name that is bound after it.
                waiting += ([i for i in binders if i < user] or binders)[-1:]
    return sorted(found)
