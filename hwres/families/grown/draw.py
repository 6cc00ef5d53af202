"""Draw random cells, and aim each at a mix and a lag where the residual calls for it."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from hwres.families.grown.kernels import Signals
from hwres.families.grown.net import HINGE, ONE, UNIT, Kind, Term
from hwres.families.grown.refine import Fit
from hwres.families.grown.tape import Tape

CELLS = 160  # drawn in each of two generations
TARGETS = 14  # inner mixes tried in one round
LAGS = 24  # tried for each


class Offer(NamedTuple):
    """A term that the mix `target` could gain."""

    target: int
    term: Term


class Nursery:
    """A copy of a net with many new cells that nothing reads yet, and offers to connect them.

    Each output is passed through one more mix, so that new cells can read the model so far.
    """

    def __init__(self, fit: Fit, rng: np.random.Generator) -> None:
        self.fit, self.rng = fit, rng
        net = self.net = fit.net.copy()
        self.old = [name for name, cell in net.cells.items() if name != ONE and not self._trivial(name)]
        self.mixes = [n for n, cell in net.cells.items() if cell.kind is Kind.MIX and n not in net.outputs]
        operands = {t.source for cell in net.cells.values() if cell.kind is Kind.PRODUCT for t in cell.terms}
        bent = [cell for name, cell in net.cells.items() if cell.bounds == HINGE or name in operands]
        self.fertile = [t.source for cell in bent for t in cell.terms[:2] if t.source in self.old]
        net.outputs = tuple(net.mix([Term(o)], phasor=net.cells[o].phasor) for o in net.outputs)
        self.values = fit.values
        self._run()
        self.wanted = self.tape.pull(fit.sheet, self.values, fit.residual)
        self.far = self._far_lags()
        first = self._generation(self.old, CELLS)
        self.new = first + self._generation(first, CELLS)

    def _trivial(self, name: int) -> bool:
        cell = self.net.cells[name]
        return cell.plain and sum(term.source != ONE for term in cell.terms) < 2

    def _run(self) -> None:
        self.tape = Tape(self.net)
        self.values = self.tape.run(self.fit.sheet, known=self.values)

    def _pick(self, options: list[int]) -> int:
        return options[int(self.rng.random() * len(options))]

    def _parent(self) -> int:
        given = [name for name in self.old[: len(self.net.inputs) + 1] if not self.net.cells[name].terms]
        kind = self.rng.random()
        return self._pick(given if kind < 0.3 else self.fertile if kind < 0.55 and self.fertile else self.old)

    def _gap(self) -> int:
        """The lag between two operands: often none, mostly short."""
        kind = self.rng.random()
        if kind > 0.95:
            return self._pick(self.far)
        return min(int(self.rng.exponential(1.5 if kind < 0.6 else 7)), self.fit.sheet.reach)

    def _generation(self, parents: list[int], count: int) -> list[int]:
        drawn = [
            self._cell(self._parent() if parents is self.old else self._pick(parents)) for _ in range(count)
        ]
        self._run()
        return drawn

    def _cell(self, parent: int) -> int:
        kind = self.rng.random()
        if kind < 0.12:
            return self._filter(parent)
        if kind < 0.3:
            return self._power(parent)
        cell = self.net.cells[parent]
        if kind < 0.55 and not cell.phasor and cell.bounds != HINGE and self.net.hub is None:
            return self._hinge(parent)
        return self._product(parent)

    def _filter(self, parent: int) -> int:
        radius, kind = 1 - 2 ** -self.rng.uniform(0.7, 9 if self.rng.random() < 0.3 else 4), self.rng.random()
        angle = math.pi * self.rng.random() ** 2
        poles = (
            [radius]
            if kind < 0.55
            else [-radius]
            if kind < 0.6
            else [2 * radius * math.cos(angle), -(radius**2)]
        )
        drive = self.net.term(parent, 0, 1 - radius)
        return self.net.mix([drive], phasor=self.net.cells[parent].phasor, poles=poles)

    def _power(self, parent: int) -> int:
        """A square, or a cube whose factors share one mix."""
        net = self.net
        if self.rng.random() < 0.6:
            return net.product(Term(parent), Term(parent))
        base = Term(net.mix([net.term(parent)], phasor=net.cells[parent].phasor))
        return net.product(Term(net.product(base, base)), base)

    def _hinge(self, parent: int) -> int:
        """max(0, a signal or a blend of two, less a knot), facing the nearer end of the signal's range."""
        net, rows = self.net, self.fit.sheet.rows
        times = rows[self.rng.integers(len(rows), size=24)]
        taps, sample = [(parent, 0, 1.0)], self.values[self.tape.wire[parent], times]
        other, lag = self._parent(), self._gap()
        if self.rng.random() < 0.4 and not net.cells[other].phasor and (other, lag) != (parent, 0):
            second = self.values[self.tape.wire[other], np.maximum(times - lag, 0)]
            weight = float(self.rng.normal() * np.ptp(sample) / (np.ptp(second) + 1e-9))
            taps, sample = [*taps, (other, lag, weight)], sample + weight * second
        knot = float(sample[0] if self.rng.random() < 0.6 else self.rng.uniform(sample.min(), sample.max()))
        sign = 1 if (sample > knot).sum() <= len(sample) / 2 else -1
        terms = [net.term(source, lag, sign * weight) for source, lag, weight in [*taps, (ONE, 0, -knot)]]
        return net.mix(terms, bounds=HINGE)

    def _product(self, parent: int) -> int:
        net, other, gap = self.net, self._parent(), self._gap()
        if net.cells[net.inputs[0]].phasor and not net.cells[parent].phasor and self.rng.random() < 0.7:
            other = self._pick([name for name in self.old if net.cells[name].phasor])
        lags = (0, gap) if self.rng.random() < 0.5 else (gap, 0)
        turn = int(net.cells[parent].phasor and net.cells[other].phasor and self.rng.random() < 0.4)
        return net.product(Term(parent, lags[0]), Term(other, lags[1], UNIT, turn))

    def _far_lags(self) -> list[int]:
        """The lags, however long, at which the residual is most like an input or its square."""
        sheet = self.fit.sheet
        size = fft.next_fast_len(sheet.length + sheet.reach)
        residual = fft.rfft(self.wanted[self.rng.choice(self.tape.outputs)], size)
        inputs = sheet.given[1:][self.rng.permutation(len(sheet.given) - 1)[:2]]
        signals = np.vstack([inputs, inputs**2])
        signals -= signals.mean(axis=1, keepdims=True)
        likeness = fft.irfft(residual * fft.rfft(signals, size).conj(), size)[:, : sheet.reach + 1]
        return sorted(set(np.argsort(-np.abs(likeness))[:, :2].ravel().tolist()))

    def offers(self) -> list[Offer]:
        net, rng = self.net, self.rng
        hubs = [name for name in self.mixes if net.cells[name].poles or len(net.cells[name].terms) > 3]
        inner = [*rng.permutation(hubs)[: TARGETS // 2].tolist(), *rng.permutation(self.mixes).tolist()]
        inner = list(dict.fromkeys(inner if net.hub is None else [net.hub, *inner]))[:TARGETS]
        reads, kin = self._reads(), self._kin()
        aimed = defaultdict(list)
        for name in self.new:
            near = [mix for term in net.cells[name].terms for mix in kin.get(term.source, ()) if mix in inner]
            for _ in range(4):
                kind = rng.random()
                pool = net.pinned if kind < 0.35 or not inner else near if kind < 0.7 and near else inner
                target = self._pick(list(pool))
                if self._suits(name, target, reads):
                    aimed[target].append(name)
                    break
        slack, offers = net.slack(), []
        for target in (*net.outputs, *inner):
            lags = self._lags(target, slack[target])
            old = [name for name in self.old if self._suits(name, target, reads)]
            scores = self._likeness(target, old + aimed[target], lags)
            count = 48 // len(net.outputs) + 4 if target in net.outputs else 6
            ranked = np.argsort(-scores[: len(old)], axis=None)
            picks = {*ranked[:count].tolist(), *rng.permutation(ranked)[: count // 2].tolist()}
            taps = [(old[pick // len(lags)], lags[pick % len(lags)]) for pick in sorted(picks)]
            taps += [
                (name, lags[k])
                for name, k in zip(aimed[target], scores[len(old) :].argmax(axis=1), strict=True)
            ]
            offers += self._turned(target, taps)
        return offers

    def _turned(self, target: int, taps: list[tuple[int, int]]) -> list[Offer]:
        """Offers of these taps and of a bias. An I/Q output is also offered its inputs' mirror images."""
        cell = self.net.cells[target]
        terms = [Term(source, lag, UNIT, turn) for source, lag in taps for turn in range(cell.width)]
        if target not in self.net.outputs and not cell.phasor:
            terms.append(Term(ONE))
        elif target in self.net.outputs and cell.phasor:
            terms += [term._replace(turn=term.turn + 2) for term in terms if term.source in self.net.inputs]
        return [Offer(target, term) for term in terms]

    def _kin(self) -> dict[int, set[int]]:
        """For each cell, the mixes that gather it or its offspring: likely homes for more of them."""
        kin: dict[int, set[int]] = defaultdict(set)
        for mix in self.mixes:
            terms = self.net.cells[mix].terms
            for _ in range(3 * (len(terms) > 1)):
                for term in terms:
                    kin[term.source].add(mix)
                terms = tuple(t for term in terms for t in self.net.cells[term.source].terms[:2])
        kin.pop(ONE, None)
        return kin

    def _reads(self) -> dict[int, int]:
        """For each cell, a bit for itself and for every cell that it depends on."""
        reads: dict[int, int] = {}
        for name, cell in self.net.cells.items():
            reads[name] = 1 << self.tape.wire[name]
            for term in cell.terms:
                reads[name] |= reads[term.source]
        return reads

    def _suits(self, source: int, target: int, reads: dict[int, int]) -> bool:
        cells = self.net.cells
        return (
            cells[source].phasor == cells[target].phasor and not reads[source] >> self.tape.wire[target] & 1
        )

    def _lags(self, target: int, slack: int) -> list[int]:
        """Lags near those that the target already reads, and some further off."""
        terms, rng = self.net.cells[target].terms, self.rng
        if target in self.net.outputs:
            terms = self.net.cells[terms[0].source].terms
        used = [term.lag for term in terms if term.source != ONE] or [0]
        steps = rng.laplace(0, rng.choice([1.0, 6.0], 2 * LAGS)).round().astype(int)
        lags = [
            0,
            1,
            *(self.far if target in self.net.pinned else ()),
            *(rng.choice(used, 2 * LAGS) + steps).tolist(),
        ]
        return [lag for lag in dict.fromkeys(lags) if -slack <= lag <= self.fit.sheet.reach][:LAGS]

    def _likeness(self, target: int, sources: list[int], lags: list[int]) -> NDArray[np.float32]:
        """How much each source, at each lag, is like the signal that the target wants."""
        wire, length = self.tape.wire, self.fit.sheet.length
        margin = max(map(abs, lags))
        wanted = np.pad(
            self.wanted[wire[target] :][: self.net.cells[target].width], ((0, 0), (margin, margin))
        )
        shifted = np.stack([wanted[:, margin + lag :][:, :length] for lag in lags], axis=1)
        signals: Signals = self.values[
            np.add.outer(range(len(wanted)), [wire[s] for s in sources]).astype(int)
        ]
        spread = np.einsum("pst,pst->s", signals, signals) - (signals.sum(axis=2) ** 2).sum(axis=0) / length
        likeness = (signals[0] @ shifted[0].T) + 0j
        if len(wanted) == 2:
            likeness += signals[1] @ shifted[1].T + 1j * (
                signals[1] @ shifted[0].T - signals[0] @ shifted[1].T
            )
        scores: NDArray[np.float32] = np.nan_to_num(
            np.abs(likeness) / np.sqrt(np.abs(spread) + 1e-9)[:, None]
        )
        return scores
