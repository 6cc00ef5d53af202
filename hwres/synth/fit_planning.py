"""Fitting a model to a chip: plan, fit, schedule the real core, correct the plan and fit again."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from hwres.devices import Device, find_device
from hwres.errors import CheckError, InputError
from hwres.families.settings import CUSTOM, Settings
from hwres.model import Model, fit
from hwres.model.arrays import Data
from hwres.model.predistortion import predistorter
from hwres.progress import log
from hwres.schedule import CoreOptions
from hwres.synth.allowance import Allowance, allowances
from hwres.synth.estimates import Estimate
from hwres.synth.planning import best_core, cores, remedies, stated_options
from hwres.synth.target import LIMITS, Target

USUAL_FITS, MOST_FITS = 4, 9  # for each kind of core: once one fits, and while none does
QUICK_FITS, QUICK_LOGIC = 7, 250  # a small model is quick to fit, and more a matter of luck
SMALL_BUDGET = 32
_DATA = "labels", "reservoir"  # the keywords of `fit` that are no settings


class _Attempt(NamedTuple):
    allowance: Allowance
    model: Model
    core: Estimate | None
    """The best that meets the target."""
    remedy: str

    @property
    def error(self) -> float:
        """A core that learns has no such figure: its larger models are taken to be the better."""
        return float(self.model.details.get("validation_nmse", 1 / max(self.model.cost.multiplications, 1)))


def plan_fit(device: str | Device, sample_rate: float, **settings: Any) -> dict[str, Any]:
    """The settings that `fit_for` tries first. It takes the same limits."""
    target, given = _split(device, sample_rate, settings)
    return given | allowances(target, given)[0].settings()


def fit_for(
    device: str | Device, sample_rate: float, inputs: Data, targets: ArrayLike | None = None, **settings: Any
) -> Model:
    """The most accurate model found whose whole core is estimated to fit the device and to keep up.

    The keywords are those of `hwres.fit`, and the limits of `Target`. Settings that are given are kept, and
    `budget` is one more cap. The plan is in `details["plan"]`. If nothing fits, CheckError says what would.
    """
    bench, through = settings.pop("bench", None), settings.pop("through", None)
    if bench is not None or through is not None:  # the device is played once, for all the fits
        given = _split(device, sample_rate, settings)[1]
        train = partial(fit_for, device, sample_rate, **settings)
        return predistorter(inputs, train, Settings.of(given), bench, through)
    data = {name: settings.pop(name) for name in _DATA if name in settings}
    if data.get("reservoir"):
        settings.setdefault("family", CUSTOM)
    target, given = _split(device, sample_rate, settings)
    attempts: list[_Attempt] = []
    for allowance in allowances(target, given):
        met = [attempt.allowance.loop_limits for attempt in attempts if attempt.core]
        if not met or allowance.loop_limits < min(met):  # a smaller core can win only by its tighter loops
            attempts += _search(allowance, {"inputs": inputs, "targets": targets, **data, **given})
    best = min((attempt for attempt in attempts if attempt.core), key=lambda a: a.error, default=None)
    if best is None or best.core is None:
        smallest = min(attempts, key=lambda attempt: sum(attempt.model.cost))
        raise CheckError(f"no model was found that meets {target}. For the smallest, {smallest.remedy}")
    plan = {"options": asdict(stated_options(best.core, target)), "estimate": best.core.as_dict()}
    plan |= {"needed_mhz": target.needed_mhz(best.core), "fits": len(attempts)}  # type: ignore[dict-item]
    return replace(best.model, details=best.model.details | {"plan": target.as_dict() | plan})


def _split(device: str | Device, rate: float, settings: dict[str, Any]) -> tuple[Target, dict[str, Any]]:
    limits = {name: settings.get(name) for name in LIMITS}
    given = {name: value for name, value in settings.items() if name not in LIMITS and value is not None}
    return Target(find_device(device), rate, **limits), given


def _search(allowance: Allowance, keywords: dict[str, Any]) -> Iterator[_Attempt]:
    """Until the allowance settles."""
    tried: list[dict[str, Any]] = []
    attempts: list[_Attempt] = []
    while (settings := allowance.settings()) not in tried:
        usual = QUICK_FITS if allowance.logic < QUICK_LOGIC and allowance.target.luts else USUAL_FITS
        if len(tried) >= (usual if any(attempt.core for attempt in attempts) else MOST_FITS):
            return
        tried.append(settings)
        sizes = ", ".join(
            f"{name.replace('_', ' ')} {settings[name]}" for name in settings if name != "options"
        )
        log.info("fitting for a %s core: %s", "folded" if allowance.is_folded else "parallel", sizes)
        try:
            model = fit(**keywords | settings)
        except InputError:
            if attempts:  # the data are sound, so it is this allowance that the family cannot meet
                return
            allowance = allowance.times(2)  # to find the least that it can, and say what that needs
            if (settings["budget"] or SMALL_BUDGET) >= SMALL_BUDGET or allowance.settings() in tried:
                raise
            continue
        attempt, allowance = _judged(allowance, model)
        log.info("%s", f"it takes an estimated {attempt.core}" if attempt.core else attempt.remedy)
        yield attempt
        attempts.append(attempt)
        first, allowance = attempts[0], _bracketed(allowance, attempts)
        if attempt is first and not model.targets and _is_short_of_logic(first, allowance):
            allowance = allowance.narrowed(first.error)
        elif allowance.bits < first.allowance.bits and _suffers_from_rounding(attempt, first):
            allowance = allowance.with_bits(min(allowance.bits + 2, first.allowance.bits))


def _bracketed(allowance: Allowance, attempts: list[_Attempt]) -> Allowance:
    """A miss shows little once a smaller model has fitted: go half way back to that one, and no further."""
    missed = attempts[-1].allowance
    fitted = [each.allowance for each in attempts if each.core and each.allowance.bits == missed.bits]
    most = max(
        (each for each in fitted if each.logic < missed.logic), key=lambda each: each.logic, default=None
    )
    if attempts[-1].core or not most:
        return allowance
    multipliers = min(most.multipliers, allowance.multipliers)
    return replace(most, multipliers=multipliers, logic=(most.logic * missed.logic) ** 0.5)


def _judged(allowance: Allowance, model: Model) -> tuple[_Attempt, Allowance]:
    """How the model fares, and the allowance of the next."""
    target = allowance.target
    try:
        tried = cores(model, target, CoreOptions())
    except CheckError as refusal:
        return _Attempt(allowance, model, None, str(refusal)), allowance.times(0.5)
    alike = [found for found in tried if bool(found.options.multipliers) == allowance.is_folded] or tried
    nearest = min(alike, key=lambda found: (max(*target.loads(found), 1), target.loads(found).size))
    core = best_core(tried, target)
    attempt = _Attempt(allowance, model, core, "" if core else remedies(tried, target))
    return attempt, allowance.revised(model, nearest)


def _is_short_of_logic(attempt: _Attempt, revised: Allowance) -> bool:
    before = attempt.allowance
    return (
        attempt.core is None or revised.logic != before.logic or before.target.loads(attempt.core).logic > 0.6
    )


def _suffers_from_rounding(narrow: _Attempt, wide: _Attempt) -> bool:
    """Whether shorter words have cost more than a smaller model explains."""
    smaller = max(sum(wide.model.cost) / max(sum(narrow.model.cost), 1), 1)
    return (
        narrow.allowance.loop_limits == wide.allowance.loop_limits
        and narrow.error > 1.5 * smaller**2 * wide.error
    )
