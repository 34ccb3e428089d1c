"""What a homework notebook imports. Releasing and grading are in `lmcourse.teach`."""

from lmcourse.course.homework.checks import public_check, run_experiment
from lmcourse.course.homework.contest import (
    audited_perplexity,
    count_flops,
    count_numbers,
    perplexity_by_sentence,
    require_untrained,
    train_within,
)

__all__ = [
    "audited_perplexity",
    "count_flops",
    "count_numbers",
    "perplexity_by_sentence",
    "public_check",
    "require_untrained",
    "run_experiment",
    "train_within",
]
