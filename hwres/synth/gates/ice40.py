"""The iCE40's cells."""

from collections.abc import Callable

from hwres.synth.gates.cell import Cell
from hwres.synth.gates.circuit import HIGH, LOW, binary, in_row

_MAJORITY = 0b11101000


def flop(cell: Cell) -> None:
    """Unlike the other families', its reset waits for the enable."""
    cell.clocked("C")
    enable, sets = cell.enable("E"), cell.kind.endswith("SS")
    reset = cell["S" if sets else "R"]
    if cell.has("E") and cell.kind.endswith(("SS", "SR")):
        reset = cell.circuit.both(enable, reset)
    cell.circuit.flop(cell["D"], enable, reset, int(sets), 0, cell["Q"])


def multiplier(cell: Cell) -> None:
    """The 16 by 16 product, with or without registers before and after it."""
    circuit, enable = cell.circuit, cell.enable("CE")
    cell.expect(NEG_TRIGGER=0, MODE_8x8=0, TOP_8x8_MULT_REG=0, BOT_8x8_MULT_REG=0, PIPELINE_16x16_MULT_REG1=0)
    cell.ensure(cell.number("TOPOUTPUT_SELECT") == cell.number("BOTOUTPUT_SELECT") == 3, "its adders in use")
    cell.expect_low("IRSTTOP", "IRSTBOT")
    factors = []
    for side in "AB":
        nets = cell.bus(side, 16)
        if cell.number(f"{side}_REG"):
            cell.clocked("CLK")
            takes = circuit.both(enable, circuit.inverse(cell[f"{side}HOLD"]))
            nets = [circuit.flop(net, takes) for net in nets]
        factors.append(binary(nets, signed=bool(cell.number(f"{side}_SIGNED"))))
    product = outputs = cell.bus("O", 32)
    if cell.number("PIPELINE_16x16_MULT_REG2"):
        cell.clocked("CLK")
        product = circuit.before_flops(outputs, enable)
    circuit.multiply(factors[0], factors[1], product)


def block_ram(cell: Cell) -> None:
    """256 words of 16 bits. In mode m a port has every 2^m-th bit, and m more address bits say which."""
    circuit = cell.circuit
    store = circuit.store(sum(cell.number(f"INIT_{k:X}") << 256 * k for k in range(16)), 4096)

    def port(side: str, mode: int) -> tuple[list[tuple[int, int]], list[tuple[int, int]], int]:
        address, first = cell.bus(f"{side}ADDR", 11), (0, 0, 1, 3)[mode]
        data = in_row(cell.bus(f"{side}DATA", 16)[first :: 1 << mode], step=1 << mode)
        enable = (
            circuit.both(cell[f"{side}E"], cell.enable(f"{side}CLKE")) if cell.ticks(f"{side}CLK") else LOW
        )
        return [store, *binary(address[:8], 16), *binary(address[8 : 8 + mode])], data, enable

    address, outputs, enable = port("R", cell.number("READ_MODE"))
    nets, places = zip(*outputs, strict=True)
    circuit.read(address, list(zip(circuit.before_flops(nets, enable), places, strict=True)))
    address, data, enable = port("W", mode := cell.number("WRITE_MODE"))
    masks = [LOW] * len(data) if mode else cell.bus("MASK", 16)
    for mask in set(masks) - {HIGH}:
        bits = [bit for bit, its_mask in zip(data, masks, strict=True) if its_mask == mask]
        circuit.write(address, bits, circuit.both(enable, circuit.inverse(mask)))


MODELS: dict[str, Callable[[Cell], object]] = {
    "SB_LUT4": lambda cell: cell.circuit.lut(
        cell.number("LUT_INIT"), cell.pins("I0", "I1", "I2", "I3"), cell["O"]
    ),
    "SB_CARRY": lambda cell: cell.circuit.lut(_MAJORITY, cell.pins("I0", "I1", "CI"), cell["CO"]),
    "SB_DFFE?(SR|SS)?": flop,
    "SB_MAC16": multiplier,
    "SB_RAM40_4K": block_ram,
}
