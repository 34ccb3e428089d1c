"""What features over y, spelling and word classes gain the log-linear model, and what they cost.

    python -m benchmarks.features [CORPUS]

Every row adds to the default templates, and is scored on validation text. The models take turns
three times, and a time is the median.
"""

import argparse
import sys
from collections.abc import Sequence
from statistics import median

import lmcourse as lm
from lmcourse.cli import report_errors
from lmcourse.models.loglinear.templates import DEFAULT_TEMPLATES, previous_suffix, previous_word
from lmcourse.show.tables import Table, table


def suffix(y: str) -> str:
    return y[-2:]


def contenders() -> dict[str, lm.LogLinearLM]:
    spelled = [
        lm.Template(template, spelled=template is previous_suffix) for template in DEFAULT_TEMPLATES
    ]
    endings = [lm.Template(key, suffix) for key in (previous_word, previous_suffix)]
    return {
        "Default": lm.LogLinearLM(),
        "Suffix of x[-1] as spelled": lm.LogLinearLM(templates=spelled),
        "That, and two with the suffix of y": lm.LogLinearLM(templates=spelled + endings),
        "classes=80": lm.LogLinearLM(classes=80),
    }


def measure(corpus: lm.Corpus) -> Table:
    for model in contenders().values():  # So that no time includes compiling.
        model.fit(lm.load_corpus("toy"))
    baseline = lm.perplexity(lm.NGramLM(order=5).fit(corpus), corpus.valid)
    models = contenders()
    rounds = [[model.fit(corpus).seconds for model in models.values()] for _ in range(3)]
    times = [median(turns) for turns in zip(*rounds, strict=True)]
    rows = []
    for (name, model), took in zip(models.items(), times, strict=True):
        found = lm.perplexity(model, corpus.valid)
        ratios = f"{found / baseline:.3f}", f"{took:.1f}", f"{took / times[0]:.2f}"
        rows.append((name, f"{found:.2f}", *ratios))
    return table(["Templates", "Validation", "Over Kneser-Ney's", "Seconds", "Ratio"], rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", nargs="?", default="sotu")
    print(measure(lm.load_corpus(parser.parse_args(argv).corpus)).aligned())


if __name__ == "__main__":
    sys.exit(report_errors(main))
