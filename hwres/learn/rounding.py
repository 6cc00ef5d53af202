"""Make weights cheap to build: constants of at most three signed powers of two.

Weights are rounded in turn, the most influential first, and those still free make up for each error.
"""

import math
from copy import copy
from dataclasses import replace
from typing import Generic, NamedTuple

import numpy as np
from scipy.linalg import cholesky

from hwres.fixed.cost import digit_count
from hwres.fixed.prices import ADDERS_PER_MULTIPLICATION, MAX_CHEAP_DIGITS
from hwres.graph.netlist import ONE, Flags, Op, Reals
from hwres.learn.least_squares import AnyFit, Fit, refine
from hwres.learn.trainable import UNMARKED, Trainable

ALLOWANCE = 0.01  # the share of the error that rounding may add when adders are plentiful
DAMPINGS = (1e-8, 1e-5, 1e-2)  # each trusts the other weights less to make up for an error
SHARES = (0.1, 0.15, 0.25, 0.5, 1.0)  # of the remaining weights, fixed before each refit
PRECISE = MAX_CHEAP_DIGITS + 1  # in the place of a digit count: the constant takes a multiplier
POLE_DIGITS = (1, 1, 1, 4, 60)  # a pole's digits lie inside a loop, so a third one costs clock rate too
FIXED_MULTIPLIER = 8  # with a fixed readout, a multiplier is this many times dearer

Choice = tuple[int, int, float]  # weight, digits, value


class Room(NamedTuple):
    """The hard caps on a model, and how many of its weights are to be reloadable."""

    multiplications: int
    adders: int
    most_readout: int
    least_readout: int = 0
    fixed_readout: bool = False


class Rounded(NamedTuple, Generic[AnyFit]):
    """For each weight, whether it goes into the readout, and whether it takes a multiplier elsewhere."""

    fit: AnyFit
    reloadable: Flags
    precise: Flags
    spare: int  # multiplications set aside to widen the readout


def approximations(value: float, bits: int) -> list[float]:
    """`value` to 0, 1, 2 and 3 signed powers of two, which together fit a word of `bits`."""
    sums, finest = [0.0], abs(value) * 2.0 ** (3 - bits)
    for _ in range(MAX_CHEAP_DIGITS):
        rest = value - sums[-1]
        digit = math.ldexp(0.5, math.frexp(abs(rest) * 4 / 3)[1]) if abs(rest) > finest else 0.0
        sums.append(sums[-1] + math.copysign(digit, rest))
    return sums


def round_weights(fit: AnyFit, room: Room, bits: int) -> Rounded[AnyFit] | None:
    """Round every weight within the room. None if that cannot be done."""
    cheap = np.array([value in approximations(value, bits) for value in fit.weights.tolist()], bool)
    fit = refine(replace(fit, trainable=replace(fit.trained, free=fit.trainable.free | ~cheap)), 4)
    count = _ResourceCount(fit.trained, room, bits)
    for share in SHARES:
        trials: list[tuple[AnyFit, _ResourceCount]] = []
        for damping in DAMPINGS:
            if fit.is_sound and (trial := _partly_rounded(fit, copy(count), share, damping)):
                trials.append(trial)
                if trial[0].noise < (1 + ALLOWANCE) * fit.noise:
                    break
        if not trials:
            return None
        fit, count = min(trials, key=lambda trial: trial[0].error)
    indices = np.arange(len(fit.weights))
    precise = np.isin(indices, [index for index, digits in count.digits.items() if digits == PRECISE])
    # Even a multiplier's constant has only so many bits, which a slow pole feels. The coarsest go first.
    poles = precise & np.isin(indices, list(count.poles))
    for chosen in (poles & (np.abs(fit.weights) >= 1), poles & (np.abs(fit.weights) < 1)):
        if chosen.any():
            mantissas, exponents = np.frexp(fit.weights)
            snapped = np.ldexp(np.trunc(np.ldexp(mantissas, bits - 1)), exponents - bits + 1)
            trainable = replace(fit.trainable, free=fit.trainable.free & ~chosen)
            fit = refine(replace(fit, trainable=trainable, weights=np.where(chosen, snapped, fit.weights)), 4)
    return Rounded(fit, np.isin(indices, count.reloadable), precise, count.extra)


def _partly_rounded(
    fit: AnyFit, count: "_ResourceCount", share: float, damping: float
) -> tuple[AnyFit, "_ResourceCount"] | None:
    """Fix a share of the weights that are still free, and refit the rest."""
    if (choices := count.plan(fit, damping)) is None:
        return None
    weights, free = fit.weights.copy(), fit.trainable.free.copy()
    taken = choices[: math.ceil(share * len(choices))]
    count.digits = count.digits | {index: digits for index, digits, _ in taken}
    for index, digits, value in taken:
        if digits < PRECISE:
            weights[index], free[index] = value, False
    held = replace(fit, trainable=replace(fit.trainable, free=free), weights=weights)
    return refine(held, 4, ALLOWANCE / 4), count


class _ResourceCount:
    """Counts multiplications and adders as `hwres.fixed.cost` will, and shares them out."""

    def __init__(self, trainable: Trainable, room: Room, bits: int) -> None:
        self.room, self.bits = room, bits
        graph, marks, outputs = trainable.graph, trainable.marks, len(trainable.graph.outputs)
        terms, starting = graph.terms, trainable.starting
        weighted = (marks != UNMARKED) & (terms.left != ONE) & ~starting
        self.uses = np.bincount(marks[weighted], minlength=len(trainable.weights)).tolist()
        self.poles = set(marks[weighted & (terms.left == terms.wire)].tolist())
        self.readout = set(marks[weighted & np.isin(terms.wire, graph.outputs)].tolist())
        self.multiplications = outputs + int(np.count_nonzero(terms.right != ONE))
        known = np.where(marks == UNMARKED, digit_count(np.ldexp(terms.coefficient, 24)), 1 + starting)
        summed = np.isin(terms.wire, graph.wires_with(Op.SUM))
        self.adders = int(known[summed & ~weighted].sum()) - len(np.unique(terms.wire[summed]))
        self.adders += len(graph.wires_with(Op.SELECT)) + (4 if room.fixed_readout else 1) * outputs
        self.digits = {
            index: approximations(value, bits).index(value)
            for index, value in enumerate(trainable.weights.tolist())
            if not trainable.free[index]
        }
        self.reloadable: list[int] = []
        self.extra = max(0, room.least_readout - sum(self.uses[index] for index in self.readout))

    def left(self, digits: dict[int, int], reloadable: list[int]) -> tuple[int, int]:
        """The multiplications and the adders that remain."""
        readout = self.extra + sum(self.uses[w] for w in reloadable)
        precise = sum(self.uses[w] * self._tiles(w) for w, count in digits.items() if count == PRECISE)
        summands = sum(self.uses[w] * (1 if count == PRECISE else count) for w, count in digits.items())
        return (
            self.room.multiplications - self.multiplications - readout - precise,
            self.room.adders - self.adders - readout - summands,
        )

    def _tiles(self, weight: int) -> int:
        return 2 if weight in self.poles else 1  # a state has guard bits

    def plan(self, fit: Fit, damping: float) -> list[Choice] | None:
        """A choice for all weights that are still to be rounded, in order."""
        ranked = fit.free[np.argsort(-(fit.free_values**2) * fit.energy, kind="stable")].tolist()
        waiting = [w for w in ranked if self.uses[w] and w not in self.digits]
        spread = fit.covariance(damping)
        choices = self._affordable(fit, spread, waiting, self.room.least_readout - self.extra)
        if choices is not None and not self.room.fixed_readout:
            inner = {w: digits for w, digits, _ in choices if w not in self.readout}
            share = min(self.left(self.digits | inner, [])[0], self.room.most_readout)
            choices = self._affordable(fit, spread, waiting, share)
        return choices

    def _affordable(self, fit: Fit, spread: Reals, waiting: list[int], share: int) -> list[Choice] | None:
        """Give `share` multiplications to the readout, then raise the price of a digit until all fits."""
        self.reloadable = []
        for w in waiting:
            if w in self.readout and self.uses[w] <= share:
                self.reloadable.append(w)
                share -= self.uses[w]
        rounded = [w for w in waiting if w not in self.reloadable]
        place = {w: k for k, w in enumerate(fit.free.tolist())}
        order = [place.pop(w) for w in rounded] + list(place.values())
        scale = np.sqrt(fit.energy[order])
        factor = cholesky(spread[np.ix_(order, order)] * np.outer(scale, scale), check_finite=False) / scale
        price = ALLOWANCE * fit.noise * fit.residual.size / (sum(self.uses) + 1)
        for _ in range(80):
            choices = self._in_turn(fit, rounded, fit.free_values[order], factor, price)
            if min(self.left(self.digits | {w: digits for w, digits, _ in choices}, self.reloadable)) >= 0:
                return choices
            price *= 1.5
        return None

    def _in_turn(
        self, fit: Fit, order: list[int], values: Reals, factor: Reals, price: float
    ) -> list[Choice]:
        choices, spare, weights = [], self.left(self.digits, self.reloadable)[0], fit.weights.tolist()
        constraints = {w: each for each in fit.trainable.constraints for w in each.indices}
        for k, w in enumerate(order):
            value, uses, tiles = float(values[k]), self.uses[w], self._tiles(w)
            options = approximations(value, self.bits)
            if uses * tiles <= spare and w not in self.readout:
                options.append(value)
            costs = np.array([0, 1, 2, 3, ADDERS_PER_MULTIPLICATION * tiles], float)[: len(options)]
            costs[PRECISE:] *= FIXED_MULTIPLIER if self.room.fixed_readout else 1
            costs *= POLE_DIGITS[: len(options)] if w in self.poles else 1
            losses = ((value - np.array(options)) / factor[k, k]) ** 2 + price * uses * costs
            for digits, option in enumerate(options if w in constraints else ()):
                tried = [option if index == w else weights[index] for index in constraints[w].indices]
                losses[digits] += (
                    (list(constraints[w].project(tried)) != tried) * fit.noise * fit.residual.size
                )
            digits = int(np.argmin(losses))
            weights[w] = options[digits]
            values[k:] -= (value - options[digits]) / factor[k, k] * factor[k, k:]
            spare -= uses * tiles * (digits == PRECISE)
            choices.append((w, digits, options[digits]))
        return choices
