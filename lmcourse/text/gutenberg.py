"""Taking Project Gutenberg's header and licence off a book."""

import re

# "*** START OF THE PROJECT GUTENBERG EBOOK X ***", or "OF THIS". A long title may wrap.
_MARKER = re.compile(
    r"^[^\S\n]*\*{3}\s*(START|END)\s+OF\s+(?:THE|THIS)\s+PROJECT\s+GUTENBERG"
    r"(?:(?:[^\n*]+\n){0,2}[^\n*]*\*{3}|.*)",
    re.IGNORECASE | re.MULTILINE,
)
# Older files say so in words as well, just before the marker.
_LAST_WORDS = re.compile(r"^\s*End of (?:the |this )?Project Gutenberg(?:.+\n?){0,3}\s*\Z", re.M)
_TAIL = 1000


def without_gutenberg(text: str) -> str:
    """What lies between the markers, for each book in `text`. With no marker, `text` itself.

    >>> without_gutenberg("Title\\n*** START OF THIS PROJECT GUTENBERG EBOOK A ***\\nOnce.").strip()
    'Once.'
    """
    first, *rest = _MARKER.split(text)
    if not rest:
        return text
    edges, parts = [edge.upper() for edge in rest[::2]], rest[1::2]
    books = [first] * (edges[0] == "END")
    books += [part for edge, part in zip(edges, parts, strict=True) if edge == "START"]
    return "\n\n".join(book[:-_TAIL] + _LAST_WORDS.sub("", book[-_TAIL:]) for book in books)
