"""How many threads to compute with."""

from functools import cache


@cache
def usable_cores() -> int:
    """The cores that this process may use. A container's CPU quota may be far below its host's."""
    from joblib import cpu_count  # Here, as it is slow to import.

    return int(cpu_count())
