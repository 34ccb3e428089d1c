"""The lessons' checks, which stop a build and never a reader."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from lmcourse.course.tasks import Blank

DIFFERS = "This run differs from the one that the text describes."


@contextmanager
def checking() -> Iterator[None]:
    """Run a lesson's checks. If one fails, say so and carry on.

    The checks tie the prose to the results, so a reader who changes a number is meant to fail
    them. The course's own tests treat the message as an error.

    >>> with checking():
    ...     assert 2 + 2 == 4
    """
    try:
        yield
    except Blank:
        raise
    except Exception as error:  # A changed label or list also breaks a check, with another error.
        lines = [frame.line for frame in traceback.extract_tb(error.__traceback__)[1:]]
        print(DIFFERS, "That is to be expected if you have changed something.")
        print("The text expects:", (lines[0] or "").removeprefix("assert "))
        if not isinstance(error, AssertionError):
            print(f"That could not be checked. {type(error).__name__}: {error}")
