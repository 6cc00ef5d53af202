"""The whole search: race three starts, and grow the most promising to the end."""

import math

from hwres.families.grown import starts
from hwres.families.grown.budget import Budget
from hwres.families.grown.growth import Growth, Snapshot
from hwres.families.grown.study import Study
from hwres.families.grown.unroll import unroll
from hwres.progress import progress

HEATS = 12  # rounds that every start is given
ROUNDS = 90
WORK = 1.2e6  # arithmetic allowed for each training row, in the units of `Growth.work`
WORK_ROWS = (12_000, 60_000)  # the allowance stops shrinking, and growing, at these sizes
HOPELESS = 2.0  # growth is given up if its error stays this many times that of an unrolled loop
LEAST_STAGES = 20  # a loop must be small enough to be copied this often


def search(study: Study, budget: Budget) -> list[Snapshot]:
    """Feed-forward nets of many sizes, all within the budget."""
    rng = study.problem.rng
    lines = [Growth(study, study.blank(), budget, rng(0)).advance(HEATS)]
    models = starts.rationals(study) if study.problem.output_count == 1 and not study.phasors[0] else []
    found = []
    if models:
        ranked = sorted(models, key=lambda model: model.error * 1.02 ** len(model.roots))
        for k, start in enumerate(
            (starts.linear(study, ranked[0]), starts.sandwich(study, ranked[:2], rng(1)))
        ):
            price = min(lines[0].budget.price * 4, 0.002)
            lines.append(Growth(study, start, budget, rng(2, k), price).advance(HEATS // 2))
        found = _unrolled(study, budget, models[0], min(line.best.error for line in lines))
    leader = min(lines, key=lambda line: line.best.error)
    rival = min((snapshot.error for snapshot in found), default=math.inf)
    work = WORK * min(max(study.rows, WORK_ROWS[0]), WORK_ROWS[1])
    for done in progress(range(ROUNDS), "growing"):
        if done < HEATS or leader.best.error < HOPELESS * rival:
            leader.advance(1, work)
    grown = [snapshot for line in lines for snapshot in line.history if budget.load(snapshot.net) <= 1]
    return [snapshot for snapshot in found + grown if math.isfinite(snapshot.error)]


def _unrolled(study: Study, budget: Budget, model: starts.Rational, rival: float) -> list[Snapshot]:
    """Chains made from a model with feedback, if that can compete with the error `rival`."""
    stage = budget.share(max(1 / LEAST_STAGES, min(8 / budget.multiplications, 1)))
    line = Growth(study, starts.loop(study, model), stage, study.problem.rng(3))
    if not all(line.advance(HEATS // 2).best.error < behind * rival for behind in (30, 2)):
        return []
    line.advance(HEATS)
    # A loop magnifies the faults of its terms on loud input, so simpler ones get the benefit of the doubt.
    loop = next(snapshot.net for snapshot in line.history if snapshot.error <= 1.1 * line.best.error)
    chains = (unroll(study, loop, budget.share(share)) for share in (1, 1 / 2, 1 / 4))
    return [Snapshot(chain, study.error(chain)) for chain in chains if chain is not None]
