"""Numbers, with decimal commas and thousands separators."""

import pyarrow as pa
import pyarrow.compute as pc

from ingest.cells.column import Dialect, matches, only

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# Digits in groups of three, or of two as in India, with the separator {0} and the decimal mark {1}.
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}({0}\d{{2,3}})*{0}\d{{3}}({1}\d+)?$"
_GROUPED_BY_COMMAS, _GROUPED_BY_POINTS = _GROUPED.format(",", r"\."), _GROUPED.format(r"\.", ",")
_ONE_GROUP = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_EXACT_IN_A_FLOAT = 2.0**53


def floats(cells: pa.Array, dialect: Dialect) -> pa.Array:
    if pa.types.is_string(cells.type):
        cells = _with_decimal_points(_without_spaces(cells), dialect)
        cells = only(cells, matches(cells, NUMBER))
    values = cells.cast(pa.float64(), safe=False)
    return only(values, pc.is_finite(values))


def integers(cells: pa.Array, dialect: Dialect) -> pa.Array:
    if pa.types.is_string(cells.type):
        # A whole number has no decimals, so here 1,234 and 1.234 are not in doubt.
        cells = _without_spaces(cells)
        cells = pc.if_else(matches(cells, _ONE_GROUP), pc.replace_substring_regex(cells, "[.,]", ""), cells)
    values = floats(cells, dialect)
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), _EXACT_IN_A_FLOAT))
    return only(values, whole).cast(pa.int64())


def _without_spaces(cells: pa.Array) -> pa.Array:
    cells = pc.replace_substring_regex(cells, "(\\d)[ '\u00a0\u202f\u2019](\\d{3})", r"\1\2")
    return pc.replace_substring(cells, "\u2212", "-")


def _with_decimal_points(cells: pa.Array, dialect: Dialect) -> pa.Array:
    if not dialect.options.decimal and "decimal" not in dialect.shown and not matches(cells, r",|\..*\.").true_count:
        return cells
    unclear = matches(cells, _ONE_GROUP)
    by_commas, by_points = matches(cells, _GROUPED_BY_COMMAS), matches(cells, _GROUPED_BY_POINTS)
    point = pc.and_not(pc.or_(by_commas, matches(cells, r"^[+-]?\d*\.\d+$")), unclear)
    comma = pc.and_not(pc.or_(by_points, matches(cells, r"^[+-]?\d*,\d+([eE][+-]?\d+)?$")), unclear)
    decimal = dialect.choose("decimal", {"point": point, "comma": comma}, unclear, cells)
    if decimal == "comma":
        comma = pc.or_(comma, unclear)
    as_comma = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    return pc.if_else(comma, as_comma, pc.if_else(by_commas, pc.replace_substring(cells, ",", ""), cells))
