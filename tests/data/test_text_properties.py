"""Whatever the layout, text is read exactly or refused: no row is ever dropped or changed in silence."""

from dataclasses import dataclass
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hwres.data import Options, describe, load, read, text
from hwres.errors import InputError

PREAMBLES = [
    [],
    [["Bench run 7"], []],
    [["# a remark"]],
    [["Model", "X1"], ["Length", "5"], ["Gain", "10", "10"], []],
    [["Date", "2024-05-02"], ["Range", "0.5", "V"]],
]


@dataclass
class Sheet:
    values: list[list[float]]
    above: list[list[str]]
    rows: list[list[str]]
    names: list[str | None]
    timed: bool
    separator: str
    decimal: str
    ending: str
    chunk: int

    def saved(self, folder):
        lines = (self.separator.join(row) + self.ending for row in self.above + self.rows)
        path = folder.mktemp("sheet") / "data.csv"
        path.write_text("".join(lines).replace(".", self.decimal), "utf-8", newline="")
        return path


@st.composite
def sheets(draw):
    width, length = draw(st.integers(2, 4)), draw(st.sampled_from([12, 95, 130]))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    numbers = random.normal(size=(length, width)) * 10.0 ** draw(st.integers(-12, 12))
    if draw(st.booleans()):
        numbers[draw(st.integers(0, length - 1)), -1] = draw(st.floats(-1e30, 1e30))
    form = draw(st.sampled_from(["{!r}", "{:.4f}", "{:+.3E}", "{:.6g}"]))
    rows = [[form.format(value) for value in row] for row in numbers.tolist()]
    values = [[float(cell) for cell in row] for row in rows]
    separator = draw(st.sampled_from([",", ";", "\t", "  ", ", ", "|"]))
    decimal = draw(st.sampled_from(".,")) if separator in ";\t" else "."
    trailing = separator * draw(st.booleans())
    names = draw(st.sampled_from([None, ["CH1", "CH2", "CH3", "CH4"], ["in", "out", "µ", "V(a)"]]))
    axis = draw(st.sampled_from([None, "{t:.4f}", "{k}", "10:00:00.{k:03d}"])) if names else None
    above = list(draw(st.sampled_from(PREAMBLES))) if names else []
    if names:
        above.append(["time"] * bool(axis) + names[:width])
        above += [["s"] * bool(axis) + ["V"] * width] * draw(st.booleans())
    if axis:
        rows = [[axis.format(k=k, t=k / 200 - 0.1), *row] for k, row in enumerate(rows)]
    ending = trailing + draw(st.sampled_from(["\n", "\r\n"]))
    chunk = draw(st.sampled_from([text.CHUNK, 300]))
    names = names[:width] if names else [None] * width
    return Sheet(values, above, rows, names, bool(axis), separator, decimal, ending, chunk)


@settings(max_examples=150)
@given(sheets())
def test_a_sound_file_is_read_exactly(tmp_path_factory, sheet):
    with mock.patch.object(text, "CHUNK", sheet.chunk):
        recording = read(sheet.saved(tmp_path_factory))
    assert [channel.name for channel in recording.channels] == sheet.names
    assert recording.values.tolist() == sheet.values
    assert describe(recording)[0]["problems"] == []


@settings(max_examples=150)
@given(sheets(), st.data())
def test_one_damaged_row_is_refused_by_its_line(tmp_path_factory, sheet, data):
    row = data.draw(st.sampled_from([0, 1, len(sheet.rows) // 2, len(sheet.rows) - 1]))
    cells = sheet.rows[row]
    damage = data.draw(st.sampled_from(["nan", "-inf", "N/A", "#DIV/0!", "1e", "short", "long"]))
    if damage in ("short", "long"):
        cells[-1:] = [cells[-1], "1.5"] if damage == "long" else []
    else:
        cells[data.draw(st.integers(sheet.timed, len(cells) - 1))] = damage
    line = len(sheet.above) + row + 1
    with mock.patch.object(text, "CHUNK", sheet.chunk), pytest.raises(InputError, match=rf"line {line}\b"):
        load(sheet.saved(tmp_path_factory), Options(ahead=1))


@settings(max_examples=40)
@given(sheets().filter(lambda sheet: sheet.timed), st.integers(1, 10))
def test_a_lost_row_shows_in_the_time(tmp_path_factory, sheet, row):
    del sheet.rows[row]
    with pytest.raises(InputError, match=rf"uneven sampling at line {len(sheet.above) + row + 1}\b"):
        load(sheet.saved(tmp_path_factory), Options(ahead=1))


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*'01.,;\t\n\n "-e#:', "time", "nan", "1.5", "2,3\n", "10:00:01"]), max_size=40)
)
def test_any_text_is_read_or_refused_in_plain_words(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("any") / "data.csv"
    path.write_text("".join(pieces))
    try:
        facts, _ = describe(read(path))
    except InputError as error:
        assert "cannot be read" not in str(error)
    else:
        assert 0 < facts["samples"] <= "".join(pieces).count("\n") + 1
