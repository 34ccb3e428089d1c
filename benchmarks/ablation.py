"""Lesson 10's network, trained again with one change at a time by the lesson's own code.

    python -m benchmarks.ablation [--validation-only] [--threads N]

It never scores the test text. With --validation-only it does not write the results.
"""

import ast
import re
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import lmcourse as lm
from benchmarks.options import recording_parser, report, start
from lmcourse.cli import report_errors
from lmcourse.course.lessons import lessons
from lmcourse.course.results import ABLATION, Result
from lmcourse.teach.folding import title_of
from lmcourse.teach.record import describe_corpus, describe_machine, measure, write_results
from lmcourse.teach.refresh import read_notebook

LESSON = 10
RUNS = 3  # Of the first variant. The others have one seed.
BIGRAM = "Kneser-Ney bigram"  # The control for one word of context.
# The arguments of the lesson's `experiment`, as a student would type them.
VARIANTS = {
    "all four techniques": "",
    "no start at the unigram model": "unigram=False",
    "no weight decay": "decay=0",
    "constant learning rate, 0.01": "schedule=lambda step, steps: 0.01",
    "constant learning rate, 0.003": "schedule=constant",
    "no weight tying": "model=Bengio",
    "Adam alone": "model=Bengio, unigram=False, decay=0, schedule=constant",
    "one word of context": "model=OneWord",
    "dropout": "model=WithDropout",
}


def up_to_experiment(lesson: Path) -> dict[str, Any]:
    """What the lesson defines as far as `experiment`, and the classes in its exercises' answers.

    Figures and checks are left out, and so is each statement that trains a network.
    """
    cells = read_notebook(lesson).cells
    code = [cell.source for cell in cells if cell.cell_type == "code" and not title_of(cell)]
    last = next(i for i, source in enumerate(code) if "def experiment(" in source)
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    classes = re.findall(r"```python\n(class .*?)```", prose, re.DOTALL)
    names: dict[str, Any] = {}
    for source in code[: last + 1] + classes:
        kept = [statement for statement in ast.parse(source).body if not trains(statement)]
        exec(compile(ast.Module(kept, type_ignores=[]), lesson.name, "exec"), names)
    return names


def trains(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(value=ast.Call(func=ast.Name("train" | "experiment"))):
            return True
    return False


def variant(name: str, names: dict[str, Any], seeds: int) -> Result:
    """The row of one of `VARIANTS`, where `names` are the lesson's definitions."""
    experiment = eval(f"lambda seed: experiment(seed=seed, {VARIANTS[name]})", names)
    started = time.perf_counter()
    network, curve = experiment(0)
    seconds = time.perf_counter() - started
    curves = [curve, *(experiment(seed)[1] for seed in range(1, seeds))]
    return Result(
        name,
        describe_corpus(names["corpus"]),
        valid=[float(curve[-1]) for curve in curves],
        test=[],
        parameters=sum(p.numel() for p in network.parameters()),
        seconds=seconds,
        settings={"experiment": VARIANTS[name]},
        machine=describe_machine(),
    )


def run(lesson: Path) -> Iterator[Result]:
    names = up_to_experiment(lesson)
    for i, name in enumerate(VARIANTS):
        yield variant(name, names, seeds=1 if i else RUNS)
    corpus = names["corpus"]
    yield measure(BIGRAM, [lm.NGramLM(order=2).fit(corpus)], corpus, test=False)


def main(argv: Sequence[str] | None = None) -> None:
    options = start(recording_parser(__doc__, ABLATION, work=False), argv)
    found = report(run(lessons()[LESSON]))
    if not options.validation_only:
        write_results(options.out, found)


if __name__ == "__main__":
    sys.exit(report_errors(main))
