"""The benchmark of reading runs, and its bookkeeping is right. No time is asserted."""

import sys

import pytest

from benchmarks import reading

RULES = [
    ("It rained. We left.", ["It rained.", "We left."]),
    ("It rained. We left.", ["It rained. We left."]),
    ("Ask Dr. Fox.", ["Ask Dr. Fox."]),
]
linux = pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory needs Linux.")


def test_the_rules_that_are_missed_are_numbered_from_one():
    assert reading.missed(RULES) == [2]


@linux
@pytest.mark.slow
def test_a_tiny_run_reports_the_rules_and_the_load(file, capsys):
    rules = file(f"# The rules.\nGOLDEN_EN_RULES = {RULES!r}\n", "rules.py")
    reading.main(["--megabytes", "0.02", "--rules", str(rules)])
    first, *_, last = capsys.readouterr().out.strip().splitlines()
    assert first == "2 of 3 Golden Rules are met. Missed: [2]"
    size, *figures = map(float, last.split())
    assert (size, len(figures)) == (0.02, 2)


@linux
@pytest.mark.slow
def test_a_load_that_fails_gives_no_figure(file):
    assert reading.load(file("Too short.")) is None
