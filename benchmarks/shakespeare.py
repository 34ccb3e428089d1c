"""A race with the nanoGPT recipe, on a text's characters, with case and line ends kept.

The first 90% of the text is for training, and both sides are scored on every character of the rest
but its first. For our models a line is a sentence, and STOP is the line end. To choose settings,
the first 90% is cut again, and its last twentieth is scored.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

import lmcourse as lm
from benchmarks import nanogpt
from lmcourse.course.published import SHAKESPEARE
from lmcourse.course.results import Result
from lmcourse.teach.record import describe_corpus, describe_machine, measure

# The peer's rows, and how far apart the pieces that it scores begin. With a stride of 8, each
# character has at least 57 before it.
PEER_STRIDES = {"The nanoGPT recipe": nanogpt.CONTEXT, "The nanoGPT recipe, long contexts": 8}
RECIPES: dict[str, Callable[[], lm.LanguageModel]] = {
    # It reads within a line, and shows how low a bar the peer is.
    "Kneser-Ney 6-gram": lambda: lm.NGramLM(order=6),
    "Small LSTM": lambda: lm.RNNLM(
        across_sentences=True,
        embedding_size=16,
        hidden_size=80,
        dropout=0.0,
        epochs=1,
        batch_size=2048,
        learning_rate=0.04,
        weight_decay=0.1,
        cell_decay=0.5,
        truncation=16,
    ),
    "Small Transformer": lambda: lm.TransformerLM(
        across_sentences=True,
        embedding_size=40,
        hidden_size=64,
        layers=1,
        window=6,
        epochs=1,
        batch_size=3072,
        learning_rate=0.03,
        weight_decay=0.5,
        truncation=16,
        low_precision=False,  # As the peer is.
    ),
    "LSTM": lambda: lm.RNNLM(
        across_sentences=True,
        embedding_size=32,
        hidden_size=288,
        dropout=0.05,
        epochs=6,
        batch_size=1536,
        learning_rate=0.01,
        weight_decay=0.3,
        cell_decay=1.0,
        truncation=32,
    ),
}


def split(text: str, *, test: bool) -> tuple[str, str]:
    """The text to train on, and the text to score."""
    cut = int(0.9 * len(text))
    train, scored = text[:cut], text[cut:]
    if not test:
        cut = int(0.95 * cut)
        train, scored = train[:cut], train[cut:]
    if new := set(scored) - set(train):  # As <unk>, they would cost our side too little.
        raise lm.CourseError(f"The training text lacks {min(new)!r}, which is to be scored.")
    return train, scored


def lines(text: str) -> list[list[str]]:
    """Sentences whose events are the text's characters, and then one STOP too many."""
    return [list(line) for line in text.split("\n")]


def our_losses(model: lm.LanguageModel, text: str) -> Any:
    """The loss on every character after the first."""
    return -model.log_probs(lines(text))[1:-1]


def as_corpus(text: str) -> lm.Corpus:
    return replace(lm.Corpus.from_sentences(lines(text)), name=SHAKESPEARE)


def race(path: Path, *, test: bool) -> Iterator[Result]:
    """Each side's nats a character, and its time from the raw text to the trained model."""
    train, scored = split(path.read_text("utf-8"), test=test)

    def with_loss(row: Result, loss: float) -> Result:
        return replace(row, test=[loss]) if test else replace(row, valid=[loss])

    began = time.perf_counter()
    ids = {character: i for i, character in enumerate(sorted(set(train)))}
    network = nanogpt.train(torch.tensor([ids[c] for c in train]), len(ids), nanogpt.STEPS)
    theirs = time.perf_counter() - began
    for name, stride in PEER_STRIDES.items():
        row = Result(
            name,
            describe_corpus(as_corpus(train)),
            valid=[],
            test=[],
            parameters=sum(p.numel() for p in network.parameters()),
            seconds=theirs,
            across_sentences=True,
            machine=describe_machine(),
        )
        losses = nanogpt.losses(network, torch.tensor([ids[c] for c in scored]), stride)
        yield with_loss(row, losses.mean().item())

    for name, make in RECIPES.items():
        began = time.perf_counter()
        corpus = as_corpus(train)
        model = make().fit(corpus)
        ours = time.perf_counter() - began
        print(f"{name} trained {theirs / ours:.6g} times as fast as the peer.")
        row = replace(measure(name, [model], corpus, test=False), seconds=ours)
        yield with_loss(row, float(our_losses(model, scored).mean()))
