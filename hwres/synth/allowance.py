"""What a fit may spend for a target, before there is a model, and after one has been scheduled."""

from dataclasses import dataclass, replace
from math import ceil, log2, prod
from typing import Any

from hwres.families.settings import CUSTOM, MAX_BUDGET, Settings
from hwres.fixed.cost import logic
from hwres.fixed.prices import ADDERS_PER_MULTIPLICATION, Prices, adder_luts
from hwres.model import Model
from hwres.schedule.options import MAX_SAMPLES_PER_CLOCK
from hwres.synth.estimates import Estimate
from hwres.synth.planning import MOST_LANES, folded_clocks, least_width
from hwres.synth.target import Target

USUAL_MULTIPLIERS = 256  # unless asked for, more buys little for a much longer fit
LEAST_LOGIC, LEAST_BITS = 4, 10
AIM = 0.96  # of a limit, since the next model will differ
SHELL_LUTS = 400
PROBE = 1.15  # prices are rough, so a model that fills its room may have a better rival that fits too
SPARE_BITS = 7.0  # beyond those of the error itself: for peaks, and for the rounding of many signals

# A parallel core, at the clocks of an ECP5 of speed grade 8.
NONLINEAR_MHZ, PIPELINED_MHZ, STAGES_PER_LOOP = 60.0, 110.0, 2

# A folded core, whose unit of logic is a step of one lane.
STEP_PRICES = Prices(constant=1, product=0, select=1, wire=1, free_delay=0)
LUTS_PER_LANE, BUSY = 400, 0.85
LOOP_CLOCKS, SHORTEST_PERIOD = 18, 10
STORED_SHARE = 0.35  # of the block RAM that delay lines may ask for: their lengths are rounded up


@dataclass(frozen=True)
class Allowance:
    target: Target
    given: Settings
    """The user's choices, of which `fixed` names those that were made."""
    fixed: frozenset[str]
    multipliers: float
    logic: float
    """At `prices`."""
    loop_delay: int
    nonlinear_loops: bool
    bits: int
    words: float | None = None
    """In all delay lines of a folded core. None for a parallel one."""

    @property
    def is_folded(self) -> bool:
        return self.words is not None

    @property
    def prices(self) -> Prices:
        if self.words is None:
            return Prices.on(self.target.device)
        return STEP_PRICES._replace(delay=self.logic / self.words, memory=self.logic)

    @property
    def loop_limits(self) -> tuple[bool, int]:
        """Less is better."""
        return not self.nonlinear_loops, self.loop_delay

    @property
    def size(self) -> float:
        """To compare the two kinds of core by: a model has some four adders for each multiplication."""
        return min(self.multipliers, self.logic / 4)

    def settings(self) -> dict[str, Any]:
        given, multipliers = self.given, max(int(self.multipliers), 1)
        budget, options = min(multipliers, max(int(self.logic / 3), 1)), {}
        if given.family == "grown":  # its constants need no multiplier, so the budget need only not bind
            budget = max(multipliers * (1 if self.is_folded else 2), int(self.logic / 4))
            options = {
                "adders": max(int(self.logic), LEAST_LOGIC),
                "multipliers": int(self.multipliers) if given.fixed_readout else multipliers,
                "prices": self.prices._asdict(),
                "nonlinear_loops": int(self.nonlinear_loops),
            }
        is_sized = given.family == CUSTOM or (given.family != "grown" and given.units)
        return {
            "budget": given.budget if is_sized else min(budget, given.budget or MAX_BUDGET),
            "bits": self.bits,
            "loop_delay": self.loop_delay,
            "options": options | dict(given.options),
        }

    def times(self, factor: float) -> "Allowance":
        words = self.words and self.words * factor
        return replace(self, multipliers=self.multipliers * factor, logic=self.logic * factor, words=words)

    def revised(self, model: Model, found: Estimate) -> "Allowance":
        """For the next fit, given the core of this one's model that comes nearest to the target."""
        loads, spent = self.target.loads(found), logic(model.program, self.prices)
        is_loop_bound = any(stage.is_loop for stage in model.program.stages) and (
            found.busy < 0.6 or not self.is_folded
        )
        delay, nonlinear, slow = self.loop_delay, self.nonlinear_loops, loads.clock
        if slow > 1 and is_loop_bound and nonlinear:
            nonlinear, slow = False, 1
        elif slow > 1 and is_loop_bound and "loop_delay" not in self.fixed:
            delay, slow = min(max(delay + 1, round(delay * slow)), 256), 1
        late = loads.latency**2 if loads.latency > 1 else 0  # depth falls more slowly than size
        if self.is_folded:  # its lanes can be traded for clocks
            for_logic = for_multipliers = max(loads.size * slow, late, loads.brams)
            used = float(model.cost.multiplications)
        else:
            shell = SHELL_LUTS / found.resources.luts * loads.logic
            for_logic = max((loads.logic - shell) / max(1 - shell, 0.1), late, slow * (slow > 1), loads.brams)
            for_multipliers, used = loads.dsps, found.resources.dsps / found.options.samples_per_clock
        most_multipliers, most_logic = _ceilings(self.target, self.given)
        is_filled = self.given.family == "grown" and self.target.luts and 0.8 <= for_logic <= 1
        return replace(
            self,
            multipliers=min(_scaled(self.multipliers, used, for_multipliers), most_multipliers),
            logic=min(PROBE * self.logic if is_filled else _scaled(self.logic, spent, for_logic), most_logic),
            loop_delay=delay,
            nonlinear_loops=nonlinear,
            words=self.words and self.words / max(loads.brams / AIM, 1),
        )

    def narrowed(self, nmse: float) -> "Allowance":
        """With words just long enough for this error, which leaves room for more of them."""
        if self.is_folded or "bits" in self.fixed or not nmse > 0:
            return self
        return self.with_bits(min(max(ceil(SPARE_BITS - log2(nmse) / 2), LEAST_BITS), self.bits))

    def with_bits(self, bits: int) -> "Allowance":
        before, after = (adder_luts(self.target.device, width) for width in (self.bits, bits))
        return replace(self, bits=bits, logic=self.logic * before / after)


def allowances(target: Target, settings: dict[str, Any]) -> list[Allowance]:
    """For a parallel core and, if the rate leaves time, a folded one. The larger comes first."""
    device, given, fixed = target.device, Settings(**settings), frozenset(settings)
    is_grown = given.family == "grown"
    if not is_grown and (given.family, given.law) != ("sas", "sparse"):
        fixed |= {"loop_delay"}  # the others cannot lengthen their loops
    bits = given.bits if "bits" in fixed else min(given.bits, device.fabric.dsp_bits)
    most_multipliers, most_logic = _ceilings(target, given)

    def offer(
        multipliers: float, room: float, delay: int, nonlinear: bool, words: float | None = None
    ) -> Allowance:
        delay = given.loop_delay if "loop_delay" in fixed else delay
        multipliers, room = min(multipliers, most_multipliers), min(max(room, LEAST_LOGIC), most_logic)
        return Allowance(target, given, fixed, multipliers, room, delay, nonlinear and is_grown, bits, words)

    width, capacity = min(least_width(target), MAX_SAMPLES_PER_CLOCK), device.capacity
    mhz = (target.sample_rate or 0) / width / 1e6 / device.speed
    stages = STAGES_PER_LOOP if is_grown and mhz > PIPELINED_MHZ else 1  # a SAS has them as it is
    luts = min(target.most_luts(folded=False), capacity.luts / (1 + 2 * device.fabric.lone_flops))
    room = AIM * (luts - SHELL_LUTS) / width / adder_luts(device, bits)
    offers = [offer(target.most_dsps // width, room, width * stages, mhz <= NONLINEAR_MHZ)]
    lanes = min(target.most_dsps, (target.most_luts(folded=True) - SHELL_LUTS) // LUTS_PER_LANE, MOST_LANES)
    if (clocks := int(folded_clocks(target))) >= SHORTEST_PERIOD and lanes >= 1:
        words = STORED_SHARE * capacity.brams * prod(device.fabric.block_shapes[0]) / bits
        steps = min(BUSY * clocks * lanes, words)  # each has a word in the control store
        offers.append(offer(steps / 2, steps, ceil(LOOP_CLOCKS / clocks), clocks > 2 * LOOP_CLOCKS, words))
    return sorted(offers, key=lambda each: (-each.size, each.loop_limits, not each.is_folded))


def _ceilings(target: Target, given: Settings) -> tuple[int, int]:
    multipliers = given.budget or max(USUAL_MULTIPLIERS, min(target.dsps or 0, 4 * USUAL_MULTIPLIERS))
    return multipliers, max(multipliers, 48) * (ADDERS_PER_MULTIPLICATION if target.luts else 4)


def _scaled(allowed: float, used: float, load: float) -> float:
    """Less if it was too much, and more if it held the fit back while much of the chip stayed free."""
    if load > 1:
        return min(allowed, max(used, 1)) * AIM / load
    return allowed * min(AIM / load, 2) if 0 < load < 0.8 and used > 0.7 * allowed else allowed
