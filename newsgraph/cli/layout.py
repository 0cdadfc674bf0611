"""Fitting a table to the screen without breaking an id, which its reader will want to copy."""

from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

_GAP = 3
_LONGEST_WORD = 24


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    numeric: bool

    def least_width(self) -> int:
        if self.name == "id":
            return self.full_width()
        words = " ".join([self.name.replace("_", " "), *self.cells]).split()
        return min(max(map(cell_len, words), default=1), _LONGEST_WORD)

    def full_width(self) -> int:
        return max(map(cell_len, [self.name, *self.cells]))


def print_columns(console: Console, columns: list[Column]) -> None:
    """As a grid where the words fit, and otherwise as a paragraph for each row."""
    spare = console.width - _GAP * (len(columns) - 1) - sum(column.least_width() for column in columns)
    if spare >= 0:
        console.print(_grid(columns, spare))
        return
    for row in range(len(columns[0].cells)):
        cells = {column.name: column.cells[row] for column in columns if column.cells[row]}
        if row:
            console.print()
        if "id" in cells:
            console.print(cells.pop("id"), style="bold", soft_wrap=True)
        for line in _lines([Text.assemble((f"{name}: ", "dim"), cell) for name, cell in cells.items()], console.width):
            console.print(line)


def _lines(fields: list[Text], width: int) -> list[Text]:
    lines: list[Text] = []
    for field in fields:
        if lines and lines[-1].cell_len + _GAP + field.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], " " * _GAP, field)
        else:
            lines.append(field)
    return lines


def _extra_widths(columns: list[Column], spare: int) -> dict[str, int]:
    """Equal shares of the spare width. What a narrow column does not need goes to the wider ones."""
    wanted = {column.name: column.full_width() - column.least_width() for column in columns}
    extra = {}
    for served, name in enumerate(sorted(wanted, key=wanted.__getitem__)):
        extra[name] = min(wanted[name], spare // (len(wanted) - served))
        spare -= extra[name]
    return extra


def _grid(columns: list[Column], spare: int) -> Table:
    extra = _extra_widths(columns, spare)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        width = column.least_width() + extra[column.name]
        heading = column.name if cell_len(column.name) <= width else column.name.replace("_", " ")
        grid.add_column(Text(heading), justify="right" if column.numeric else "left", overflow="fold", width=width)
    for cells in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*map(Text, cells))
    return grid
