"""The whole search: race several starts, and grow the most promising to the end."""

import math
from itertools import count

from hwres.families.grown.averaging import doubted
from hwres.families.grown.budget import Budget, usual_adders
from hwres.families.grown.data import TrainingData
from hwres.families.grown.growth import FIRST_PRICE, Growth, Snapshot
from hwres.families.grown.network import Network
from hwres.families.grown.starts import decisions, feedback, ladder, scheduled, unrolled, wiener_hammerstein
from hwres.families.grown.starts.linear import Form, StateSpace, undifferenced
from hwres.progress import log, progress

INTERVAL = 8  # rounds between two eliminations
FIRST_ROUNDS = 5  # that a built start is given before the first
FINALISTS = 3
FREELY = 16.0  # an integrated output keeps every error for ever, so it has to win by this factor
AGREE = 1.1  # errors within this factor are the same
HOPELESS = 3.0  # a run is given up if its error is this many times the best
SEEN = 1.15  # the handicap of a network that was trained on the validation rows too
BUILT_PRICE = 0.003
ROUNDS = 72
WORK = 6e5  # arithmetic allowed for each training row, in the units of `Growth.work`
FROZEN_WORK = 5  # behind a frozen graph every start is from nothing, and has further to go
WORK_ROWS = (10_000, 30_000)  # the allowance stops shrinking, and growing, at these sizes


def search(data: TrainingData, budget: Budget, linear: list[StateSpace]) -> list[Snapshot]:
    """Networks of many sizes, all within the budget. The `linear` models are those of `data.simpler`."""
    simpler = data.simpler
    # Whether a part moves freely or is held by a weak spring shows only once both have been grown.
    moving = [model for model in linear if model.form is Form.MOVING]
    runs = _started(
        simpler, budget, [model for model in linear if model.form is not Form.MOVING], bool(moving)
    )
    built = _built(data, budget, linear, _least(data, runs))
    work = WORK * min(max(data.rows, WORK_ROWS[0]), WORK_ROWS[1]) * (FROZEN_WORK if simpler.frozen else 1)
    rival = min((simpler.error(each.network) for each in built), default=math.inf)
    _race(runs, work, rival)
    if moving:  # their errors are those of changes, so they race apart
        free = _race(_started(simpler, budget, moving, True), work, math.inf)
        runs = free if FREELY * _least(simpler, free) < _least(simpler, runs) else runs
    if simpler is not data:
        best = min(runs, key=lambda run: run.best.rank)
        start = _on(data, best.best, best).network
        runs.append(
            Growth(data, start, budget, data.problem.rng(7), best.feedback, best.budget.price, data.top)
        )
        runs[-1].advance(INTERVAL, work / 8)
    winners = [_on(data, run.best, run) for run in runs]
    smaller = [each for run in runs if run.data is data for each in run.history if each is not run.best]
    found = doubted(winners, smaller, data, budget)
    return [each for each in found if budget.load(each.network) <= 1 and math.isfinite(each.rank)] + built


def _race(runs: list[Growth], work: float, rival: float) -> list[Growth]:
    racing = runs
    for done in progress(range(ROUNDS), "growing"):
        if done % INTERVAL == 0:
            # A run that was left behind comes back if the leaders turn out to be unsafe.
            racing = _leaders(runs, 1 if _at_noise(runs) else max(FINALISTS - done // INTERVAL, 1))
            racing = [run for run in racing if run.best.rank < HOPELESS * min(racing[0].best.rank, rival)]
            log.debug(
                "racing %s", [(runs.index(run), f"{run.best.rank:.3g}", len(run.fit.free)) for run in racing]
            )
        for run in racing:
            run.advance(1, work)
    _leaders(runs, 1)
    return runs


def _least(data: TrainingData, runs: list[Growth]) -> float:
    leader = min(runs, key=lambda run: run.best.rank)
    return _on(data, leader.best, leader).error


def _at_noise(runs: list[Growth]) -> bool:
    """Whether the two best runs have stalled at the same white error, which no other start will lower."""
    best = sorted(runs, key=lambda run: run.best.error)[:2]
    return (
        len(best) == 2
        and best[1].best.error < AGREE * best[0].best.error
        and all(r.leaves_noise for r in best)
    )


def _leaders(runs: list[Growth], count: int) -> list[Growth]:
    """The best runs, each judged by its best network that is safe in fixed point."""
    while True:
        leaders = sorted(runs, key=lambda run: run.best.rank)[:count]
        if not any([run.rejects_best() for run in leaders]):  # noqa: C419
            return leaders


def _on(data: TrainingData, snapshot: Snapshot, run: Growth) -> Snapshot:
    """A network of a run that had other data, as it does on these."""
    return snapshot if run.data is data else Snapshot.of(undifferenced(snapshot.network, run.data), data)


def _started(data: TrainingData, budget: Budget, linear: list[StateSpace], moves: bool) -> list[Growth]:
    """A run from each start that suits the data. Their errors can be compared."""
    rng, serial, runs = data.problem.rng, count(), list[Growth]()
    loops, on = budget.slow_loops and not data.pairs[0], linear[0].data if linear else data

    def start(net: Network, closing: bool, rounds: int = FIRST_ROUNDS, price: float = BUILT_PRICE) -> Growth:
        level = 0 if net.forgets or on.lag else on.top  # a recording shows each end of a store just once
        runs.append(
            run := Growth(on, net, budget, rng(0, next(serial)), closing, price, level).advance(rounds)
        )
        log.debug(
            "start %d: from %.3g to %.3g, rank %.3g", len(runs) - 1, run.history[0].error, *run.best[1:3]
        )
        return run

    dear = data.frozen or data.margins or (data.problem.slow and linear)
    for closing in (loops, False)[: 0 if on.lag else 1 if dear else 2]:
        start(data.blank(), closing, INTERVAL, FIRST_PRICE * min(usual_adders(64) / budget.adders, 1))
    forms = [sorted((m for m in linear if m.form is form), key=lambda model: model.rank) for form in Form]
    # Whether the device stores its input is settled by what grows on the best linear model of each form.
    grown = {start(scheduled.network(each[0]) or each[0].network, False): each for each in forms if each}
    if not grown or data.margins or _at_noise(runs):
        return runs
    models = grown[min(grown, key=lambda run: run.best.rank)]
    if models[0].form is Form.FADING and not moves:
        rival = min(run.best.error for run in runs)
        for net in wiener_hammerstein.networks(data, [model.poles for model in models[:2]], rival, rng(1)):
            start(net, False)
    rival, loops = min(run.best.error for run in runs), loops and not _at_noise(runs)
    for k, net in enumerate(feedback.networks(models, budget, rival, rng(2)) if loops else ()):
        start(net, True, 3 * (k < 2))
    return runs


def _built(data: TrainingData, budget: Budget, linear: list[StateSpace], rival: float) -> list[Snapshot]:
    """The networks that are finished as they are made, and do not grow."""
    rng, built = data.problem.rng, []
    if net := decisions.network(data, budget, rng(8)) or ladder.network(data, budget, rival, rng(3)):
        error = data.error(net)
        built.append(Snapshot(net, error, SEEN * error, final=True))
    single = [model for model in linear if len(model.states) == 1]
    if single and not (budget.slow_loops or data.problem.slow or data.frozen):
        chains = unrolled.networks(min(single, key=lambda model: model.rank), budget, rival, rng(6))
        built += [Snapshot.of(net, data) for net in chains]
    return [each for each in built if math.isfinite(each.error)]
