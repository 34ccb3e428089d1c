"""Counting n-grams, and turning the counts into `NGramLM`'s probabilities and back-off weights.

Each table is a sorted array of integers, searched by bisection.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lmcourse.models.events import Events, Floats, Ints, find

Split = tuple[Floats, Floats]  # What each n-gram keeps, and each context's back-off weight.
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


class Level(NamedTuple):
    """The tables for one length of context.

    A context is known by its index in `contexts`. Its key there combines the index of the context
    one word shorter with the word that it adds. An n-gram's key combines its context's index and y.
    The last two arrays have an extra last entry, which the index -1 of an unseen key finds.
    """

    contexts: Ints
    grams: Ints
    shares: Floats  # The probability that each n-gram keeps. Saved files use these two names.
    leftovers: Floats  # The back-off weight of each context.


class Counts(NamedTuple):
    """The n-grams of one order. The keys are those of `Level`."""

    contexts: Ints  # The sorted keys of the contexts.
    grams: Ints  # The sorted keys of the n-grams.
    context_of: Ints  # For each n-gram, the index of its context.
    counts: Ints  # For each n-gram, how often it occurs.
    gram_of: Ints  # For each training event, the index of its n-gram.

    def by_context(self, values: Floats | Ints) -> Floats:
        """Sum one value for each n-gram into one for each context."""
        return np.bincount(self.context_of, values, len(self.contexts)).astype(np.float64)


def _longer(shorter: Ints, events: Events, width: int) -> Ints:
    """The keys of the contexts of `width` words. They are negative where `shorter` is unseen."""
    return shorter * (events.start_id + 1) + events.back(width) if width else shorter


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """`np.unique(keys, return_inverse=True)`, for keys of 0 or more.

    Sorting indices by their keys jumps about in memory, which is slow once the text outgrows the
    processor's cache. Where there is room, we pack each index below its key and sort the numbers.
    """
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.unique(keys, return_inverse=True)
    packed = np.sort(keys << bits | np.arange(len(keys)))
    in_order = packed >> bits
    is_new = np.append(True, in_order[1:] != in_order[:-1])
    inverse = np.empty(len(keys), np.min_scalar_type(len(keys)))
    inverse[packed & (2**bits - 1)] = np.cumsum(is_new, dtype=inverse.dtype) - 1
    return in_order[is_new], inverse.astype(np.int64)


def count(events: Events, order: int) -> Iterator[Counts]:
    """The counts of each order from 1 up."""
    size = events.start_id
    x = np.zeros(len(events), np.int64)
    for width in range(order):
        contexts, x = distinct(_longer(x, events, width))
        grams, gram_of = distinct(x * size + events.targets)
        yield Counts(contexts, grams, grams // size, np.bincount(gram_of), gram_of)


def locate(contexts: list[Ints], events: Events) -> Iterator[Ints]:
    """For each order, the index of every event's context, or -1 if training never saw it."""
    x = np.zeros(len(events), np.int64)
    for width, table in enumerate(contexts):
        x = find(table, _longer(x, events, width))
        yield x


def add_k(tables: list[Counts], k: float, size: int) -> Iterator[Split]:
    """The lower orders have back-off weight 1, so the top order backs off to the uniform model."""
    *lower, top = tables
    for table in lower:
        yield np.zeros(len(table.grams)), np.ones(len(table.contexts))
    totals = top.by_context(top.counts) + k * size
    yield top.counts / totals[top.context_of], k * size / totals


def interpolated(tables: list[Counts], weights: list[Floats]) -> Iterator[Split]:
    """Each context gives its relative frequencies a weight, and backs off with the rest."""
    for table, weight in zip(tables, weights, strict=True):
        yield table.counts * (weight / table.by_context(table.counts))[table.context_of], 1 - weight


def fit_weights(tables: list[Counts], valid: Events, rounds: int = 30) -> list[Floats]:
    """The interpolation weights that make `valid` likeliest, by expectation-maximisation.

    Contexts whose counts are within a factor of two have one weight. Each round asks of every event
    how likely it is that an order was reached, and that it then supplied the word; the new weight
    is the ratio of the two sums. One imaginary event on each side keeps it off 0 and 1.
    """
    size = valid.start_id
    context_buckets, buckets, frequencies = [], [], []
    for table, x in zip(tables, locate([t.contexts for t in tables], valid), strict=True):
        totals = table.by_context(table.counts)
        gram = find(table.grams, x * size + valid.targets)
        context_buckets.append(1 + np.log2(totals).astype(np.int64))
        buckets.append(np.where(x < 0, 0, context_buckets[-1][x]))  # Bucket 0: unseen contexts.
        frequencies.append(np.where(gram < 0, 0, table.counts[gram] / totals[x]))

    weights = np.full((len(tables), 64), 0.5)
    weights[:, 0] = 0
    for _ in range(rounds):
        probs = [np.full(len(valid), 1 / size)]
        for weight, bucket, frequency in zip(weights, buckets, frequencies, strict=True):
            probs.append(weight[bucket] * frequency + (1 - weight[bucket]) * probs[-1])
        reached = np.ones(len(valid))
        for n in reversed(range(len(tables))):
            supplied = reached * weights[n, buckets[n]] * frequencies[n] / probs[n + 1]
            sums = [np.bincount(buckets[n], part, 64)[1:] for part in (supplied, reached)]
            weights[n, 1:] = (sums[0] + 1) / (sums[1] + 2)
            reached = reached - supplied
    return [weight[bucket] for weight, bucket in zip(weights, context_buckets, strict=True)]


def discounts(counts: Ints) -> tuple[float, ...] | None:
    """What to take from counts of 1, 2, and 3 or more (Chen and Goodman, 1998), if defined."""
    n = np.bincount(np.minimum(counts, 5), minlength=6).tolist()  # n[c] n-grams have count c.
    if 0 in n[1:5]:
        return None
    y = n[1] / (n[1] + 2 * n[2])
    found = tuple(c - (c + 1) * y * n[c + 1] / n[c] for c in (1, 2, 3))
    return found if min(found) > 0 else None


def kneser_ney(tables: list[Counts], positions: Ints, notes: list[str]) -> Iterator[Split]:
    """Modified Kneser-Ney. `positions` says how many words precede each training event."""
    for n, table in enumerate(tables, start=1):
        # An n-gram with two start symbols repeats a shorter one, so it is not counted.
        counted = positions >= n - 2
        if n < len(tables):
            # A lower order has continuation counts, so it counts one event for each longer n-gram.
            # Nothing precedes the start symbol, so an n-gram that begins there counts every event.
            longer = tables[n]
            one_event = np.empty(len(longer.grams), np.int64)
            one_event[longer.gram_of] = np.arange(len(positions))
            chosen = positions == n - 2
            chosen[one_event] = True
            counted &= chosen
        counts = np.bincount(table.gram_of[counted], minlength=len(table.grams))

        found = discounts(counts)
        if found is None:
            notes.append(
                f"The Kneser-Ney discounts of order {n} are undefined on this text, "
                f"so they fall back to {FALLBACK_DISCOUNTS}."
            )
        taken = np.array([0, *(found or FALLBACK_DISCOUNTS)])[np.minimum(counts, 3)]
        totals = table.by_context(counts)
        divisors = np.maximum(totals, 1)
        backoff = np.where(totals > 0, table.by_context(taken) / divisors, 1.0)
        yield (counts - taken) / divisors[table.context_of], backoff
