"""The whole search: race several starts, and grow the most promising to the end."""

import math

from hwres.families.grown import starts
from hwres.families.grown.budget import Budget
from hwres.families.grown.growth import Growth, Snapshot
from hwres.families.grown.refine import Fit, refine
from hwres.families.grown.study import Study
from hwres.families.grown.unroll import unroll
from hwres.progress import progress

BLANKS = 2  # lines that start from nothing; early luck decides much, and early rounds are cheap
HEATS = 8  # rounds that every start is given, and rounds between two eliminations
FINALISTS = 3
HOPELESS = 3.0  # a line is given up if its error is this many times the best
BUILT_PRICE = 0.003
ROUNDS = 72
WORK = 7e5  # arithmetic allowed for each training row, in the units of `Growth.work`
WORK_ROWS = (12_000, 40_000)  # the allowance stops shrinking, and growing, at these sizes
DOUBT = 1.1
LEAST_STAGES = 20  # a loop must be small enough to be copied this often


def search(study: Study, budget: Budget) -> list[Snapshot]:
    """Feed-forward nets of many sizes, all within the budget."""
    rng = study.problem.rng
    lines = [Growth(study, study.blank(), budget, rng(0, k)).advance(HEATS) for k in range(BLANKS)]
    models = starts.rationals(study) if study.problem.output_count == 1 and not study.phasors[0] else []
    found = []
    if models:
        ranked = sorted(models, key=lambda model: model.error * 1.02 ** len(model.roots))
        built = starts.linear(study, ranked[0]), *starts.sandwiches(study, ranked[:2], _least(lines), rng(1))
        lines += [
            Growth(study, net, budget, rng(2, k), BUILT_PRICE).advance(HEATS - 2)
            for k, net in enumerate(built)
        ]
        found = _unrolled(study, budget, models[0], _least(lines))
    rival = min((snapshot.error for snapshot in found), default=math.inf)
    work = WORK * min(max(study.rows, WORK_ROWS[0]), WORK_ROWS[1])
    racing = lines
    for done in progress(range(ROUNDS), "growing"):
        if done % HEATS == 0:
            racing = sorted(racing, key=lambda line: line.best.error)[: max(FINALISTS - done // HEATS, 1)]
            racing = [
                line for line in racing if line.best.error < HOPELESS * min(racing[0].best.error, 3 * rival)
            ]
        for line in racing:
            line.advance(1, work)
    grown = [snapshot for line in lines for snapshot in line.history if budget.load(snapshot.net) <= 1]
    return [snapshot for snapshot in found + grown if math.isfinite(snapshot.error)]


def _least(lines: list[Growth]) -> float:
    return min(line.best.error for line in lines)


def _unrolled(study: Study, budget: Budget, model: starts.Rational, rival: float) -> list[Snapshot]:
    """Chains made from a model with feedback, if that can compete with the error `rival`."""
    stage = budget.share(max(1 / LEAST_STAGES, min(8 / budget.multiplications, 1)))
    line = Growth(study, starts.loop(study, model), stage, study.problem.rng(3))
    if not all(line.advance(HEATS - 3).best.error < behind * rival for behind in (10, 1)):
        return []
    line.advance(HEATS)
    # Every term of the loop is paid for in each stage, so a simpler one gets the benefit of the doubt.
    loop = next(snapshot.net for snapshot in line.history if snapshot.error <= DOUBT * line.best.error)
    loop = refine(Fit(loop, study.sheet(study.top)), 4).net
    chains = (unroll(study, loop, budget.share(share)) for share in (1, 1 / 2, 1 / 4))
    return [Snapshot(chain, study.error(chain)) for chain in chains if chain is not None]
