"""Templates: the rules that say which features there are.

A template gives each pair (x, y) a *key*. Each key that it gives in the training text becomes one
feature, with a weight of its own::

    phi_i(x, y) = 1 if feature i's template gives (x, y) feature i's key, and 0 otherwise

There are three ways to write one. The first two are fast on real text::

    lambda x: x[-1]                               (x[-1], y): the result is paired with y for you
    Template(lambda x: x[-1], lambda y: y[-2:])   (x[-1], suffix of y): words that end alike share
    lambda x, y: x[-1][0] == y[0]                 any function of both, for small problems

A result of None gives no feature, and nor does False from a function of both. Any other result is a
key: a number names a feature, and is not its value. The tuple x holds the last few words, filled up
on the left with `<s>`. Words outside the vocabulary appear as `<unk>`, and y may be `</s>`.
"""

import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lmcourse.errors import CourseError, bad_argument

Context = tuple[str, ...]
KeyOfContext = Callable[[Context], Hashable]
AnyTemplate = Callable[..., Hashable]


@dataclass(frozen=True, eq=False, repr=False)
class Template:
    """One feature for each pair (key of x, key of y) that occurs in the training text.

    Args:
        key_of_x: a function of the context. A function of x and y may stand here, to be named.
        key_of_y: a function of the next word. Without it, the key is the word itself.
        name: what to call the template in tables and messages.
        spelled: show `key_of_x` the unknown words as they were written, and not as `<unk>`. The
            word to predict is still one of the vocabulary's.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> ending = Template(lambda x: x[-1], lambda y: y[-2:], name="word, suffix of y")
    >>> lm.LogLinearLM(templates=[ending]).fit(toy).features.describe([0])
    [Feature(template='word, suffix of y', key='<s>', word='he')]
    """

    key_of_x: AnyTemplate
    key_of_y: Callable[[str], Hashable] | None = None
    _: KW_ONLY
    name: str | None = None
    spelled: bool = False

    def __call__(self, *arguments: Any) -> Hashable:
        return self.key_of_x(*arguments)

    @cached_property
    def takes_both(self) -> bool:
        """Whether `key_of_x` is a function of x and y."""
        return not _takes(self.key_of_x, 1)

    @property
    def __name__(self) -> str:
        parts = filter(None, [self.key_of_x, self.key_of_y])
        return self.name or ", ".join(map(name_of, parts))

    def __repr__(self) -> str:
        return f"<Template {self.__name__}>"

    def __post_init__(self) -> None:
        if isinstance(self.key_of_x, Template):
            raise bad_argument("key_of_x", "must be a plain function, and not a Template.")
        if not (_takes(self.key_of_x, 1) or (_takes(self.key_of_x, 2) and self.key_of_y is None)):
            raise bad_argument(
                "key_of_x", "must be a function of x, or else of x and y with no key_of_y."
            )
        if self.key_of_y is not None and not _takes(self.key_of_y, 1):
            raise bad_argument("key_of_y", "must be a function of y, such as lambda y: y[-2:].")
        if not isinstance(self.name, str | None):
            raise bad_argument("name", f"must be a string, not {self.name!r:.60}.")


def previous_word(x: Context) -> Hashable:
    """(x[-1], y)"""
    return x[-1]


def second_last_word(x: Context) -> Hashable:
    """(x[-2], y)"""
    return x[-2]


def previous_two_words(x: Context) -> Hashable:
    """(x[-2], x[-1], y)"""
    return x[-2:]


def previous_suffix(x: Context) -> Hashable:
    """(the last two letters of x[-1], y)"""
    return x[-1][-2:]


def word_alone(x: Context) -> Hashable:
    """(y), whatever the context."""
    return ()


def previous_three_words(x: Context) -> Hashable:
    """(x[-3], x[-2], x[-1], y)"""
    return x[-3:]


def skip_last_word(x: Context) -> Hashable:
    """(x[-3], x[-2], y)"""
    return x[-3:-1]


def skip_second_last_word(x: Context) -> Hashable:
    """(x[-3], x[-1], y)"""
    return x[-3], x[-1]


def previous_four(x: Context) -> Hashable:
    """(x[-4], ..., x[-1], y)"""
    return x[-4], *x[-3:]


def previous_five(x: Context) -> Hashable:
    """(x[-5], ..., x[-1], y)"""
    return x[-5], *x[-4:]


def previous_six(x: Context) -> Hashable:
    """(x[-6], ..., x[-1], y)"""
    return x[-6], *x[-5:]


LECTURE_TEMPLATES: tuple[KeyOfContext, ...] = (
    previous_word,
    second_last_word,
    previous_two_words,
    previous_suffix,
)
DEFAULT_TEMPLATES: tuple[KeyOfContext, ...] = (
    word_alone,
    *LECTURE_TEMPLATES,
    previous_three_words,
    skip_last_word,
    skip_second_last_word,
)
# A letter says less than a word, so these look further back.
LETTER_TEMPLATES = (*DEFAULT_TEMPLATES, previous_four, previous_five, previous_six)
BUILT_IN = {t.__name__: t for t in LETTER_TEMPLATES}


def as_template(template: AnyTemplate) -> Template:
    """A plain function as a `Template`."""
    return template if isinstance(template, Template) else Template(template)


def name_of(template: AnyTemplate) -> str:
    """What to call a template in tables and messages."""
    return getattr(template, "__name__", type(template).__name__)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Templates that share a name are told apart by their places in the list.

    >>> distinct_names(["<lambda>", "previous_word", "<lambda>"])
    ['<lambda> #1', 'previous_word', '<lambda> #3']
    """
    uses = Counter(names)
    return [f"{name} #{n}" if uses[name] > 1 else name for n, name in enumerate(names, start=1)]


def check_templates(templates: Iterable[AnyTemplate]) -> tuple[AnyTemplate, ...]:
    """Refuse anything but one or more templates."""
    found = tuple(templates) if isinstance(templates, Iterable) else ()
    if not found or not all(map(callable, found)):
        raise bad_argument("templates", "must be a list of functions, such as [lambda x: x[-1]].")
    for template in found:
        if not (_takes(template, 1) or _takes(template, 2)):
            raise CourseError(
                f"The template {name_of(template)} must take the context x, or else x and y.",
                argument="templates",
            )
    return found


def mistaken_for_y(templates: Iterable[AnyTemplate]) -> list[str]:
    """A note for each template whose one parameter is named y, although it is given x."""
    notes = []
    for template in map(as_template, templates):
        code = getattr(template.key_of_x, "__code__", None)
        if code and code.co_varnames[: code.co_argcount] == ("y",):
            notes.append(
                f"The template {template.__name__} calls its argument y, but is given the context "
                "x. For a feature of y alone, write Template(lambda x: (), lambda y: ...)."
            )
    return notes


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except ValueError:  # Some functions written in C do not say what they take.
        return arguments == 1
    except TypeError:
        return False
    return True


def apply(template: AnyTemplate, contexts: list[Context]) -> list[Hashable]:
    """The template's key for each context."""
    function = as_template(template).key_of_x
    return _keys(template, function, "x", contexts)


def apply_to_words(template: Template, words: Iterable[str]) -> list[Hashable]:
    """The template's key for each y."""
    if template.key_of_y is None:
        return list(words)
    return _keys(template, template.key_of_y, "y", words)


def apply_to_pairs(template: Template, pairs: Iterable[tuple[Context, str]]) -> list[Hashable]:
    """The key for each (x, y), from a function of both."""
    keys = _keys(template, lambda pair: template.key_of_x(*pair), "(x, y)", pairs)
    return [None if key is False or key is np.False_ else key for key in keys]


def _keys(
    template: AnyTemplate, function: AnyTemplate, of: str, arguments: Iterable[Any]
) -> list[Hashable]:
    keys = []
    for given in arguments:
        try:
            key = function(given)
            hash(key)
        except Exception as error:
            advice = "" if of == "y" else " If it needs more of x, raise context=."
            raise CourseError(
                f"The template {name_of(template)} failed on {of} = {given!r}: {error!r}. It must "
                f"return a string, number, tuple or None.{advice}",
                argument="templates",
            ) from error
        keys.append(key)
    return keys
