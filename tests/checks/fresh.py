"""A pytest plugin that adds to nbval's run of each lesson the checks that nbval cannot make.

It looks at the stored file, and after each cell at the digits that the sanitiser hides, the data
in the figures, and the numbers quoted in the prose that follows.
"""

import re
from itertools import dropwhile, takewhile

import pytest
from nbval.plugin import IPyNbCell

from lmcourse.teach.figures import figure_faults
from tests.checks import stored
from tests.checks.claims import TRAINED, claims

FIRST_ONLINE = 17
ONLINE = {"huggingface_hub", "safetensors", "tokenizers", "transformers"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not isinstance(item, IPyNbCell):
        return (yield)
    item.output_timeout = 60  # nbval's 5 s for a kernel to answer is too few on a busy machine.
    result = yield
    found = list(stored.output_faults(item.test_outputs))
    if re.match(r"\d\d_", item.path.name):
        tags = item.cell.metadata.get("tags", ())
        if item.cell_num == 0:
            found += stored.faults(item.path)
        if stored.DRIFTS not in tags:
            found += trained_faults(item.cell.outputs, item.test_outputs)
            found += figure_faults(item.cell.outputs, item.test_outputs, tags)
        found += prose_faults(item)
        if int(item.path.name[:2]) < FIRST_ONLINE:
            found += import_faults(item)
    if found:
        item.raise_cell_error("The lesson is not as it should be", "\n".join(found))
    return result


def trained_faults(before, now):
    """A number after ≈ may move by 2%, or by 2 in its last place."""
    old, new = (
        re.findall(r"≈(-?\d[\d,]*(?:\.\d+)?)", "".join(map(stored.text_of, outputs)))
        for outputs in (before, now)
    )
    for a, b in zip(old, new, strict=False):  # nbval has seen to it that they pair up.
        was, found = (float(text.replace(",", "")) for text in (a, b))
        if abs(found - was) > max(TRAINED * abs(was), 2.01 * 10 ** -len(a.partition(".")[2])):
            yield f"A trained figure has moved from {a} to {b}."


def prose_faults(item):
    """Check the claims between this cell and the next code cell, in the kernel as it stands."""
    cells = item.parent.nb.cells
    after = list(dropwhile(lambda cell: cell is not item.cell, cells))[1:]
    before = cells if item.cell_num == 0 else []
    for side in (before, after):
        for cell in takewhile(lambda cell: cell.cell_type != "code", side):
            for claim in claims(cell.source):
                found = _evaluate(item.parent.kernel.kc, f"float({claim.expression})")
                if found["status"] != "ok":
                    yield f"The claim {claim.expression} fails: {found['evalue']}"
                elif fault := claim.fault(float(found["data"]["text/plain"])):
                    yield fault


def import_faults(item):
    loaded = _evaluate(item.parent.kernel.kc, f"[*{ONLINE} & __import__('sys').modules.keys()]")
    if (names := loaded["data"]["text/plain"]) != "[]":
        yield f"A lesson that must work offline has imported {names}."


def _evaluate(client, expression):
    reply = client.execute("", silent=True, user_expressions={"it": expression}, reply=True)
    return reply["content"]["user_expressions"]["it"]
