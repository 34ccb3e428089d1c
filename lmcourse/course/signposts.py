"""The parts of a lesson's text that follow the course's plan: its links and its closing lines."""

import re

LINK = re.compile(r"\[((?:\\.|\[[^][]*\]|[^][\\])*)\]\(([\w./-]+\.ipynb)(#[^)\s]*)?\)")
END = "That is the end of the course."
HOMEWORK = "**Homework.** "
CLOSING = re.compile(
    rf"^(?:{re.escape(HOMEWORK)}.*\n\n)?((?:Next: (?:open )?\[|{re.escape(END)}).*)", re.MULTILINE
)


def without_signposts(text: str) -> str:
    """What is the same in every plan."""
    return LINK.sub(r"\1", CLOSING.sub("", text))
