"""Reverse-mode automatic differentiation on numpy arrays.

Each operation returns a `Tensor` that remembers its inputs, and for each input a rule that turns
the gradient of the result into that input's share::

    dJ/d(input) = sum, over the results that use it, of rule(dJ/d(result))

`backward` applies the rules from the loss down to the leaves, each node after all that use it.
A rule runs long after its operation, so it keeps copies, which nothing that you change can reach.

>>> x = Tensor(2.0)
>>> (x * x + 3 * x).backward()
>>> float(x.grad)
7.0
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmcourse.errors import CourseError

__all__ = ["Tensor", "concatenate"]

Array = NDArray[np.float64]
Rule = Callable[[Array], Array]
Axis = int | tuple[int, ...] | None


class Tensor:
    """An array in a computation graph. One that you make yourself is a leaf.

    `grad` is None until `backward` reaches it. As in torch, a leaf's gradient adds up over calls,
    so set it to None between steps. Other nodes keep the gradient of the latest call.
    """

    __array_ufunc__ = None  # So that `array + tensor` is left to __radd__.

    def __init__(self, data: ArrayLike, *, name: str = "") -> None:
        self.data = _numbers(data)
        self.grad: Array | None = None
        self.name = name
        self.op = ""
        self.inputs: list[tuple[Tensor, Rule]] = []

    def backward(self, gradient: ArrayLike | None = None) -> None:
        """Fill in `grad` all over the graph. `gradient` is dJ/d(self), needed unless self is J."""
        if gradient is None and self.data.size != 1:
            raise CourseError(
                f"backward starts from one number, not {self.shape}. Use .sum() first."
            )
        start = np.ones(self.shape) if gradient is None else _numbers(gradient)
        if start.shape != self.shape:
            raise CourseError(f"The gradient must have shape {self.shape}, not {start.shape}.")
        pending = {self: start}
        for node in reversed(self.graph()):
            grad = pending.pop(node)
            for source, rule in node.inputs:
                share = _unbroadcast(rule(grad), source.shape)
                pending[source] = pending[source] + share if source in pending else share
            if not node.inputs:  # A leaf gets an array of its own, which may be changed in place.
                grad = np.array(grad if node.grad is None else node.grad + grad)
            node.grad = grad

    def graph(self) -> list["Tensor"]:
        """Every node that this one depends on, each after its inputs, and this one last."""
        order, seen = [], {self}
        stack = [(self, iter(self.inputs))]  # Our own stack: Python's is only 1,000 calls deep.
        while stack:
            node, remaining = stack[-1]
            source = next((source for source, _ in remaining if source not in seen), None)
            if source is None:
                order.append(node)
                stack.pop()
            else:
                seen.add(source)
                stack.append((source, iter(source.inputs)))
        return order

    # Arithmetic. Plain numbers and arrays may be mixed in, and get no gradient.

    def __add__(self, other: "Operand") -> "Tensor":
        with _operands("+", self, other) as (a, b):
            return _node("+", a + b, (self, lambda g: g), (other, lambda g: g))

    def __sub__(self, other: "Operand") -> "Tensor":
        return _subtract(self, other)

    def __rsub__(self, other: "Operand") -> "Tensor":
        return _subtract(other, self)

    def __mul__(self, other: "Operand") -> "Tensor":
        with _operands("*", self, other) as (a, b):
            return _node("×", a * b, (self, lambda g: g * b), (other, lambda g: g * a))

    def __truediv__(self, other: "Operand") -> "Tensor":
        return _divide(self, other)

    def __rtruediv__(self, other: "Operand") -> "Tensor":
        return _divide(other, self)

    def __pow__(self, other: "Operand") -> "Tensor":
        return _power(self, other)

    def __rpow__(self, other: "Operand") -> "Tensor":
        return _power(other, self)

    def __matmul__(self, other: "Operand") -> "Tensor":
        return _matmul(self, other)

    def __rmatmul__(self, other: "Operand") -> "Tensor":
        return _matmul(other, self)

    def __neg__(self) -> "Tensor":
        return _node("negate", -self.data, (self, lambda g: -g))

    __radd__ = __add__
    __rmul__ = __mul__

    # Functions.

    def exp(self) -> "Tensor":
        """e to the power of each entry."""
        result = np.exp(self.data)
        return _node("exp", result, (self, lambda g: g * result))

    def log(self) -> "Tensor":
        """The natural logarithm of each entry."""
        x = self.data.copy()
        return _node("ln", np.log(x), (self, lambda g: g / x))

    def tanh(self) -> "Tensor":
        """The hyperbolic tangent of each entry."""
        result = np.tanh(self.data)
        return _node("tanh", result, (self, lambda g: g * (1 - result**2)))

    def log_softmax(self, axis: int = -1) -> "Tensor":
        """Scores to log-probabilities along `axis`, without overflow."""
        axis = deepcopy(axis)
        shifted = self.data - self.data.max(axis, keepdims=True)
        result = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))

        def rule(g: Array) -> Array:
            return np.asarray(g - np.exp(result) * g.sum(axis, keepdims=True))

        return _node("log-softmax", result, (self, rule))

    def sum(self, axis: Axis = None, keepdims: bool = False) -> "Tensor":
        """The sum of all entries, or along `axis`."""
        kept = self.data.sum(axis, keepdims=True)

        def rule(g: Array) -> Array:
            return np.broadcast_to(np.reshape(g, np.shape(kept)), self.shape)

        return _node("sum", kept if keepdims else kept.squeeze(axis), (self, rule))

    def mean(self, axis: Axis = None, keepdims: bool = False) -> "Tensor":
        """The mean of all entries, or along `axis`."""
        total = self.sum(axis, keepdims)
        return total * (total.data.size / self.data.size)

    # Moving entries about.

    def __getitem__(self, index: Any) -> "Tensor":
        """Lookup, with any index that numpy takes. An entry used twice gets both gradients."""
        index = deepcopy(index)

        def rule(g: Array) -> Array:
            spread = np.zeros(self.shape)
            np.add.at(spread, index, g)
            return spread

        return _node("lookup", self.data[index], (self, rule))

    def reshape(self, *shape: Any) -> "Tensor":
        """The same entries in another shape."""
        return _node("reshape", self.data.reshape(*shape), (self, lambda g: g.reshape(self.shape)))

    @property
    def T(self) -> "Tensor":
        """The transpose."""
        return _node("transpose", self.data.T, (self, lambda g: g.T))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `data`, and of `grad`."""
        return self.data.shape

    def item(self) -> float:
        """The one number in this tensor."""
        return float(self.data.item())

    __float__ = item

    def named(self, name: str) -> "Tensor":
        """Give this node a name for drawings, and return it."""
        self.name = name
        return self

    def __repr__(self) -> str:
        return (
            f"Tensor({np.array2string(self.data, precision=4, separator=', ', prefix='Tensor(')})"
        )


Operand = Tensor | ArrayLike


def concatenate(tensors: Iterable[Tensor], axis: int = -1) -> Tensor:
    """Join tensors end to end along `axis`."""
    tensors, axis = list(tensors), deepcopy(axis)
    with _operands("concatenate", *tensors) as arrays:
        result = np.concatenate(arrays, axis)
    cuts = np.cumsum([array.shape[axis] for array in arrays])

    def rule(i: int) -> Rule:
        return lambda g: np.split(g, cuts, axis)[i]

    return _node("join", result, *((tensor, rule(i)) for i, tensor in enumerate(tensors)))


def _subtract(left: Operand, right: Operand) -> Tensor:
    with _operands("-", left, right) as (a, b):
        return _node("−", a - b, (left, lambda g: g), (right, lambda g: -g))


def _divide(top: Operand, bottom: Operand) -> Tensor:
    with _operands("/", top, bottom) as (a, b):
        return _node("÷", a / b, (top, lambda g: g / b), (bottom, lambda g: -g * a / b**2))


def _power(base: Operand, exponent: Operand) -> Tensor:
    with _operands("**", base, exponent) as (a, b):
        result = a**b
    return _node(
        "power",
        result,
        (base, lambda g: g * b * a ** np.where(b == 0, 1, b - 1)),  # x ** 0 is flat, even at 0.
        (exponent, lambda g: g * result * np.log(np.where(a == 0, 1, a))),
    )


def _matmul(left: Operand, right: Operand) -> Tensor:
    with _operands("@", left, right) as (a, b):
        result = a @ b
    # A vector acts as a row on the left and as a column on the right. Put those axes back.
    rows = a[None, :] if a.ndim == 1 else a
    columns = b[:, None] if b.ndim == 1 else b
    stacked = np.broadcast_shapes(rows.shape[:-2], columns.shape[:-2])
    shape = (*stacked, rows.shape[-2], columns.shape[-1])

    def left_rule(g: Array) -> Array:
        return _unbroadcast(g.reshape(shape) @ columns.mT, rows.shape).reshape(a.shape)

    def right_rule(g: Array) -> Array:
        return _unbroadcast(rows.mT @ g.reshape(shape), columns.shape).reshape(b.shape)

    return _node("@", result, (left, left_rule), (right, right_rule))


def _node(op: str, data: ArrayLike, *inputs: tuple[Operand, Rule]) -> Tensor:
    node = Tensor(0.0)
    node.data, node.op = np.array(data, dtype=np.float64), op
    node.inputs = [(source, rule) for source, rule in inputs if isinstance(source, Tensor)]
    return node


def _unbroadcast(grad: Array, shape: tuple[int, ...]) -> Array:
    """Broadcasting uses an entry many times, so its gradient is the sum over those uses."""
    if grad.shape == shape:
        return grad
    grad = grad.sum(axis=tuple(range(grad.ndim - len(shape))))
    stretched = tuple(axis for axis, length in enumerate(shape) if length == 1)
    return np.asarray(grad.sum(axis=stretched, keepdims=True))


def _numbers(value: Operand) -> Array:
    """The numbers, in a new array."""
    if isinstance(value, Tensor):
        return np.array(value.data)
    with suppress(ValueError):  # Rows of unequal length.
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return array.astype(np.float64)
    raise CourseError(f"A Tensor holds a real number or an array of them, not {value!r:.60}.")


@contextmanager
def _operands(op: str, *operands: Operand) -> Iterator[list[Array]]:
    """Copies of the operands, with numpy's complaint about their shapes made plain."""
    arrays = [_numbers(operand) for operand in operands]
    try:
        yield arrays
    except ValueError as error:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise CourseError(f"The shapes {shapes} do not fit together under {op}.") from error
