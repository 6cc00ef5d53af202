"""One rule for finding the block of numbers in rows of cells, and its headings.

The columns of the block are those that hold numbers in the commonest kind of row. The block
starts at the first such row, or earlier where damaged rows, or rows with settings beside
them, lead up to it. Its headings are the nearest row above that can tell its columns apart.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from hwres.data import cells
from hwres.data.timing import names_time

Row = list[str]
_KEY = re.compile(r"name|channel|source", re.I)
_LABEL = re.compile(r"[#%*;/\[<\s]*[^\W\d]|[#%*=-]{2}|[#%] ")


@dataclass(frozen=True)
class Layout:
    """Where the block lies. Rows and columns count from 0."""

    decimal: str
    numeric: tuple[int, ...]
    text: tuple[int, ...]
    start: int = 0
    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    complex: tuple[int, ...] = ()

    @property
    def width(self) -> int:
        named = [column for column, name in enumerate(self.names) if name]
        return max(*self.numeric, *self.text, *named, 0) + 1

    def holds(self, row: Row) -> bool:
        """Whether a row belongs to the block, even if it is damaged."""
        block = [cell(row, column) for column in self.numeric]
        numbers = [cells.number(text, self.decimal) is not None for text in block]
        if all(numbers):
            # A lone word before the numbers is their key; settings beside the block need two cells.
            return not (self.numeric[0] == 1 and row[0] and 0 not in self.text and not cell(self.names, 0))
        if not any(numbers) and not any(map(cells.is_missing, block)):
            return False
        column, lead = next((column, text) for column, text in enumerate(row) if text)
        is_label = _LABEL.match(lead) and not cells.is_missing(lead) and cells.number(lead) is None
        return column in self.text or not is_label


def cell(row: Row | tuple[str, ...], column: int) -> str:
    return row[column] if column < len(row) else ""


def find(rows: list[Row], decimal: str) -> Layout | None:
    """The layout of the block in the first rows of a file, or None if they hold no number."""
    kinds = [
        tuple(i for i, text in enumerate(row) if cells.number(text, decimal) is not None) for row in rows
    ]
    votes: Counter[tuple[int, ...]] = Counter()
    for row, kind in zip(rows, kinds, strict=True):
        if kind:  # Settings start with a word, so such rows count for less.
            votes[kind] += len(kind) * (1 if any(row[: kind[0]]) else 8)
    if not votes:
        return None
    numeric = votes.most_common(1)[0][0]
    alike = [i for i, kind in enumerate(kinds) if kind == numeric]
    usual = [rows[i] for i in alike if not any(rows[i][: numeric[0]])]
    if 8 * len(usual) < len(alike):
        usual = [rows[i] for i in alike]
    filled = Counter(column for row in usual for column, text in enumerate(row) if text)
    text = tuple(sorted(c for c, count in filled.items() if 2 * count > len(usual) and c not in numeric))
    layout = Layout(decimal, numeric, text)
    start = _start(rows, layout, alike)
    names, units = _headings([_parted(_uncommented(row), layout) for row in rows[:start] if any(row)], layout)
    first = rows[start : start + 8]
    if _leaves_out_the_index(names, first):
        names = ["", *names]
    paired = (i for i in numeric if any(type(cells.number(cell(r, i), decimal)) is complex for r in first))
    return replace(layout, start=start, names=tuple(names), units=tuple(units), complex=tuple(paired))


def _start(rows: list[Row], layout: Layout, alike: list[int]) -> int:
    members = [i for i in alike if layout.holds(rows[i])]
    start = members[0]
    if 0 in layout.text:
        # Rows that start with a word look like settings, so only a heading can part the two.
        runs = [list(run) for _, run in groupby(enumerate(members), lambda pair: pair[1] - pair[0])]
        longest = max(runs, key=len)[0][1]
        shape = _shape(rows[longest][0])
        headings = [
            i
            for i in range(longest)
            if _is_heading(rows[i], layout) and rows[i] not in rows[:i] and _shape(cell(rows[i], 0)) != shape
        ]
        heading = max(headings, default=-1)
        start = next(i for i in members if i > heading)
        # Damaged rows lead up to it. Without a heading, only those that start as the others do.
        while start - 1 > heading and cell(row := rows[start - 1], 0) and not _is_units(row, layout):
            if _shape(row[0]) != shape and not (headings and len(row) >= layout.width):
                break
            start -= 1
    else:
        earlier = [i for i in range(start) if any(rows[i])]
        while earlier and _leads_up(rows, earlier, layout):
            start = earlier.pop()
    return start + _counts_columns(rows[start], rows[start + 1 :])


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _leads_up(rows: list[Row], earlier: list[int], layout: Layout) -> bool:
    """Whether the last of the earlier rows is data too."""
    row = rows[earlier[-1]]
    others = [cell(row, column) for column in layout.numeric[1:]]
    if others and all(cells.number(text, layout.decimal) is not None for text in others):
        # A word in place of the first number, right below a file's one heading, is damage and no key.
        headed = len(earlier) == 2 and _is_heading(rows[earlier[0]], layout)
        fractions = not all(text.lstrip("-").isdigit() for text in others)
        if headed and not cells.is_timing_key(row[0]) and (fractions or re.search(r"\d[.,]\d", row[0])):
            return True
    return layout.holds(row) and not _is_units(row, layout) and not (row[0] == "" and row[1:2] == ["0"])


def _counts_columns(row: Row, below: list[Row]) -> bool:
    """Whether a row is 0, 1, 2, ... above fractions: the headings of a data frame without names."""
    counts = len(row) > 2 and row == [str(column) for column in range(len(row))]
    return counts and bool(below) and not any(text.lstrip("-").isdigit() for text in below[0])


def _leaves_out_the_index(names: Row, block: list[Row]) -> bool:
    """Whether the headings are one short because the rows are numbered, as data frames print themselves."""
    if not names or not names[-1] or names_time(names[0]) or len(block) < 3:
        return False
    return all(
        len(row) == len(names) + 1 and row[-1] and row[0].isdecimal() and int(row[0]) == int(block[0][0]) + k
        for k, row in enumerate(block)
    )


def _uncommented(row: Row) -> Row:
    first = row[0].lstrip("#% ")
    return [first, *row[1:]] if first or not row[0] else row[1:] or [""]


def _parted(row: Row, layout: Layout) -> Row:
    """A row as headings that were typed with another separator than the numbers have."""
    if len(row) > 1 or layout.width == 1:
        return [text.rstrip(",;") for text in row]
    marked, spaced = re.split(r"\s*[,;\t]\s*", row[0]), row[0].split()
    if len(marked) == layout.width and not any(" " in cells.split_unit(text)[0] for text in marked):
        return marked
    return spaced if len(spaced) == layout.width and names_time(spaced[0]) else row


def _is_heading(row: Row, layout: Layout) -> bool:
    """Whether a row has a word over each column of numbers. A first one may go without."""
    block = [cell(row, column) for column in layout.numeric]
    if len(block) > 1 and not block[0]:
        block.pop(0)
    words = all(re.search(r"[^\W\d]", text) and cells.number(text, layout.decimal) is None for text in block)
    return words and not all(map(cells.is_missing, block))


def _is_units(row: Row, layout: Layout) -> bool:
    block = [text for column in layout.numeric if (text := cell(row, column))]
    return 2 * sum(map(cells.is_unit, block)) > len(block) and not all(map(cells.is_missing, block))


def _is_distinct(row: Row, layout: Layout) -> bool:
    """Whether a row tells the channels apart. Each may have its own time, and a key above that."""
    block = [cell(row, column) for column in layout.numeric]
    keyed = block[::2] == [row[0]] * (len(block) // 2) and _KEY.search(row[0])
    names = block[1::2] if keyed else [name for name in block if not names_time(name)]
    return len(set(names)) == len(names)


def _numbers_channels(row: Row, layout: Layout) -> bool:
    """Whether a row is like 'time,1,2'."""
    block = [cell(row, column) for column in layout.numeric if column]
    return names_time(row[0]) and bool(block) and all(text[:1].isdigit() and text.isalnum() for text in block)


def _headings(above: list[Row], layout: Layout) -> tuple[Row, Row]:
    """The row of names and the row of units; either may be empty."""
    if not above:
        return [], []
    nearest = above[-1]
    for names, units in ((above[-2:][0], nearest), (nearest, [])):
        if units and not (names is not units and _is_units(units, layout)):
            continue
        if _numbers_channels(names, layout) or (_is_heading(names, layout) and _is_distinct(names, layout)):
            return names, units
    fallback = nearest if _is_heading(nearest, layout) else []
    for row in reversed(above):
        if not (_is_heading(row, layout) and _is_distinct(row, layout)):
            continue
        units = fallback if _is_units(fallback, layout) else []
        if _KEY.search(row[0]):
            return [cell(fallback, 0) if text == row[0] else text for text in row], units
        # Further up only a row that starts as headings do can be told from a setting.
        wordy = all(text[:1].isalpha() for text in row[1:] if text) and not row[0].endswith((":", "="))
        if wordy and names_time(row[0]) and (row is above[0] or sum(map(bool, row)) > 2):
            return row, units
    # A title is not a row of names, but a row that names only some columns is.
    named = [text for column in layout.numeric if (text := cell(nearest, column))]
    partial = len(named) > 1 and all(cells.number(text, layout.decimal) is None for text in named)
    return nearest if fallback or partial else [], []


def settings(rows: list[Row]) -> Iterator[tuple[str, str]]:
    """Every pair that could be a key and its value: in one cell, side by side, or one above the other."""
    for row, below in pairwise([*rows, []]):
        for column, text in enumerate(row):
            key, *value = re.split(r"[:=]", text, maxsplit=1)
            if cells.is_timing_key(key):
                unit = cell(row, column + 2) if cells.seconds(cell(row, column + 2)) else ""
                yield from ((key, found) for found in (*value, cell(row, column + 1) + unit))
                if column and not any(cell(row, column + 1)):
                    yield key, cell(below, column)
