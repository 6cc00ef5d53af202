"""What the shell expects of a datapath, parallel or folded."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth.hdl import Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hwres.graph import Op
from hwres.schedule.base import Schedule


@dataclass(frozen=True)
class Probe:
    """Where to watch one state: `value` holds it in the one clock of each beat in which `strobe` is high.

    That clock comes after the beat's `valid` and no later than its `done`. Probes may share a strobe.
    """

    value: Signal
    strobe: Signal


class Datapath(wiring.Component):  # type: ignore[misc]
    """Computes a schedule's program. It never stalls: the shell offers a beat only if its result has room.

    `valid`, `clear` and `commit` are raised only in clocks in which `ready` is high, in any combination.
    When they coincide the beat comes first: it sees the old state and the old parameters.
    Reset clears the state and drops the beats under way. It leaves the parameters, staged and in use, alone.
    No port is unknown at time zero.

    Members
    -------
    ready
        Depends on no input of the same clock.
    valid, inputs
        One beat: a signed code for each of `program.inputs`.
    last
        With `valid`: clear the state of this beat's stream after it. Raised only with several streams.
    clear
        Clear the state of all streams.
    commit
        Later beats use the staged parameters. The staged parameters keep their values.
    done, outputs, saturated
        Exactly `schedule.depth` clocks after `valid`: a signed code for each of `program.outputs`, and
        whether a wire that is no deliberate limiter saturated in this beat.
    index, write, write_data
        Stage the low bits of `write_data` as the parameter of this index, counted in the order of the wires.
        Writes come at any time that `busy` is low, at least three clocks apart, and never with `commit`.
    read_data
        The staged parameter, sign-extended, once `index` has been steady and `busy` low for three clocks.
    busy
        High from the clock after `commit` until writes can no longer disturb it.
    probes
        One for each of `program.states`, there from construction. Unless `options.shows_states`, a state
        that no output depends on may be left out of the hardware, and is then None.
    """

    probes: Sequence[Probe | None]

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        program = schedule.program
        super().__init__(
            {
                "ready": Out(1),
                "valid": In(1),
                "last": In(1),
                "clear": In(1),
                "commit": In(1),
                "done": Out(1),
                "saturated": Out(1),
                "index": In(range(max(2, len(program.wires_with(Op.PARAMETER))))),
                "write": In(1),
                "write_data": In(32),
                "read_data": Out(32),
                "busy": Out(1),
            }
        )
        self.inputs = [
            Signal(signed(int(program.width[wire])), name=f"input_{k}")
            for k, wire in enumerate(program.inputs)
        ]
        self.outputs = [
            Signal(signed(int(program.width[wire])), name=f"output_{k}")
            for k, wire in enumerate(program.outputs)
        ]
