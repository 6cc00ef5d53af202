"""Learning a controlled equation dY = sum of V_i(Y) du_i from one trajectory, with a linear readout.

The slides "Randomness in training algorithms" regress Y on the randomized signature of the control. One
path pins that readout down poorly, but it holds more: each of its steps is a short trajectory of the same
equation, and a linear readout W(Y) of that step's signature. So W is learned first, and tells the response
to the control's pieces in other orders. The reservoir's readout is then trained on all of these.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hwres.errors import InputError
from hwres.fixed import DEFAULT_BITS
from hwres.graph.netlist import Reals
from hwres.model import Model, fit
from hwres.model.arrays import recording

Step = Callable[[Reals, Reals], Reals]

CONTROL_HEADROOM = 4  # one path shows little of the range that others will take
MAX_REPLAYS = 10_000
MAX_STEP_WEIGHTS = 4096
PIECES = 32
FEATURES_PER_COORDINATE = 12
RIDGE, AFFINE_RIDGE = 1e-5, 1e-9  # so that the fields are nearly affine where the path has not been
REPLAY_NMSE = 0.05


def learn_equation(
    control: ArrayLike,
    solution: ArrayLike,
    *,
    units: int = 48,
    replays: int = 40,
    bits: int = DEFAULT_BITS,
    seed: int = 0,
) -> Model:
    """A model whose `run(new_control)` predicts the response, from the same start and for as long.

    Both paths are shaped time by channel, and the control starts from zero. The reservoir is a randomized
    signature, with time as a channel. `replays` is the number of reordered controls, for which `solution`
    must be the equation's whole state; 0 is the slides' plain regression.
    """
    path, states = recording(control, "controls"), recording(solution, "solutions")
    if len(path) != len(states) or len(path) < 2 * PIECES:
        raise InputError(
            f"the control and the solution need the same length, from {2 * PIECES}; "
            f"their shapes are {path.shape} and {states.shape}"
        )
    if not 0 <= replays <= MAX_REPLAYS:
        raise InputError(f"replays must be from 0 to {MAX_REPLAYS:,}, not {replays}")
    controls, solutions = [path], [states]
    if replays:
        more = _replayed(path, states, replays, np.random.default_rng(seed))
        controls, solutions = controls + more[0], solutions + more[1]
    # A random walk may stay near zero by chance: its steps say how far it could have gone.
    size = max(np.abs(path).max(), np.linalg.norm(np.diff(path, axis=0), axis=0).max()) or 1.0
    reach = max(CONTROL_HEADROOM * size, np.abs(controls).max())
    return fit(
        controls,
        solutions,
        family="rsig",
        units=units,
        bits=bits,
        seed=seed,
        test=0,
        input_range=(-reach, reach),
        options={"time": True},
    )


def _replayed(
    path: Reals, states: Reals, count: int, rng: np.random.Generator
) -> tuple[list[Reals], list[Reals]]:
    """Controls made of pieces of this one, with random signs, and the responses to them."""
    steps = np.diff(path, axis=0)
    step, length = _learned_step(states, steps, rng), -(-len(steps) // PIECES)
    rows = rng.integers(len(steps), size=(count, PIECES, 1)) + np.arange(length)
    pieces = steps[rows % len(steps)] * rng.choice([-1, 1], (count, PIECES, 1, steps.shape[1]))
    increments = np.concatenate([steps[None], pieces.reshape(count, -1, steps.shape[1])[:, : len(steps)]])
    responses = np.tile(states, (count + 1, 1, 1))
    with np.errstate(over="ignore", invalid="ignore"):
        for time in range(len(steps)):
            responses[:, time + 1] = step(responses[:, time], increments[:, time])
        error = np.mean((responses[0] - states) ** 2, axis=0).sum()
    if not (error <= REPLAY_NMSE * states.var(axis=0).sum() and np.isfinite(responses).all()):
        raise InputError(
            "the solution's steps do not follow from its value and the control's steps, so it is noisy or "
            "not the equation's whole state: pass replays=0, or fit several trajectories with family='rsig'"
        )
    controls = path[0] + np.pad(increments, ((0, 0), (1, 0), (0, 0))).cumsum(axis=1)
    return list(controls[1:]), list(responses[1:])


def _learned_step(states: Reals, steps: Reals, rng: np.random.Generator) -> Step:
    """Y -> Y + W(Y) (1, du, du du), where W is linear in Y and in random features of it."""
    coordinates, pairs = states.shape[1], np.triu_indices(steps.shape[1] + 1)
    count = FEATURES_PER_COORDINATE * coordinates
    if (weights := (1 + coordinates + count) * len(pairs[0])) > min(MAX_STEP_WEIGHTS, len(steps)):
        raise InputError(
            f"the equation's step has {weights:,} weights for each coordinate, which needs as many samples "
            f"and may be at most {MAX_STEP_WEIGHTS:,}; there are {len(steps):,} steps. Pass replays=0"
        )
    mean, spread, pace = states.mean(axis=0), _or_one(states.std(axis=0)), _or_one(np.abs(steps).mean(axis=0))
    matrix, shifts = rng.normal(0, 0.5 / np.sqrt(coordinates), (coordinates, count)), rng.normal(size=count)

    def features(values: Reals, increments: Reals) -> Reals:
        ones, place = np.ones((len(values), 1)), (values - mean) / spread
        letters, where = np.c_[ones, increments / pace], np.c_[ones, place, np.tanh(place @ matrix + shifts)]
        words = letters[:, pairs[0]] * letters[:, pairs[1]]
        return np.reshape(where[:, :, None] * words[:, None], (len(values), -1))

    rows = features(states[:-1], steps)
    penalties = np.repeat([AFFINE_RIDGE] * (1 + coordinates) + [RIDGE] * count, len(pairs[0]))
    readout = np.linalg.solve(
        rows.T @ rows + len(rows) * np.diag(penalties), rows.T @ np.diff(states, axis=0)
    )
    return lambda values, increments: values + features(values, increments) @ readout


def _or_one(scales: Reals) -> Reals:
    return np.where(scales > 0, scales, 1)
