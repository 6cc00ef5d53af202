"""The ECP5's cells."""

from collections.abc import Callable
from functools import cache

from hwres.synth.gates.block_ram import Mode, Port, add_port
from hwres.synth.gates.cell import Cell
from hwres.synth.gates.circuit import HIGH, LOW, binary, in_row

_WRITE_MODES: dict[str, Mode] = {"NORMAL": "held", "READBEFOREWRITE": "old", "WRITETHROUGH": "new"}


def lut4(cell: Cell) -> None:
    """The 7-series has a cell of this name too, with other pins."""
    *inputs, output = cell.pins(*"ABCDZ") if cell.has("Z") else cell.pins("I0", "I1", "I2", "I3", "O")
    cell.circuit.lut(cell.number("INIT"), inputs, output)


def carry(cell: Cell) -> None:
    carries = cell["CIN"], cell.circuit.net(), cell["COUT"]
    for half in (0, 1):
        inputs = [*cell.pins(*(f"{pin}{half}" for pin in "ABCD")), carries[half]]
        total, out = _carry_tables(cell.number(f"INIT{half}"), cell.text(f"INJECT1_{half}", "YES") == "YES")
        cell.circuit.lut(total, inputs, cell[f"S{half}"])
        cell.circuit.lut(out, inputs, carries[half + 1])


@cache
def _carry_tables(table: int, injects: bool) -> tuple[int, int]:
    total = out = 0
    for row in range(32):
        passes, generates, incoming = table >> row % 16 & 1, table >> row % 4 & 1, row >> 4
        total |= (passes ^ (incoming and not injects)) << row
        out |= (incoming if passes else generates and not injects) << row
    return total, out


def flop(cell: Cell) -> None:
    cell.clocked("CLK")
    cell.expect(CLKMUX="CLK", LSRMODE="LSR", SRMODE="LSR_OVER_CE")
    enable, reset = _muxed(cell, "CE", "1"), _muxed(cell, "LSR", "LSR")
    value = int(cell.text("REGSET", "RESET") == "SET")
    cell.circuit.flop(cell["DI"], enable, reset, value, value, cell["Q"])


def _muxed(cell: Cell, pin: str, default: str) -> int:
    mode = cell.text(f"{pin}MUX", default)
    return cell.circuit.inverse(cell[pin]) if mode == "INV" else {"0": LOW, "1": HIGH, pin: cell[pin]}[mode]


def small_ram(cell: Cell) -> None:
    cell.clocked("WCK")
    cell.expect(WCKMUX="WCK")
    circuit = cell.circuit
    store = circuit.store(cell.number("INITVAL"), 64)
    circuit.read([store, *binary(cell.bus("RAD", 4), 4)], in_row(cell.bus("DO", 4)))
    circuit.write(
        [store, *binary(cell.bus("WAD", 4), 4)], in_row(cell.bus("DI", 4)), _muxed(cell, "WRE", "WRE")
    )


def multiplier(cell: Cell) -> None:
    cell.expect(**{f"REG_{name}_CLK": "NONE" for name in ("INPUTA", "INPUTB", "PIPELINE")})
    cell.expect_low("SOURCEA", "SOURCEB")
    cell.ensure({cell["SIGNEDA"], cell["SIGNEDB"]} <= {LOW, HIGH}, "a sign that changes")
    left, right = (binary(cell.bus(side, 18), signed=cell[f"SIGNED{side}"] == HIGH) for side in "AB")
    product = outputs = cell.bus("P", 36)
    if cell.text("REG_OUTPUT_CLK", "NONE") != "NONE":
        cell.expect(REG_OUTPUT_CLK="CLK0", REG_OUTPUT_CE="CE0")
        cell.expect_low("RST0")
        cell.clocked("CLK0")
        product = cell.circuit.before_flops(outputs, cell["CE0"])
    cell.circuit.multiply(left, right, product)


def block_ram(cell: Cell) -> None:
    """At 36 bits, port A writes and port B reads, each with the pins of both."""
    rows = [cell.number(f"INITVAL_{k:02X}") for k in range(64)]
    words = [row >> 20 * k & 0x3FFFF for row in rows for k in range(16)]
    store = cell.circuit.store(int("".join(f"{word:018b}" for word in reversed(words)), 2), 18 * len(words))
    widths = {side: cell.number(f"DATA_WIDTH_{side}", 18) for side in "AB"}
    data, outputs = ({side: cell.bus(f"{pin}{side}", 18) for side in "AB"} for pin in ("DI", "DO"))
    if widths["A"] == 36:
        data, outputs["A"] = {"A": data["A"] + data["B"], "B": []}, outputs["A"] * (widths["B"] == 36)
    if 36 in widths.values():
        outputs = {"A": [], "B": outputs["A"] + outputs["B"]}
    for side in filter(lambda side: cell.ticks(f"CLK{side}"), "AB"):
        modes = {"REGMODE_": "NOREG", "CSDECODE_": "0b000"}
        cell.expect(**{name + side: mode for name, mode in modes.items()}, **{f"CLK{side}MUX": f"CLK{side}"})
        cell.expect_low(*(f"CS{side}{k}" for k in range(3)))
        cell.ensure(cell[f"RST{side}"] == LOW or cell.text("RESETMODE", "SYNC") == "SYNC", "an async reset")
        width, address, write = widths[side], cell.bus(f"AD{side}", 14), cell[f"WE{side}"]
        # The low address bits of a wide port enable its bytes.
        writes = [cell.circuit.both(write, net) for net in address[: width // 9]] if width > 9 else [write]
        mode = _WRITE_MODES[cell.text(f"WRITEMODE_{side}", "NORMAL")]
        enable, reset = cell.pins(f"CE{side}", f"RST{side}")
        port = Port(address, enable, reset, writes, data[side][:width], outputs[side][:width], mode)
        add_port(cell.circuit, store, port)


MODELS: dict[str, Callable[[Cell], object]] = {
    "LUT4": lut4,
    "CCU2C": carry,
    "TRELLIS_FF": flop,
    "TRELLIS_DPR16X4": small_ram,
    "MULT18X18D": multiplier,
    "DP16KD": block_ram,
}
