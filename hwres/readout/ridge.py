"""Ridge regression, with the penalty chosen on validation rows and the weights on a hardware grid.

minimise  mean (w . x + b - y)^2  +  penalty * sum of variance(x_i) w_i^2
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky

from hwres.graph.netlist import Flags, Reals
from hwres.readout.grid import Grid
from hwres.readout.statistics import Statistics

PENALTIES = tuple(10.0**exponent for exponent in range(2, -14, -1))


@dataclass(frozen=True, eq=False)
class Readout:
    """weights @ features + bias, a row for each output, on the grid if there was one.

    `ideal` is the same before rounding, with the bias as its last column. `errors` are mean squared
    errors on the validation rows, of the weights that had not seen them.
    """

    weights: Reals
    bias: Reals
    ideal: Reals
    penalties: Reals
    errors: Reals

    @property
    def rounded(self) -> Reals:
        return np.column_stack([self.weights, self.bias])


def fit_ridge(
    training: Statistics,
    validation: Statistics,
    mask: Flags | None = None,
    grid: Grid | None = None,
    penalties: Sequence[float] = PENALTIES,
    alike: bool = False,
) -> Readout:
    """Choose each output's penalty by its rounded weights' validation error, then train on all rows.

    `mask[output, feature]` says which weights exist. Outputs that are compared with each other, as class
    scores are, must shrink `alike`: they get one penalty.
    """
    outputs = len(training.mean) - training.features
    mask = np.ones((outputs, training.features), bool) if mask is None else mask
    errors = np.full((len(penalties), outputs), np.inf)
    for index, penalty in enumerate(penalties):
        try:
            weights, bias, _ = solve(training, np.full(outputs, penalty), mask, grid)
        except LinAlgError:  # this penalty is lost in the rounding of the statistics, and so are the rest
            break
        errors[index] = validation.squared_errors(weights, bias)
    if alike:
        errors[:] = errors.mean(axis=1, keepdims=True)
    # Of penalties that validate alike, the strongest gives the smallest weights.
    chosen = np.asarray(penalties)[np.argmax(errors <= 1.001 * errors.min(axis=0), axis=0)]
    return Readout(*solve(training + validation, chosen, mask, grid), chosen, errors.min(axis=0))


def solve(rows: Statistics, penalties: Reals, mask: Flags, grid: Grid | None) -> tuple[Reals, Reals, Reals]:
    """The weights, bias and ideal of a `Readout`, for each output's penalty."""
    features = rows.features
    covariance, mean = rows.scatter / rows.count, rows.mean[:features]
    variance = np.diag(covariance)[:features]
    varies = variance > (1e-14 * mean) ** 2
    ideal, weights = np.zeros((2, *mask.shape))
    factors: dict[tuple[bytes, float], Reals] = {}
    for output, penalty in enumerate(penalties):
        used = np.flatnonzero(mask[output] & varies)
        if not len(used):
            continue
        key, target = (used.tobytes(), penalty), features + output
        if key not in factors:
            gram = covariance[np.ix_(used, used)]
            gram[np.diag_indices_from(gram)] *= 1 + penalty
            factors[key] = cholesky(gram.T, overwrite_a=True, check_finite=False)
        best = cho_solve((factors[key], False), covariance[used, target], check_finite=False)
        weights[output, used] = ideal[output, used] = best
        if grid is not None:
            error = max(covariance[target, target] - best @ covariance[used, target], 0)
            bias = rows.mean[target] - best @ mean[used]
            weights[output, used] = grid.round(best, bias, factors[key], error)
    targets = rows.mean[features:]
    return weights, targets - weights @ mean, np.column_stack([ideal, targets - ideal @ mean])
