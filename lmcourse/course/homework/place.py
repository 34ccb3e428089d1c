"""Where the answers are. A student's notebook holds them itself. A grader keeps them apart."""

from collections.abc import Callable
from functools import wraps
from time import process_time
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
process: Any = None  # The grader sets this to the process that holds the answers.


def beside_the_answers(function: Function) -> Function:
    """Decorates a function of this package that must look inside an answer, or at how it runs."""

    @wraps(function)
    def there(*args: Any, **options: Any) -> Any:
        if process:
            return process.link.call(there, *args, **options)
        return function(*args, **options)

    return cast(Function, there)


def clock() -> float:
    """The processor seconds that the answers have used. A grader reads them from outside."""
    return float(process.seconds()) if process else process_time()
