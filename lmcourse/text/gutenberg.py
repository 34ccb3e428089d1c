"""Taking Project Gutenberg's header and licence off a book."""

import re

# "*** START OF THE PROJECT GUTENBERG EBOOK X ***", or "OF THIS". A long title may wrap.
_MARKER = re.compile(
    r"^[^\S\n]*\*{3}\s*(START|END)\s+OF\s+(?:THE|THIS)\s+PROJECT\s+GUTENBERG"
    r"(?:(?:[^\n*]+\n){0,2}[^\n*]*\*{3}|.*)",
    re.IGNORECASE | re.MULTILINE,
)
# The oldest files end their header with "*END*THE SMALL PRINT! ... *END*".
_SMALL_PRINT = re.compile(r"\*END[* ]+THE SMALL PRINT.*", re.IGNORECASE)
_LAST_WORDS = re.compile(r"\n[\s*]*End of (?:the |this )?Project Gutenberg", re.IGNORECASE)


def without_gutenberg(text: str) -> str:
    """What lies between the markers, for each book in `text`. With no marker, `text` itself.

    >>> without_gutenberg("Title\\n*** START OF THIS PROJECT GUTENBERG EBOOK A ***\\nOnce.").strip()
    'Once.'
    """
    if not any(sign in text for sign in ("Gutenberg", "GUTENBERG", "SMALL PRINT")):
        return text
    first, *rest = _MARKER.split(text)
    edges, parts = [edge.upper() for edge in rest[::2]], rest[1::2]
    books = [] if edges[:1] == ["START"] else [first]
    books += [part for edge, part in zip(edges, parts, strict=True) if edge == "START"]
    kept = "\n\n".join(book for whole in books for book in _older_books(whole))
    return text if kept == text else kept


def _older_books(text: str) -> list[str]:
    """Each follows the small print and ends in words. Small print that no text follows is last."""
    first, *rest = _SMALL_PRINT.split(text)
    books = rest if "".join(rest).strip() else [first]
    return [_LAST_WORDS.split(book)[0] for book in books]
