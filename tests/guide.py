"""The tables of the teaching guide."""

import re
from pathlib import Path

GUIDE = (Path(__file__).parents[1] / "instructor/teaching.md").read_text("utf-8")


def rows_under(heading):
    """The rows of a section's table as dicts, with the lesson as a number."""
    lines = re.findall(r"^\|.*", GUIDE.split(f"## {heading}\n")[1].split("\n## ")[0], re.MULTILINE)
    names, _, *cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    rows = [dict(zip(names, row, strict=True)) for row in cells]
    return [{**row, "Lesson": int(re.search(r"\d+", row["Lesson"])[0])} for row in rows]
