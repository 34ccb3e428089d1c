"""Homework. What a student's notebook imports is here; releasing and grading need nbgrader."""

from lmcourse.course.homework.checks import public_check, run_experiment
from lmcourse.course.homework.contest import audited_perplexity, count_numbers, train_within

__all__ = ["audited_perplexity", "count_numbers", "public_check", "run_experiment", "train_within"]
