"""The block RAM of the ECP5 and the 7-series: bytes of nine bits, behind ports of any width."""

from typing import Literal, NamedTuple

from hwres.synth.gates.circuit import Circuit, Nets, Weighted, binary, in_row

Mode = Literal["held", "old", "new"]


class Port(NamedTuple):
    address: Nets
    """It counts data bits. A port of 1, 2 or 4 bits never sees the ninth bit of a byte."""
    enable: int
    reset: int
    writes: Nets
    """One for each byte."""
    data: Nets
    outputs: Nets
    mode: Mode
    """What the port shows after it has written."""
    start: int = 0
    reset_value: int = 0


def add_port(circuit: Circuit, store: tuple[int, int], port: Port) -> None:
    writes = [circuit.both(port.enable, write) for write in port.writes[: -(-len(port.data) // 9)]]
    for k, write in enumerate(writes):
        data = in_row(port.data[9 * k : 9 * k + 9], 9 * k)
        circuit.write([store, *_address(port.address, len(port.data))], data, write)
    if not port.outputs:
        return
    words, enable = circuit.new(len(port.outputs)), port.enable
    circuit.read([store, *_address(port.address, len(words))], in_row(words))
    if port.mode == "held":
        for write in writes:
            enable = circuit.both(enable, circuit.inverse(write))
    for k, (word, output) in enumerate(zip(words, port.outputs, strict=True)):
        if port.mode == "new" and k < len(port.data):
            word = circuit.choose([writes[k // 9]], [word, port.data[k]])
        circuit.flop(word, enable, port.reset, port.reset_value >> k & 1, port.start >> k & 1, output)


def _address(nets: Nets, width: int) -> Weighted:
    ignored = (width if width < 9 else width // 9 * 8).bit_length() - 1
    return (binary(nets[:3]) + binary(nets[3:], 9))[ignored:]
