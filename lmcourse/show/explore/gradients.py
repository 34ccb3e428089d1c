"""Explorers for gradients: descent, a hidden layer, backpropagation, and flow through time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from lmcourse.autodiff import Tensor
from lmcourse.errors import CourseError
from lmcourse.optimize import Floats, gradient_descent
from lmcourse.show.charts import lines
from lmcourse.show.descent import decision_boundary, descent_on_curve
from lmcourse.show.explore.controls import choice, slider
from lmcourse.show.explore.explorer import Explorer, Values
from lmcourse.show.graphs import amount, graph
from lmcourse.show.style import GREY, Picture, side_by_side

_OUTCOMES = {
    "converged": "It has converged, to x = {:.5f}.",
    "still moving": "It is still moving, at x = {:.5g}, and has not yet settled.",
    "oscillating": "It is oscillating: each step undoes the last, and they hardly shrink.",
    "ran away": "It ran away, or diverged: it passed the local maximum, and its steps grew.",
}


def descent(function: Callable[[Any], Any], derivative: Callable[[Any], Any]) -> Explorer:
    """Gradient descent on a function of one variable, seen between -3.5 and 2.5."""
    view = (-3.5, 2.5)

    def draw(start: float, step_size: float, steps: int) -> Picture:
        trace = gradient_descent(function, derivative, start, step_size=step_size, steps=steps)
        caption = _OUTCOMES[trace.outcome].format(trace.final)
        if trace.outcome == "still moving" and not view[0] < trace.final < view[1]:
            caption = f"It has left the picture, and is at x = {trace.final:.3g}. Try more steps."
        alt = f"Descent from {start:g} with learning rate {step_size:g}: {trace.outcome}."
        return side_by_side(
            descent_on_curve(
                function, trace, xlim=view, ylim=(-8, 16), title=f"η = {step_size:.2f}", alt=alt
            ),
            lines(
                {"x": (np.arange(len(trace.points)), trace.points)},
                xlabel="step",
                ylabel="x",
                ylim=view if np.abs(trace.points).max() > 1.5 else (-1.5, 1.5),
                alt="The position after each step.",
            ).then(lambda ax: ax.set_xlim(-0.5, max(steps, 1) + 0.5)),
        ).captioned(caption)

    controls = {
        "start": slider("start", -2.5, 2, 1, 0.05),
        "step_size": slider("learning rate η", 0.01, 0.7, 0.3, 0.01),
        "steps": slider("steps", 0, 100, 40),
    }
    return Explorer(draw, controls)


def hidden_layer() -> Explorer:
    """A network with one tanh layer, trained afresh on 200 points for each width and seed."""
    problems = _problems()

    def draw(width: int, seed: int, problem: str) -> Picture:
        points, labels = problems[problem]
        (w, b, v, c), losses = _train(points, labels, width, seed)

        def chance(xs: Floats) -> Floats:
            return np.asarray(expit((np.tanh(xs @ w + b) if width else xs) @ v + c))

        def unit_lines(ax: Axes) -> None:
            limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
            for normal, offset in zip(w.T, b, strict=True):
                foot, along = -offset * normal / (normal @ normal), normal[::-1] * [1, -1]
                ends = foot + np.outer([-9, 9], along / np.linalg.norm(along))
                ax.plot(*ends.T, "--", color=GREY, linewidth=1)
            ax.set(**limits)

        title = f"{width} hidden {'unit' if width == 1 else 'units'}, seed {seed}"
        wrong = np.count_nonzero((chance(points) > 0.5) != labels)
        alt = f"Two classes of points, and the boundary that a network with {title} draws."
        return side_by_side(
            decision_boundary(chance, points, labels, title=title, alt=alt).then(unit_lines),
            lines(
                {"loss": (np.arange(len(losses)), losses)},
                xlabel="step",
                ylabel="loss",
                ylim=(0, 0.9),
                alt="Its loss during training.",
            ),
        ).captioned(
            f"{wrong} of the {len(points)} points {'is' if wrong == 1 else 'are'} "
            "on the wrong side. "
            + (
                "Each dashed line is where one unit switches."
                if width
                else "The boundary is straight."
            )
        )

    controls = {
        "width": slider("hidden units", 0, 16, 2),
        "seed": slider("seed", 0, 19, 0),
        "problem": choice("problem", list(problems), "ring"),
    }
    return Explorer(draw, controls)


def _problems() -> dict[str, tuple[Floats, Any]]:
    n = 200
    rng = np.random.default_rng(0)
    corners, labels = rng.choice([-1.0, 1.0], size=(n, 2)), np.arange(n) % 2 == 0
    along = rng.uniform(0, 1, n)

    def polar(radius: Any, angle: Any) -> Floats:
        points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
        return np.asarray(points + rng.normal(scale=0.08, size=(n, 2)))

    return {
        "exclusive or": (corners + rng.normal(scale=0.3, size=(n, 2)), corners.prod(axis=1) < 0),
        "ring": (polar(np.where(labels, rng.uniform(0, 0.7, n), 1.6), 2 * np.pi * along), labels),
        "spirals": (polar(0.3 + 1.5 * along, 2 * np.pi * along + np.pi * labels), labels),
    }


def _unpack(theta: Floats, width: int) -> list[Floats]:
    """The hidden layer's matrix and bias, and then the output's."""
    w, *rest = np.split(theta, np.cumsum([2 * width, width, width or 2]))
    return [w.reshape(2, width), *rest]


def _loss_and_gradient(
    theta: Floats, points: Floats, labels: Any, width: int
) -> tuple[float, Floats]:
    """Written out, since at this size torch would be mostly overhead."""
    w, b, v, c = _unpack(theta, width)
    h = np.tanh(points @ w + b) if width else points
    logits = h @ v + c
    error = (expit(logits) - labels) / len(points)
    inner = (np.outer(error, v) * (1 - h**2))[:, :width]
    parts = [(points.T @ inner).ravel(), inner.sum(axis=0), error @ h, [error.sum()]]
    return float((np.logaddexp(0, logits) - labels * logits).mean()), np.concatenate(parts)


def _train(points: Floats, labels: Any, width: int, seed: int) -> tuple[list[Floats], list[float]]:
    """The parameters after 400 steps of Adam, and the loss at each."""
    theta = np.random.default_rng(seed).normal(scale=0.7, size=3 * width + (width or 2) + 1)
    mean, square, losses = np.zeros_like(theta), np.zeros_like(theta), []
    for t in range(1, 401):
        loss, g = _loss_and_gradient(theta, points, labels, width)
        mean, square = 0.9 * mean + 0.1 * g, 0.99 * square + 0.01 * g**2
        theta -= 0.05 * (mean / (1 - 0.9**t)) / (np.sqrt(square / (1 - 0.99**t)) + 1e-8)
        losses.append(loss)
    return _unpack(theta, width), losses


def backprop(function: Callable[..., Tensor], **inputs: float) -> Explorer:
    """The graph of `function(**inputs)`, filled in a node at a time: forward, then backward."""

    def run(values: Values) -> list[Tensor]:
        with np.errstate(all="ignore"):
            result = function(**{name: Tensor(values[name], name=name) for name in inputs})
            if not isinstance(result, Tensor) or any(node.shape for node in result.graph()):
                raise CourseError("The function must return a Tensor, and use single numbers only.")
            result.backward()
        nodes = sorted(result.graph(), key=lambda node: bool(node.inputs))  # The leaves first.
        if not all(np.isfinite(np.array([node.data, node.grad])).all() for node in nodes):
            raise CourseError("The function or its gradient is undefined here. Move an input.")
        for number, node in enumerate(nodes):
            node.name = node.name or f"n{number}"
        return nodes

    def draw(step: int, **values: float) -> Picture:
        nodes = run(values)
        order = [*nodes, *reversed(nodes)]
        step = min(step, len(order))  # A function that branches may have a smaller graph here.
        node, backward = order[step - 1], order[len(nodes) : step]
        alt = "A computation graph, with the values and gradients found so far."
        picture = graph(nodes[-1], alt=alt, values=order[:step], gradients=backward, focus=node)
        return picture.captioned(_backward(node, nodes) if backward else _forward(node))

    if reserved := {"step"} & inputs.keys():
        raise CourseError(f"An input cannot be called {reserved.pop()!r}. Rename it.")
    last = 2 * len(run(inputs))
    controls = {"step": slider("step", 1, last, min(last, last // 2 + 3))}
    for name, value in inputs.items():
        controls[name] = slider(name, min(-4, value), max(4, value), value, 0.5)
    buttons: dict[str, Callable[[Values], Values]] = {
        "Start": lambda _: {"step": 1},
        "Back": lambda values: {"step": values["step"] - 1},
        "Next": lambda values: {"step": values["step"] + 1},
    }
    return Explorer(draw, controls, buttons=buttons)


def _forward(node: Tensor) -> str:
    if not node.inputs:
        return f"Forward: {node.name} = {amount(node.data)} is given."
    names = [source.name for source, _ in node.inputs]
    made = (
        f" {node.op} ".join(names) if len(names) > 1 else f"the result of '{node.op}' on {names[0]}"
    )
    return f"Forward: {node.name} = {made} = {amount(node.data)}."


def _backward(node: Tensor, nodes: list[Tensor]) -> str:
    uses = [(user, rule) for user in nodes[::-1] for source, rule in user.inputs if source is node]
    if not uses:
        return f"Backward: {node.name} is the result. Its derivative with respect to itself is 1."
    terms = (
        f"{amount(user.grad)} × {amount(rule(np.ones(())))} (from {user.name})"
        for user, rule in uses
    )
    return (
        f"Backward: {node.name} adds up (gradient × local derivative) over all the nodes that "
        f"use it: {' + '.join(terms)} = {amount(node.grad)}."
    )


def gradient_flow() -> Explorer:
    """How much an untrained cell's last state depends on its earlier inputs."""
    import torch  # Here, so that the other explorers need not wait for it.

    from lmcourse.models.neural.recurrent import CELLS
    from lmcourse.models.neural.runtime import seeded, within_quota

    names, steps, units = ("Elman", "GRU", "LSTM"), 50, 64

    def draw(cell: str, scale: float, bias: float) -> Picture:
        with seeded(0), within_quota():
            inputs = torch.randn(steps, 10, 32, dtype=torch.float64, requires_grad=True)
            network: Any = CELLS[cell.lower()](32, units).double()
            torch.nn.init.normal_(network.weight_hh_l0, std=scale / units**0.5)
            if cell != "Elman":  # In both gated cells, the second block of rows says what to keep.
                torch.nn.init.constant_(network.bias_ih_l0[units : 2 * units], bias)
            [gradient] = torch.autograd.grad(network(inputs)[0][-1].sum(), inputs)
        sizes = gradient.norm(dim=2).mean(dim=1).flip(0).numpy()
        flow = sizes / sizes[0]
        verdict = "vanishes" if flow[-1] < 0.01 else "explodes" if flow[-1] > 100 else "survives"
        title = f"{cell}, U of scale {scale:.1f}"
        caption = (
            f"Over {steps - 1} steps the gradient {verdict}: it is multiplied by about "
            f"{flow[-1] ** (1 / (steps - 1)):.2f} a step."
        )
        if cell == "Elman":
            caption += " An Elman cell has no gate, so the bias does nothing."
        else:
            title += f", {'forget' if cell == 'LSTM' else 'update'}-gate bias {bias:.1f}"
        return replace(
            lines(
                {cell: (np.arange(steps), flow)},
                levels={"no change": 1},
                xlabel="steps back",
                ylabel="relative size of gradient",
                title=title,
                log="y",
                ylim=(1e-12, 1e8),
                alt=f"The gradient's size against distance. It {verdict}.",
            ),
            caption=caption,
        )

    controls = {
        "cell": choice("cell", names, "Elman"),
        "scale": slider("scale of U", 0.1, 6, 1, 0.1),
        "bias": slider("forget-gate bias", -2, 6, 1, 0.5),
    }
    return Explorer(draw, controls)
