"""Symbols that are all decided rightly leave a network nothing to learn from, however narrow its margins.

So such a network gets its last refinement on noisier input, where it errs now and then.
"""

from dataclasses import replace

import numpy as np

from hwres.families.grown.network import Network
from hwres.families.grown.writing import fitted
from hwres.learn import Batch, refine

MOST_LEVELS = 16
JITTERS = (0.02, 0.03, 0.045, 0.06, 0.08)  # shares of each input's standard deviation
FLAWLESS, ENOUGH = 3e-4, 1e-3  # shares of wrong decisions
ROWS = 40_000


def widened(net: Network, batch: Batch, rng: np.random.Generator) -> tuple[Network, Batch]:
    """The network with wider margins, and the batch to finish it on. Others come back as they are."""
    noisy = _harder(net, batch, rng)
    return (net if noisy is batch else refine(fitted(net, noisy), 12).network), noisy


def _harder(net: Network, batch: Batch, rng: np.random.Generator) -> Batch:
    """Copies of the batch with just enough noise, or the batch itself where noise would teach nothing."""
    levels = np.unique(batch.targets)
    if not 1 < len(levels) <= MOST_LEVELS:
        return batch

    def wrong(tried: Batch) -> float:
        outputs = fitted(net, tried).outputs.clip(levels[0], levels[-1])
        return float(np.mean(np.abs(outputs - tried.targets) > np.diff(levels).min() / 2))

    if wrong(batch) > FLAWLESS:
        return batch
    copies = _repeated(batch, max(1, ROWS // batch.length))
    spread = batch.inputs[:, batch.rows].std(axis=1, keepdims=True)
    noise = (spread * rng.normal(size=copies.inputs.shape)).astype(np.float32)
    noisy = (replace(copies, inputs=copies.inputs + jitter * noise) for jitter in JITTERS)
    return next((tried for tried in noisy if wrong(tried) > ENOUGH), batch)


def _repeated(batch: Batch, count: int) -> Batch:
    offsets = batch.length * np.arange(count)
    return replace(
        batch,
        inputs=np.tile(batch.inputs, count),
        windows=np.append(0, np.add.outer(offsets, batch.windows[1:])),
        rows=np.add.outer(offsets, batch.rows).ravel(),
        targets=np.tile(batch.targets, (count, 1)),
    )
