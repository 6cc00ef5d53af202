"""The default washout, which follows the model's memory.

A recording seldom starts with the device in the model's zero state. Until both have forgotten their
starts they disagree, which would mislead a fit and spoil a score.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hwres.data import Dataset
from hwres.graph.netlist import Reals
from hwres.model.model import Model
from hwres.model.scoring import score
from hwres.progress import log

SETTLING = "settling"  # in a model's details: the samples that it needs, if its washout was left to the fit

_HORIZONS = (512, 2048, 8192, 32_768)
_RESTARTS = 6
_PLENTY, _SPARED_SHARE, _MOST_SPARED = 8192, 0.04, 2000  # of the rows beyond plenty, some can be spared
_NEGLIGIBLE = 50  # samples' worth of the model's own error
_MISLEADING = 0.25  # as a share of the error on all training rows


def settled(train: Callable[[int], Model], training: Dataset, least: int, dear: bool = False) -> Model:
    """Train with the `least` washout, and once more if that proves much too short.

    Where a second training is `dear`, the first skips more rows. The model keeps the washout that it needs.
    """
    rows = np.mean([len(u) for u in training.inputs])
    spared = int(np.clip(_SPARED_SHARE * (rows - _PLENTY), 0, _MOST_SPARED))
    model = train(washout := max(least, spared * dear))
    excess = _excess(model, training, washout)
    needed = np.count_nonzero(excess > _NEGLIGIBLE)
    misled = needed > washout and (needed > 2 * washout or excess[washout] > _MISLEADING * rows)
    if misled and (not dear or _errs_early(model, training, washout, int(needed))):
        log.info("the model takes %d samples to forget its start: training again", needed)
        # A better model has less error to hide its start in, so it will need more.
        model = train(washout := min(int(1.5 * needed), len(excess)))
        needed = np.count_nonzero(_excess(model, training, washout) > _NEGLIGIBLE)
    settings = replace(model.settings, washout=max(least, int(needed)))
    return replace(model, settings=settings, details=model.details | {SETTLING: int(needed)})


def _errs_early(model: Model, training: Dataset, washout: int, needed: int) -> bool:
    """Whether the rows before `needed` hold much of the error. If not, model and device start alike."""
    early, late = (
        score(replace(model, settings=replace(model.settings, washout=skipped)), training).nmse or 0
        for skipped in (washout, needed)
    )
    return bool(early > (1 + _MISLEADING) * late)


def _excess(model: Model, training: Dataset, washout: int) -> Reals:
    """For each washout, up to a quarter of a recording, the error that a start still causes after it."""
    inputs = max(training.inputs, key=len)
    longest = int(np.median([len(u) for u in training.inputs])) // 4
    for horizon in _HORIZONS:
        excess = _transient(model, inputs[-8 * horizon :], min(horizon, longest))[::-1].cumsum()[::-1]
        if horizon >= longest or (horizon > 2 * washout and not excess[horizon // 2] > _NEGLIGIBLE):
            break
    return excess


def _transient(model: Model, inputs: Reals, length: int) -> Reals:
    """How far restarted runs are from one that went on, sample by sample, over the model's own squared error.

    The float reference is used, since two integer runs may differ in their last bits for ever.
    """

    def run(rows: Reals) -> Reals:
        return model.stream(reference=True).watch(rows, model.readout_wires)

    with np.errstate(all="ignore"):
        steady, nmse = run(inputs), model.details["validation_nmse"]
        starts = np.linspace(len(inputs) // 4, len(inputs) - length, _RESTARTS, dtype=int)
        gaps = np.array([run(inputs[start:][:length]) - steady[start:][:length] for start in starts])
        # The outputs vary less than the targets, by the share that they miss.
        error = nmse / max(1 - nmse, 0.05) * steady[starts[0] :].var(axis=0).sum()
        return np.asarray(np.square(gaps).sum(axis=2).mean(axis=0) / max(error, 1e-14))
