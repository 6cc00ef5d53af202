"""Fitting a model whose readout goes on learning.

An ordinary fit, on a part of the budget, learns the device. `changes` makes up ways in which that could
change. From the `candidates`, `features` are chosen that follow them all. `tuning` sets the rule of learning.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hwres.data import Dataset
from hwres.engine import Runner
from hwres.errors import InputError
from hwres.families.settings import CUSTOM, Settings
from hwres.fixed import quantize
from hwres.graph import Graph, lms
from hwres.graph.netlist import Reals, full_scale
from hwres.model import scaling
from hwres.model.adaptive import changes, tuning
from hwres.model.adaptive.assembly import learning_model, template_of
from hwres.model.adaptive.candidates import Needs, Pool, pool_of
from hwres.model.adaptive.features import Evidence, feature_graph
from hwres.model.model import Model
from hwres.model.scoring import scored
from hwres.model.splitting import hold_out
from hwres.model.stream import pieces
from hwres.progress import log, progress
from hwres.readout import Statistics

BASE_SHARE = 3 / 8  # of the budget, for the ordinary fit
MOST_FEATURES, UNBUDGETED_FEATURES = 256, 64
_LEAST_BITS = 16  # of features, weights and errors
_LEVEL, _LEAST_LEVEL = 2.0**-4, 2.0**-8
# Of the decorrelation. A looser one is cheaper and learns more slowly, which counts as so much more error.
_TOLERANCES = {0.02: 0.0, 0.06: 0.03, 0.15: 0.15}
_RESERVOIR_IS_WORTH = 0.05  # as a logarithm of the error: the family is given up only for a clear gain
_LONGEST_START = 31  # a longer wait would take a block of RAM
_REFUSED = {
    "fixed_readout": "constant weights cannot learn",
    "closed_loop": "a closed loop has no target to learn from",
    "inverse": "a predistorter never sees its own target; for an equaliser, swap --input and --target",
    "margin": "words that are narrowed for one recording leave no room for a change",
}


def fit_adaptive(dataset: Dataset, settings: Settings, fit: Callable[..., Model]) -> Model:
    """`fit` is the ordinary fit, with the user's keywords already given."""
    _check_task(dataset, settings)
    training, starts = hold_out(dataset, settings.test)
    recorded = changes.recorded_conditions(training, settings.delay)
    budget = settings.budget and max(int(BASE_SHARE * settings.budget), 1)
    # A reservoir of a given size takes what it needs.
    sized = settings.units is not None or settings.family == CUSTOM
    plain: dict[str, Any] = {"adaptive": False, "cancel": False, "decision_directed": False, "test": 0}
    # Growth would learn to decide symbols, and once the channel has changed, such decisions only mislead.
    if settings.family == "grown" and changes.has_symbols(recorded[0]):
        plain["options"] = {**settings.options, "linear": True}
    base = fit(recorded[0], budget=settings.budget if sized else budget, **plain)
    template = replace(template_of(base, training), settings=replace(settings, washout=base.settings.washout))

    nmse = base.details["score"]["nmse"] or 0
    conditions = [*recorded, *changes.made_up_conditions(recorded[0], base, nmse)]
    # A change that was recorded is more likely than one that was made up.
    seen, made_up = (0.25 if len(recorded) == 1 else 0.5), len(conditions) - len(recorded)
    shares = np.repeat([seen / len(recorded), (1 - seen) / made_up], [len(recorded), made_up])
    designer = _Designer(base, template, conditions, shares)
    design = designer.best(keep_reservoir=sized)
    log.info("simulating changes, to set the step")
    trials = [*map(changes.excerpt, conditions)]
    model = tuning.tuned(*designer.trained(design, recorded), trials, shares)
    notes = _notes(model, design, len(recorded))
    return scored(replace(model, details=model.details | {"notes": notes}), dataset, starts)


def _check_task(dataset: Dataset, settings: Settings) -> None:
    for name, reason in _REFUSED.items():
        if getattr(settings, name):
            raise InputError(f"--adaptive cannot go with --{name.replace('_', '-')}: {reason}")
    if dataset.frames:
        raise InputError(
            "--adaptive cannot go with --sequence: the clear after each frame undoes all learning"
        )
    if settings.cancel and dataset.classes:
        raise InputError("--cancel subtracts a prediction from its target, and labels cannot be subtracted")
    if settings.decision_directed and not dataset.classes:
        raise InputError("--decision-directed needs a classifier's decisions: give the symbols as --label")


class _Design(NamedTuple):
    chosen: list[int]
    tolerance: float
    loss: float
    needs: Needs


class _Designer:
    """Finds the features that fit the budget, and their first weights."""

    def __init__(self, base: Model, template: Model, conditions: list[Dataset], shares: Reals) -> None:
        self.template, self.settings, self.outputs = template, template.settings, len(base.mask)
        self.bits = max(self.settings.bits, _LEAST_BITS)
        self.pool: Pool = pool_of(base, template.inputs, template.input_range, self.bits)
        runner = Runner(quantize(self.pool.graph, self.settings.bits))
        seen = [self._measured(runner, c)[0] for c in progress(conditions, "trying changes")]
        self.floor = float(np.clip((base.details["score"]["nmse"] or 0) / 30, 1e-9, 1e-3))
        self.evidence = Evidence(seen, shares, self.floor)
        self.spread = float(np.sqrt(seen[0].scatter.diagonal()[-self.outputs :].max() / seen[0].count))

    def best(self, keep_reservoir: bool) -> _Design:
        """Of the designs with all of the ordinary model, its reservoir alone, and none of it."""
        designs = [d for needs in list(Needs)[keep_reservoir:] for d in self._designs(needs, keep_reservoir)]
        if not designs:
            raise InputError(
                f"a budget of {self.settings.budget} leaves no room to learn: each weight takes two "
                "multiplications, beside those of the reservoir and a few for the step; raise it"
                + ", or use fewer units"
                * keep_reservoir
            )
        return min(designs, key=lambda d: d.loss + _RESERVOIR_IS_WORTH * (d.needs is Needs.NOTHING))

    def trained(
        self, design: _Design, recorded: list[Dataset]
    ) -> tuple[Callable[[lms.Rule], Model], lms.Rule]:
        """What makes a model of any rule, with the least-squares weights, and a rule to start from."""

        def measured(level: float) -> tuple[Graph, list[Statistics], float]:
            graph = self._features(design.chosen, design.tolerance, level)
            runner = Runner(quantize(graph, self.settings.bits))
            seen, peaks = zip(*(self._measured(runner, condition) for condition in recorded), strict=True)
            return graph, list(seen), max(peaks)

        # Leave room for four times the recorded peaks, and for eight if rounding stays below the floor.
        full = np.ldexp(_LEAST_LEVEL, -int(full_scale(measured(_LEAST_LEVEL)[2])))
        precise = 2.0 ** int(full_scale(2.0 ** (1 - self.bits) / np.sqrt(self.floor)))
        level = float(np.clip(np.clip(precise, full / 8, full / 4), _LEAST_LEVEL, _LEVEL))
        graph, seen, _ = measured(level)
        weights, bias, _ = _least_squares(sum(seen[1:], seen[0]))
        trained = np.column_stack([weights, bias / level])
        errors = np.max([_least_squares(condition)[2] for condition in seen], axis=0)
        rule = self._rule(level, len(design.chosen), np.abs(trained).max())
        return partial(learning_model, self.template, graph, trained, errors), rule

    def _designs(self, needs: Needs, keep_reservoir: bool) -> Iterator[_Design]:
        """For each tolerance, as many of the best features as the budget holds."""
        budget, kinds = self.settings.budget, self.pool.needs
        most = min(budget // (2 * self.outputs), MOST_FEATURES) if budget else UNBUDGETED_FEATURES
        chosen, losses = self.evidence.choose(self.pool, kinds <= needs.value, max(most, 1), keep_reservoir)

        def exceeds(tolerance: float, count: int) -> bool:
            features = self._features(chosen[:count], tolerance, _LEVEL)
            blank = np.zeros((self.outputs, count + 1))
            model = learning_model(self.template, features, blank, blank[:, 0], self._rule(_LEVEL, count, 0))
            return budget is not None and not model.cost.within(budget)

        for tolerance, price in _TOLERANCES.items():
            if count := bisect_left(range(1, len(chosen) + 1), True, key=partial(exceeds, tolerance)):
                needed = Needs(kinds[chosen[:count]].max())
                yield _Design(chosen[:count], tolerance, losses[count - 1] + price, needed)
            if count == len(chosen):
                break

    def _features(self, chosen: list[int], tolerance: float, level: float) -> Graph:
        matrix = level * self.evidence.whitening(chosen, tolerance)
        return feature_graph(self.pool, chosen, matrix, self.evidence.mean, self.bits)

    def _rule(self, level: float, features: int, largest_weight: float) -> lms.Rule:
        """A weight can carry the whole target four times over, and errors count up to the target's size."""
        settings = self.settings
        reach = 2.0 ** int(full_scale(max(4 * self.spread / level, 2 * largest_weight, 1 / 8)))
        limit = 2.0 ** int(full_scale(max(self.spread, 2.0**-12)))
        start = min(settings.washout or 0, _LONGEST_START) + settings.delay
        rule = lms.Rule(
            1, level, reach, limit, self.bits, 8, 1, settings.delay, start, loop_delay=settings.loop_delay
        )
        return tuning.fastest(rule, features + 1, tuning.delays(settings.loop_delay, 0)[0])

    def _measured(self, runner: Runner, condition: Dataset) -> tuple[Statistics, float]:
        """Of a program's states and the targets that they answer, and the states' peak."""
        template, program, delay = self.template, runner.netlist, self.settings.delay
        wires, convert = program.states, template.coding or partial(scaling.shares, template.outputs)
        seen, peak = Statistics.empty(len(wires), self.outputs), 0.0
        for u, y in zip(condition.inputs, condition.targets, strict=True):
            state, skipped = runner.start(), min(self.settings.washout or 0, len(u) // 2) + delay
            for rows in pieces(len(u), 16):
                values = runner.run(template.encode(u[rows]), wires, state).values * program.lsb[wires]  # type: ignore[union-attr]
                if (first := max(rows.start, skipped)) < rows.stop:
                    values = values[first - rows.start :]
                    seen += Statistics.of(values, convert(y[first - delay : rows.stop - delay]))
                    peak = max(peak, float(np.abs(values).max()))
        return seen, peak


def _least_squares(seen: Statistics) -> tuple[Reals, Reals, Reals]:
    """The weights, the bias and the mean squared errors."""
    gram, cross = np.hsplit(seen.scatter[: seen.features], [seen.features])
    weights = np.linalg.solve(gram + (1e-6 * gram.diagonal().max() + 1e-300) * np.eye(len(gram)), cross).T
    bias = seen.mean[seen.features :] - weights @ seen.mean[: seen.features]
    return weights, bias, seen.squared_errors(weights, bias)


def _notes(model: Model, design: _Design, conditions: int) -> list[str]:
    rule = model.details["learning"]
    notes = [
        f"{model.mask.size + len(model.mask)} weights of {rule['bits']} + {rule['extra_bits']} bits learn "
        f"from errors that are {rule['delay']} samples old"
    ]
    if conditions > 1:
        notes.append(
            f"the recordings show {conditions} different conditions, and the features serve them all"
        )
    if design.needs is Needs.NOTHING:
        notes.append(f"taps and powers of the input follow changes better than the {model.family} reservoir")
    if rule["delay"] < tuning.DELAYS[0]:
        notes.append("so short a delay learns faster, but limits the clock: --loop-delay 2 forbids it")
    return notes
