"""Cutting a text into batches: of fixed contexts, of sentences, of running text, or of windows.

Each function gives every event exactly once. `rng` shuffles for training, and is None for scoring.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lmcourse.models.events import Events, Ints
from lmcourse.text.vocab import STOP_ID

PADDING = -100  # The target that torch's cross-entropy ignores.
STREAMS_WANTED = 24  # With fewer, a batch of running text would be about too few subjects.
LONGEST_CALL = 256  # The most positions in one call, when running text is scored.


class Batch(NamedTuple):
    """The input to one call of a network, and what it should predict."""

    inputs: Ints  # (batch, time) ids
    targets: Ints  # The id of y, or PADDING, for each of the network's predictions, row by row.
    places: Ints  # The place in the text of each target that is not padding.
    continues: bool = False  # Whether each row goes on from that row of the last batch.


def of_contexts(
    events: Events, batch_size: int, rng: Generator | None, context: int
) -> Iterator[Batch]:
    """A row for each event, which holds the last `context` words."""
    contexts = events.contexts(context)
    order = rng.permutation(len(events)) if rng else np.arange(len(events))
    for rows in np.array_split(order, math.ceil(len(events) / batch_size)):
        yield Batch(contexts[rows], events.targets[rows], rows)


def of_sentences(
    events: Events, batch_size: int, rng: Generator | None, truncation: int
) -> Iterator[Batch]:
    """A row for each sentence. One longer than `truncation` goes on in the next batch."""
    # If most of the text is in such sentences, as text in letters is, count only `truncation`
    # places of each, or every batch would be a few short pieces.
    mostly_long = events.lengths[events.lengths > truncation].sum() > len(events) / 2
    at_once = truncation if mostly_long else math.inf
    for rows in group_by_length(events.lengths, batch_size, rng, at_once):
        yield from _side_by_side(events, events.starts[rows], events.lengths[rows], truncation)


def of_running_text(
    events: Events, batch_size: int, rng: Generator | None, truncation: int
) -> Iterator[Batch]:
    """A row for each stream of consecutive sentences, in which `<s>` is just another input."""
    if rng is None:  # One stream, so that no score depends on where the text was cut.
        starts, length = np.array([0]), min(batch_size, LONGEST_CALL)
    else:  # Streams that begin at sentences, evenly spread from a random place.
        length = max(batch_size // STREAMS_WANTED, 16)  # A small batch gets fewer streams instead.
        length = min(length, truncation, batch_size)
        streams = batch_size // length
        places = (rng.random() + np.arange(streams)) / streams * len(events)
        starts = np.unique(events.starts[np.searchsorted(events.starts, places, side="right") - 1])
    return _side_by_side(events, starts, np.diff(starts, append=starts[0] + len(events)), length)


def of_packed_sentences(
    events: Events, batch_size: int, rng: Generator, truncation: int
) -> Iterator[Batch]:
    """Shuffled sentences end to end, for a network that never looks back past a `<s>`.

    The rows need no padding, and the batches have one shape, for which torch's kernels are ready.
    """
    order = rng.permutation(len(events.lengths))
    lengths = events.lengths[order]
    moves = events.starts[order] - (np.cumsum(lengths) - lengths)
    places = np.arange(len(events)) + np.repeat(moves, lengths)
    shuffled = Events(events.targets[places], lengths, events.start_id)
    for batch in of_running_text(shuffled, batch_size, rng, truncation):
        yield batch._replace(places=places[batch.places])


def of_windows(
    events: Events, batch_size: int, rng: Generator | None, window: int, across: bool
) -> Iterator[Batch]:
    """For a module with no state: rows of at most `window` inputs, each beginning with `<s>`."""
    places = np.arange(len(events))
    # For each event, the place at which its row begins. Most rows are whole sentences.
    if not across:
        begins = places - events.positions + window_start(events.positions, window)
    elif rng is None:
        begins = window_start(places, window)
    else:  # Overlapping rows would double the training time. The cuts move in each epoch instead.
        into_row = (places + rng.integers(window)) % (window - 1)
        begins = np.maximum(places - into_row - 1, 0)
    starts, first_scored, count = np.unique(begins, return_index=True, return_counts=True)
    ends = first_scored + count
    for rows in group_by_length(ends - starts, batch_size, rng):
        places = starts[rows, None] + np.arange((ends - starts)[rows].max())
        real = places < ends[rows, None]
        scored = real & (places >= first_scored[rows, None])
        places = np.where(real, places, 0)
        inputs = np.where(real, events.previous[places], STOP_ID)
        inputs[:, 0] = events.start_id
        targets = np.where(scored, events.targets[places], PADDING)
        yield Batch(inputs, targets.ravel(), places[scored])


def window_start(positions: Ints, window: int) -> Ints:
    """For events with this many words before them, how many of those words have left the window.

    >>> window_start(np.arange(10), 4).tolist()
    [0, 0, 0, 0, 2, 2, 4, 4, 6, 6]
    """
    stride = window // 2
    return np.maximum((positions - window) // stride + 1, 0) * stride


def _side_by_side(events: Events, starts: Ints, lengths: Ints, at_once: int) -> Iterator[Batch]:
    """Runs of events, `at_once` positions to a batch. A run may wrap round the end of the text."""
    for first in range(0, lengths.max(), at_once):
        time = np.arange(first, min(first + at_once, lengths.max()))
        real = time < lengths[:, None]  # False for the padding after a run's end.
        places = np.where(real, (starts[:, None] + time) % len(events), 0)
        targets = np.where(real, events.targets[places], PADDING)
        yield Batch(events.previous[places], targets.ravel(), places[real], continues=first > 0)


def group_by_length(
    lengths: Ints, batch_size: int, rng: Generator | None, at_once: float = math.inf
) -> list[Ints]:
    """Group sentences of like length, so that little of a batch is padding.

    A group has about `batch_size` places, padding included, or else is one longer sentence. Only
    the first `at_once` places of each sentence count.

    >>> [group.tolist() for group in group_by_length(np.array([9, 2, 3, 2]), 6, None)]
    [[1, 3], [2], [0]]
    >>> [group.tolist() for group in group_by_length(np.array([9, 2, 3, 2]), 6, None, 3)]
    [[1, 3], [2, 0]]
    """
    order = rng.permutation(len(lengths)) if rng else np.arange(len(lengths))
    order = order[np.argsort(lengths[order], kind="stable")]
    cuts = [0]
    for i, length in enumerate(lengths[order].tolist()):
        if i > cuts[-1] and (i + 1 - cuts[-1]) * min(length, at_once) > batch_size:
            cuts.append(i)
    groups = np.split(order, cuts[1:])
    return [groups[i] for i in rng.permutation(len(groups))] if rng else groups
