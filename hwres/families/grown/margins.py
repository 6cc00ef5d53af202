"""Symbols that are all decided rightly leave a net nothing to learn from, however narrow its margins.

So such a net gets its last refinement on noisier input, where it errs now and then.
"""

from dataclasses import replace

import numpy as np

from hwres.families.grown.net import Net
from hwres.families.grown.refine import Fit, refine
from hwres.families.grown.sheet import Sheet

MOST_LEVELS = 16
JITTERS = (0.02, 0.03, 0.045, 0.06, 0.08)  # shares of each input's standard deviation
FLAWLESS, ENOUGH = 3e-4, 1e-3  # shares of wrong decisions
ROWS = 40_000


def widened(net: Net, sheet: Sheet, rng: np.random.Generator) -> tuple[Net, Sheet]:
    """The net with wider margins, and the sheet to finish it on. Other nets come back as they are."""
    noisy = _harder(net, sheet, rng)
    return (net if noisy is sheet else refine(Fit(net, noisy), 12).net), noisy


def _harder(net: Net, sheet: Sheet, rng: np.random.Generator) -> Sheet:
    """Copies of the sheet with just enough noise, or the sheet itself where noise would teach nothing."""
    levels = np.unique(sheet.targets)
    if not 1 < len(levels) <= MOST_LEVELS:
        return sheet

    def wrong(tried: Sheet) -> float:
        return float(np.mean(np.abs(Fit(net, tried).residual) > np.diff(levels).min() / 2))

    if wrong(sheet) > FLAWLESS:
        return sheet
    copies = _repeated(sheet, max(1, ROWS // sheet.length))
    spread = sheet.given[:, sheet.rows].std(axis=1, keepdims=True)
    noise = (spread * rng.normal(size=copies.given.shape) * copies.given[0]).astype(np.float32)
    noisy = (replace(copies, given=copies.given + jitter * noise) for jitter in JITTERS)
    return next((tried for tried in noisy if wrong(tried) > ENOUGH), sheet)


def _repeated(sheet: Sheet, count: int) -> Sheet:
    given = np.pad(sheet.given, ((0, 0), (0, sheet.reach)))
    rows = np.add.outer(given.shape[1] * np.arange(count), sheet.rows).ravel()
    return replace(sheet, given=np.tile(given, count), rows=rows, targets=np.tile(sheet.targets, count))
