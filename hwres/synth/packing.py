"""Moving the register after each ECP5 multiplier into its DSP block, which Yosys does not do.

The blocks lie in a few rows of the chip. With a long route on both sides, a multiplier would set the clock.
The operands' registers stay in the fabric: nextpnr times the multiplier as the set-up of the product's
register, but would skip a path between two registers of one block.
"""

from collections import defaultdict
from typing import Any


def pack_products(module: dict[str, Any]) -> None:
    """Change the netlist in place, wherever nothing but plain flip-flops reads a product."""
    cells = module["cells"]
    readers: dict[int, list[str | None]] = defaultdict(list)
    for bit in (bit for port in module["ports"].values() for bit in port["bits"]):
        readers[bit].append(None)
    for name, cell in cells.items():
        for pin, bits in cell["connections"].items():
            for bit in bits if cell["port_directions"][pin] == "input" else ():
                readers[bit].append(name if pin == "DI" and _is_plain_flop(cell) else None)
    for block in [cell for cell in cells.values() if cell["type"] == "MULT18X18D"]:
        pins = block["connections"]
        used = {pin: readers[bit] for pin in map("P{}".format, range(36)) for bit in pins.get(pin, ())}
        used = {pin: flops for pin, flops in used.items() if flops}
        if used and all(len(flops) == 1 and flops[0] for flops in used.values()):
            for pin, (name,) in used.items():
                flop = cells.pop(name)["connections"]
                pins[pin] = flop["Q"]
            controls = {"CLK0": flop["CLK"], "CE0": ["1"], "RST0": ["0"]}
            pins |= controls
            block["port_directions"] |= dict.fromkeys(controls, "input")
            block["parameters"]["REG_OUTPUT_CLK"] = "CLK0"


def _is_plain_flop(cell: dict[str, Any]) -> bool:
    """No enable, no reset, and zero at the start."""
    pins = cell["connections"]
    return bool(
        cell["type"] == "TRELLIS_FF"
        and (pins.get("CE", ["1"]), pins["LSR"], cell["parameters"]["REGSET"]) == (["1"], ["0"], "RESET")
    )
