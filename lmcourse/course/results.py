"""Recorded results: where they are kept, how they are written, and what they ran on."""

import json
import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from lmcourse.files import write_atomically
from lmcourse.models.threads import usable_cores

DATA = Path(__file__).parents[1] / "data"


def describe_machine() -> dict[str, object]:
    """The hardware and software that a time or a trained figure depends on."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return {
        "processor": named[1] if named else platform.processor() or platform.machine(),
        "cores": usable_cores(),
        "system": platform.system(),
        "python": platform.python_version(),
        "torch": version("torch"),
    }


def write_results(path: Path, results: Mapping[str, object]) -> None:
    """Write JSON with its numbers rounded, since later digits do not repeat."""
    rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.6g}"))
    write_atomically(path, f"{json.dumps(rounded, indent=1)}\n".encode())
