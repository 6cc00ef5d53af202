"""From an Amaranth component to Verilog-2005 that an engineer can read.

Amaranth's own back end goes through Yosys, which numbers every operator's wire, leaves widths for the
reader and the linter to guess, and writes blocks that start unknown. This one prints the same design as one
module, with an expression of exact widths for each named signal. The tests prove the two equivalent.
"""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth.hdl import Signal
from amaranth.lib.wiring import Component, In

from hwres.hdl.verilog.design import Design
from hwres.hdl.verilog.module import ModuleText

__all__ = ["Component", "Pin", "Signal", "convert", "pins_of"]


class Pin(NamedTuple):
    """A port of the top module."""

    name: str
    direction: str
    signal: Signal


def pins_of(component: Component) -> list[Pin]:
    """The component's members, their paths joined by underscores."""
    return [
        Pin("_".join(map(str, path)), "input" if member.flow == In else "output", signal)
        for path, member, signal in component.signature.flatten(component)
    ]


def convert(component: Component, name: str, watched: Sequence[Signal] = ()) -> str:
    """The module `name`, with the ports `aclk`, `aresetn` (synchronous) and those of `pins_of`.

    What no output depends on is left out, unless it is `watched`: those signals keep their names.
    """
    aclk, aresetn = Signal(name="aclk"), Signal(name="aresetn")
    pins = [Pin("aclk", "input", aclk), Pin("aresetn", "input", aresetn), *pins_of(component)]
    inputs = [pin.signal for pin in pins if pin.direction == "input"]
    design = Design(component, aresetn, inputs, [*(pin.signal for pin in pins), *watched])
    return str(ModuleText(design, name, pins, watched))
