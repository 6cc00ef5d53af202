"""The parts of the AXI shell."""

from hwres.schedule import Schedule
from hwres.synth.tally import Tally

SHELL_LUTS, SHELL_FFS = 330, 230


def tally_shell(tally: Tally, plan: Schedule) -> None:
    program, options = plan.program, plan.options
    outputs, states = (int(program.width[wires].sum()) for wires in (program.outputs, program.states))
    tally.add(control=SHELL_LUTS, ffs=SHELL_FFS + outputs, mux=outputs)
    tally.ram(plan.queue_depth, 2 * outputs + 2, registered=False)
    if options.tap:
        tally.ram(plan.queue_depth, states, registered=False)
        tally.add(ffs=states + 20, control=40)
    if options.capture:
        tally.ram(plan.queue_depth, states + outputs + 33, registered=False)
        tally.ram(options.capture, states + outputs)
        tally.add(mux=states + outputs, ffs=states + outputs + 100, control=150)
