"""How many of many imperfect devices meet a limit on the error."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from hwres.graph.netlist import Reals
from hwres.graph.validity import ensure
from hwres.model import Model
from hwres.model.arrays import Data
from hwres.physical.analogue import Bench, Imperfections, Rows
from hwres.progress import progress
from hwres.readout import one_thread

MAX_DEVICES = 100_000
_TRAINING_DEVICES = 8


@dataclass(frozen=True, eq=False)
class Yield:
    """The held-out NMSE of each device, infinite if it ran away, for three readouts.

    "ideal" was trained on the perfect device, "robust" on other imperfect ones, and "retrained" on the
    device itself. `robust_model` has the robust readout, unless the model's readout is fixed.
    """

    ideal_nmse: float
    limit: float
    nmse: dict[str, Reals]
    robust_model: Model | None

    def share(self, readout: str) -> float:
        """The share of the devices that meet the limit."""
        return float(np.mean(self.nmse[readout] <= self.limit))


@one_thread
def simulate_yield(
    model: Model,
    inputs: Data,
    targets: ArrayLike | None = None,
    *,
    flaws: Imperfections,
    devices: int = 50,
    limit: float | None = None,
    test: float = 0.2,
    seed: int = 0,
) -> Yield:
    """Simulate many devices. `limit` is the NMSE to meet: by default twice the perfect device's."""
    ensure(1 <= devices <= MAX_DEVICES, f"the number of devices lies between 1 and {MAX_DEVICES:,}")
    bench = Bench(model, model.dataset(inputs, targets), test)

    def device(*key: int) -> Rows | None:
        return bench.measure(model.graph, flaws, np.random.default_rng([seed, *key]))

    perfect = bench.measure(model.graph, Imperfections(), np.random.default_rng(seed))
    ensure(perfect, "this reservoir runs away without its fixed-point limits, even when it is perfect")
    assert perfect
    others = [rows for k in progress(range(_TRAINING_DEVICES), "training devices") if (rows := device(0, k))]
    pooled = Rows(*(sum(parts[1:], parts[0]) for parts in zip(*others or [perfect], strict=True)))
    readouts = {"ideal": bench.fit(perfect), "robust": bench.fit(pooled)}
    nmse = {name: np.full(devices, np.inf) for name in (*readouts, "retrained")}
    for k in progress(range(devices), "simulating devices"):
        if rows := device(1, k):
            for name, readout in (readouts | {"retrained": bench.fit(rows)}).items():
                nmse[name][k] = rows.nmse(readout)
    ideal, robust = perfect.nmse(readouts["ideal"]), readouts["robust"]
    robust_model = None
    if not model.settings.fixed_readout:
        details = {key: value for key, value in model.details.items() if key not in ("score", "scored_on")}
        robust_model = replace(model.with_shares(robust.rounded, robust.ideal), details=details)
    return Yield(ideal, 2 * ideal if limit is None else limit, nmse, robust_model)
