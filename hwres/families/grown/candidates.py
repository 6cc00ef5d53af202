"""Draw random cells, and aim each at a mix and a lag where the residual calls for it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hwres.families.grown.cell import ONE, START, UNIT, Cell, Term
from hwres.families.grown.cells import kinds
from hwres.families.grown.data import TrainingData
from hwres.families.grown.pool import Pool
from hwres.families.grown.writing import NetworkFit, parts
from hwres.learn.kernels import Signals
from hwres.learn.sensitivities import Perturbations

CELLS = 160  # drawn in each of two generations
MOST_VALUES = 12_000_000  # of one generation's signals: long batches get fewer cells
TARGETS = 14  # inner mixes tried in one round
MIRRORS = 5  # of them, with I/Q data, are offered mirror images too
LAGS = 24  # tried for each


class Offer(NamedTuple):
    """A term that the mix of `target` could gain."""

    target: int
    term: Term


class Candidates(Pool):
    """New cells, and offers to connect them and the old ones. With `feedback`, an offer may close a loop.

    Each output is passed through one more mix, so that new cells can read the model so far.
    """

    def __init__(self, fit: NetworkFit, data: TrainingData, rng: np.random.Generator, feedback: bool) -> None:
        super().__init__(fit, data, rng)
        net, self.feedback, self.starts = self.network, feedback, data.problem.slow
        self.paired = data.pairs[0]
        self.mixes = [n for n, cell in net.cells.items() if cell.terms and (feedback or n not in net.outputs)]
        net.outputs = tuple(net.add(Cell((Term(name),), net.cells[name].pair)) for name in net.outputs)
        self.inner = dict(zip(net.outputs, fit.network.outputs, strict=True))
        integrating = not net.forgets  # only a start brings the first integrator, since it changes the most
        allowed = [k for k in kinds() if (feedback or not k.SLOW_LOOP) and (integrating or k.FORGETS)]
        count = min(CELLS, max(MOST_VALUES // fit.batch.length, 24))
        first = self._generation(allowed, [self.parent() for _ in range(count)])
        self.new = first + self._generation(allowed, [self.pick(first or self.signals) for _ in range(count)])
        self._needs = net.dependencies()
        self._instant = net.dependencies(instant=True) if feedback else self._needs

    def _generation(self, allowed: list[type[Cell]], parents: list[int]) -> list[int]:
        shares = np.array([kind.SHARE for kind in allowed])
        draws = self.rng.choice(len(allowed), (len(parents), 3), p=shares / shares.sum()).tolist()
        drawn = []
        for parent, tries in zip(parents, draws, strict=True):
            if cell := next(filter(None, (allowed[k].propose(self, parent) for k in tries)), None):
                drawn.append(self.network.add(cell))
        self.run()
        return drawn

    def offers(self) -> list[Offer]:
        net, rng = self.network, self.rng
        states = [name for name in self.mixes if net.cells[name].memory(net)]
        busy = [name for name in self.mixes if name in states or len(net.cells[name].terms) > 3]
        inner = [*rng.permutation(busy)[: TARGETS // 2].tolist(), *rng.permutation(self.mixes).tolist()]
        inner = list(dict.fromkeys(inner))[:TARGETS]
        main = [*net.outputs, *(name for name in inner if name in states and name in self._needs[name])]
        kin, aimed = self._kin(), defaultdict(list)
        for name in self.new:
            near = [mix for term in net.cells[name].reads for mix in kin.get(term.source, ()) if mix in inner]
            for _ in range(4):
                kind = rng.random()
                target = self.pick(
                    main if kind < 0.35 or not inner else near if kind < 0.7 and near else inner
                )
                if self._may_read(name, target):
                    aimed[target].append(name)
                    break
        slack, offers = net.slack(), []
        turning = [(target, False) for target in (*net.outputs, *inner)]
        mirrors = (*net.outputs, *rng.permutation(inner)[:MIRRORS].tolist()) if self.paired else ()
        for target, mirrored in turning + [(target, True) for target in mirrors]:
            lags = self._lags(target, slack[target], target in main)
            old = [name for name in self.old if self._may_read(name, target, mirrored)]
            new = [name for name in aimed[target] if self._may_read(name, target, mirrored)]
            scores = self._likeness(target, old + new, lags, mirrored)
            count = (48 // len(net.outputs) + 4) // (1 + 3 * mirrored) if target in net.outputs else 6
            ranked = np.argsort(-scores[: len(old)], axis=None)[: np.count_nonzero(scores[: len(old)] >= 0)]
            picks = {*ranked[:count].tolist(), *rng.permutation(ranked)[: count // 2].tolist()}
            taps = [(old[pick // len(lags)], lags[pick % len(lags)]) for pick in sorted(picks)]
            best = scores[len(old) :].argmax(axis=1)
            taps += [
                (name, lags[k]) for name, k in zip(new[: count if mirrored else None], best, strict=False)
            ]
            offers += self._rotated(target, taps, self.starts and target in states, mirrored)
        return offers

    def sensitivities(self, offers: Sequence[Offer]) -> Signals:
        """What giving each term a little weight adds to the outputs."""
        rows, mixes = self.extended.rows, self.extended.mixes
        table = np.array([
            (column, mixes[target][part], rows[term.source][read], term.lag, ONE, min(term.lag, 0), sign)
            for column, (target, term) in enumerate(offers)
            for part, read, sign in parts(self.network, term)[: len(mixes[target])]
        ])  # fmt: skip
        nudges = Perturbations(np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(float))
        extended = self.extended
        return self.fit.counted(
            extended.tape.sensitivities(extended.batch, extended.weights, self.values, nudges)
        )

    def _rotated(self, target: int, taps: list[tuple[int, int]], start: bool, mirrored: bool) -> list[Offer]:
        """Offers of these taps, and of a bias and a start."""
        net, cell = self.network, self.network.cells[target]
        if mirrored:
            return [Offer(target, Term(*tap, UNIT, rotation)) for tap in taps for rotation in (2, 3)]
        taps += [(START, lag) for lag in range(max(len(cell.poles), 1))] if start else []
        terms = [Term(source, lag, UNIT, rotation) for source, lag in taps for rotation in range(cell.width)]
        if target not in net.outputs and not cell.pair:
            terms.append(Term(ONE))
        return [Offer(target, term) for term in terms]

    def _kin(self) -> dict[int, set[int]]:
        """For each cell, the mixes that gather it or its offspring: likely homes for more of them."""
        kin: dict[int, set[int]] = defaultdict(set)
        for mix in self.mixes:
            terms = self.network.cells[mix].terms
            for _ in range(3 * (len(terms) > 1)):
                for term in terms:
                    kin[term.source].add(mix)
                terms = tuple(t for term in terms for t in self.network.cells[term.source].reads[:2])
        kin.pop(ONE, None)
        return kin

    def _may_read(self, source: int, target: int, mirrored: bool = False) -> bool:
        """A mirror image does not turn with the carrier's phase, nor does one part of a pair.

        An unbalanced modulator needs such terms.
        """
        cells = self.network.cells
        suits = cells[source].pair if mirrored else cells[source].pair <= cells[target].pair
        return suits and self._least_lag(source, target) is not None

    def _least_lag(self, source: int, target: int) -> float | None:
        """How soon `target` may read `source`, if it may at all."""
        cells = self.network.cells
        closes = source == target or target in self._needs[source]
        if closes and not self.feedback:
            return None
        if source == target and cells[target].memory(self.network):
            return None
        return int(source == target or target in self._instant[source]) if closes else -np.inf

    def _lags(self, target: int, slack: int, far: bool) -> list[int]:
        """Lags near those that the target already reads, and some further off."""
        terms, rng = self.network.cells[self.inner.get(target, target)].terms, self.rng
        used = [term.lag for term in terms if term.source != ONE] or [0]
        steps = rng.laplace(0, rng.choice([1.0, 6.0], 2 * LAGS)).round().astype(int)
        lags = [0, 1, *(self.far if far else ()), *(rng.choice(used, 2 * LAGS) + steps).tolist()]
        return [lag for lag in dict.fromkeys(lags) if -slack <= lag <= self.longest_lag][:LAGS]

    def _likeness(self, target: int, sources: list[int], lags: list[int], mirrored: bool) -> Signals:
        """How much each source, at each lag, is like what the target wants; -1 where it is barred."""
        rows, length, margin = self.extended.rows, self.fit.batch.length, max(map(abs, lags))
        wanted = np.pad(
            self.wanted[self.fit.mixes[self.inner.get(target, target)]], ((0, 0), (margin, margin))
        )
        shifted = np.stack([wanted[:, margin + lag :][:, :length] for lag in lags], axis=1)
        # A real signal can feed a pair, as an envelope leaks into a carrier. It then stands for both parts.
        width = 2 if mirrored else len(wanted)
        read = [(rows[source] * 2)[:width] for source in sources]
        signals: Signals = self.values[np.array(read, int).reshape(-1, width).T]
        signals[1:] *= -1 if mirrored else 1
        spread = np.einsum("pst,pst->s", signals, signals) - (signals.sum(axis=2) ** 2).sum(axis=0) / length
        likeness = sum(1j ** (a - b) * (signals[a] @ shifted[b].T) for a, b in np.ndindex(width, len(wanted)))
        scores: Signals = np.nan_to_num(np.abs(likeness) / np.sqrt(np.abs(spread) + 1e-9)[:, None])
        for k, source in enumerate(sources):
            barred = np.not_equal(lags, 0) if source in self.conditions else False
            scores[k, barred | np.less(lags, self._least_lag(source, target) or 0)] = -1
        return scores
