"""Codes to and from the fields of a beat."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Const, Value

from hwres.hdl.operations import bits
from hwres.schedule.layout import Layout


def unpacked(beat: Value, layout: Layout) -> list[Value]:
    codes = []
    for lsb, field in layout.placed():
        code = beat[lsb : lsb + field.width]
        codes.append((Cat(code[:-1], ~code[-1]) if field.offset_binary else code).as_signed())
    return codes


def packed(codes: Sequence[Value], layout: Layout) -> Value:
    """The beat of these two's-complement codes, each of which may be narrower than its field."""
    lanes = []
    for code, (_, field) in zip(codes, layout.placed(), strict=True):
        if field.offset_binary:
            lanes.append(Cat(bits(code, 0, field.width - 1), ~code[-1], Const(0, field.lane - field.width)))
        else:
            lanes.append(bits(code, 0, field.lane))
    return Cat(lanes)


def passed_through(inputs: Sequence[Value], source: Layout, target: Layout) -> list[Value]:
    """For each output the top bits of the input of the same number, and none if there is no such input."""
    channels = len(source.fields)
    return [
        inputs[sample * channels + k][-field.width :] if k < channels else Cat()
        for sample in range(target.samples)
        for k, field in enumerate(target.fields)
    ]
