"""How hard L2 pulls on each weight, when the user does not say.

Each default is a number over N, the number of training events. That is a normal prior on the
weight, of the same width whatever the amount of text.
"""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from lmcourse.errors import CourseError
from lmcourse.models.defaults import Settings
from lmcourse.models.events import Events, Floats
from lmcourse.models.loglinear.features import Contexts, Features
from lmcourse.models.loglinear.templates import BUILT_IN, DEFAULT_TEMPLATES, Template

# The numbers for four of the built-in templates. Any other template's is 1.
L2_TIMES_EVENTS = {
    "word_alone": 0.1,
    "previous_word": 0.3,
    "previous_two_words": 0.4,
    "previous_suffix": 0.5,
}
# With word classes more features explain each event, so every weight is held this much tighter.
WITH_CLASSES = 1.6


def by_template(features: Features, events: Events, settings: Settings) -> Floats:
    """The l2 of each template: first those of `settings.templates`, and then the word classes'."""
    given = len(settings.templates)
    l2 = np.full(len(features.templates), 0.0 if settings.l1 else WITH_CLASSES / len(events))
    if np.ndim(settings.l2):
        l2[:given] = settings.l2
    elif settings.l2 is not None:
        l2[:] = settings.l2
    elif not settings.l1:
        factor = WITH_CLASSES if settings.classes else 1
        contexts = features.contexts(events)
        for t, template in enumerate(features.forms[:given]):
            like = _built_in_like(template, contexts)
            l2[t] = factor * L2_TIMES_EVENTS.get(like, 1.0) / len(events)
    return l2


def _built_in_like(template: Template, contexts: Contexts) -> str:
    """The built-in template that makes the same features as this one, or "".

    What counts is what a template does, and never its name. On a tiny text several may sort the
    contexts into the same sets, so one with the very same keys goes first.
    """
    if template.takes_both or template.key_of_y is not None:
        return ""
    for name, built_in in BUILT_IN.items():
        if template.key_of_x is built_in:
            return name
    keys, alike = contexts.keys(template), []
    few = Contexts(contexts.windows[:1000], contexts.vocab, contexts.spellings)
    for built_in in DEFAULT_TEMPLATES:
        name = built_in.__name__
        with suppress(CourseError):  # It looks further back than x reaches.
            other = Template(built_in, spelled=template.spelled)
            if _same_sets(keys[:1000], few.keys(other)):  # A quick look first.
                theirs = contexts.keys(other)
                if theirs == keys:
                    return name
                if _same_sets(keys, theirs):
                    alike.append(name)
    return alike[0] if alike else ""


def _same_sets(first: list[Hashable], second: list[Hashable]) -> bool:
    """Whether each key of one list always stands beside the same key of the other."""
    pairs = set(zip(first, second, strict=True))
    return None not in first and len(pairs) == len(set(first)) == len(set(second))
