import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmcourse import CourseError
from lmcourse.optimize import gradient_descent, gradient_error, numerical_gradient, shrink


def test_the_tolerance_says_how_flat_is_converged():
    """Two steps from 1 end at 0.25, where the gradient is 0.5."""
    for tolerance, converged in [(0.6, True), (0.4, False)]:
        trace = gradient_descent(
            lambda x: x * x, lambda x: 2 * x, 1.0, step_size=0.25, steps=2, tolerance=tolerance
        )
        assert (trace.outcome == "converged") == converged


def test_central_differences_of_a_cube_are_out_by_epsilon_squared():
    assert numerical_gradient(lambda x: x**3, 1.0, epsilon=0.5) == pytest.approx(3.25)


def test_the_trace_holds_every_point_and_value():
    start = np.array([1.0, -2.0])
    trace = gradient_descent(lambda x: x @ x, lambda x: 2 * x, start, step_size=0.25, steps=2)
    assert trace.points.tolist() == [[1, -2], [0.5, -1], [0.25, -0.5]]
    assert trace.values.tolist() == [5, 1.25, 0.3125]
    assert start.tolist() == [1, -2]


@pytest.mark.parametrize(
    ("step_size", "outcome"),
    [
        (0.001, "still moving"),
        (0.4, "converged"),
        (0.96, "still moving"),
        (1, "oscillating"),
        (2, "ran away"),
    ],
)
def test_outcomes(step_size, outcome):
    trace = gradient_descent(lambda x: x**2, lambda x: 2 * x, 1.0, step_size=step_size)
    assert trace.outcome == outcome
    assert np.isfinite(trace.values).all()


@pytest.mark.parametrize("exp", [math.exp, np.exp])
def test_an_overflowing_function_is_a_quiet_runaway(exp):
    assert (
        gradient_descent(lambda x: -exp(x), lambda x: -exp(x), 1, step_size=1).outcome == "ran away"
    )


def test_a_gradient_of_the_wrong_shape_is_not_broadcast():
    with pytest.raises(CourseError, match="shape"):
        gradient_descent(np.sum, lambda x: 1.0, [1, 2], step_size=0.1)


def test_the_checker_finds_one_wrong_entry():
    def wrong(x):
        return 3 * x**2 + np.array([[0, 0], [0, 1e-3]])

    point = [[1, 2], [3, 0]]
    assert gradient_error(lambda x: (x**3).sum(), lambda x: 3 * x**2, point) < 1e-8
    assert gradient_error(lambda x: (x**3).sum(), wrong, point) == pytest.approx(1e-3, rel=1e-3)


@given(st.floats(-3, 3), st.floats(0.1, 2), st.floats(0, 2), st.floats(0, 2))
def test_shrink_is_the_proximal_step(w, step, l1, l2):
    v = np.linspace(-3, 3, 6001)
    best = v[np.argmin(l1 * abs(v) + l2 * v**2 + (v - w) ** 2 / (2 * step))]
    assert shrink(np.array(w), step, l1=l1, l2=l2) == pytest.approx(best, abs=1e-3)
