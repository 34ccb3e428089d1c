"""Numbers quoted in prose, tied to the code that measures them.

    The slope is 0.36<!--= growth -->, and the network reaches 79.6<!--≈ score -->.

The comment holds an expression, which must round to the number before it. With ≈ it may also be
2% off. `<!--given: 3,000 16,383 -->` lists a page's numbers that no run measures.
"""

import math
import re
from typing import NamedTuple

TRAINED = 0.02
_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
# Each word's value, and the unit to which it is rounded.
_WORDS = {word: (value, 1) for value, word in enumerate(_COUNTING.split(), start=1)} | {
    "eleventh": (11, 1),
    "twenty": (20, 10),
    "half": (0.5, 0.1),
    "a quarter": (0.25, 0.1),
    "three quarters": (0.75, 0.1),
}
_NUMERAL = r"-?\d+(?:,\d{3})*(?:\.\d+)?%?"
_CLAIM = re.compile(rf"(?:(?i:({_NUMERAL}|\b(?:{'|'.join(_WORDS)})))\$?)?<!--([=≈]) (.*?) -->")
_NOT_PROSE = re.compile(
    r"<!--.*?-->|```.*?```|`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|\]\([^)]*\)", re.DOTALL
)


class Claim(NamedTuple):
    quoted: str
    kind: str
    expression: str

    def fault(self, found):
        """What is wrong, if `found` is the expression's value."""
        if not self.quoted:
            return f"No number stands before the comment for {self.expression}."
        value, unit = _WORDS.get(self.quoted.lower()) or _numeral(self.quoted)
        slack = unit / 2 + 1e-12 + (TRAINED * abs(value) if self.kind == "≈" else 0)
        if not math.isclose(found, value, abs_tol=slack):
            return f"The prose says {self.quoted}, but {self.expression} is {found:.6g}."
        return None


def _numeral(text):
    digits = text.replace(",", "").removesuffix("%")
    whole, _, decimals = digits.partition(".")
    # Zeros in whole thousands are rounding, as in "some 290,000". Any other digit is exact.
    rounded = len(whole) - len(whole.rstrip("0")) if whole.endswith("0000") else 0
    scale = 0.01 if text.endswith("%") else 1
    return float(digits) * scale, 10.0 ** (rounded - len(decimals)) * scale


def claims(prose):
    return [Claim(*match) for match in _CLAIM.findall(prose)]


def unchecked(prose, code=""):
    """The decimals, percentages and thousands that are not claims, givens or settings in `code`."""
    known = {claim.quoted for claim in claims(prose)}
    known |= {n for listed in re.findall(r"<!--given: (.*?) -->", prose) for n in listed.split()}
    settings = set(re.findall(r"\d+(?:\.\d+)?", re.sub(r'"[^"]*"|_', "", code)))
    found = re.findall(rf"(?<![\w.]){_NUMERAL}", _NOT_PROSE.sub(" ", prose))
    return sorted(
        {n for n in found if not n.lstrip("-").isdigit() and n.replace(",", "") not in settings}
        - known
    )
