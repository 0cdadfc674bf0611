"""Times in the spellings of platforms, spreadsheets and people, as UTC."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.sql import sql
from ingest.cells.column import Dialect, any_of, each_distinct, matches, only

TIME = pa.timestamp("us", "UTC")

_NUMERIC_DATE = r"^(?P<first>\d\d?)(?P<mark>[/.-]) ?(?P<second>\d\d?)[/.-] ?(?P<year>\d{4}|\d\d)(?P<rest>$|[ ,T].*)"
_ISO = r"^\d{4}-\d\d?-\d\d?([T ]\d\d?:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)?|[T ]\d\d?:\d\d)?$"
_ZONED = r"(?i)\d:\d\d.*([+-]\d\d?(:?\d\d)?\b|Z$|\b(UTC|GMT|[A-Z]{1,3}[SD]T|[CEW]ET)\b)"
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
# A spreadsheet counts days from 1900. These are the days taken for dates (1982 to 2064), and that of 1970-01-01.
_SHEET_DAYS = (30_000, 60_000)
_SHEET_EPOCH = 25_569
_MOST_SECONDS = 1e11
# A Unix time below one of these sizes counts units of so many microseconds. Any larger one counts nanoseconds.
_UNIX_UNITS = {_MOST_SECONDS: 1e6, 1e14: 1e3, 1e17: 1}
_LONGEST_SPELLING = 80
_EARLIEST, _LATEST = (int(datetime(year, 1, 2, tzinfo=UTC).timestamp()) * 10**6 for year in (1, 9999))


def times(cells: pa.Array, dialect: Dialect) -> pa.Array:
    if pa.types.is_string(cells.type):
        values = _from_text(cells, dialect)
    elif pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        values = cells.cast(TIME, safe=False)
        values = values if getattr(cells.type, "tz", None) else _localised(values, values.is_valid(), dialect)
    else:
        values = _from_numbers(cells.cast(pa.float64(), safe=False), dialect)
    micros = values.cast(pa.int64())
    return only(values, pc.and_(pc.greater(micros, _EARLIEST), pc.less(micros, _LATEST)))


def unix_times(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """For formats whose times are Unix seconds however small. A column with anything else is left to `times`."""
    with suppress(pa.ArrowException):
        seconds = cells.cast(pa.float64())
        if (pc.max(pc.abs(seconds)).as_py() or 0) < _MOST_SECONDS:
            return pc.round(pc.multiply(seconds, 1e6)).cast(pa.int64()).cast(TIME)
    return cells


def _from_numbers(cells: pa.Array, dialect: Dialect) -> pa.Array:
    """Unix time in any unit, or a column of spreadsheet days, of years, or of dates such as 20240131."""
    low, high = (value.as_py() or 0 for value in pc.min_max(cells).values())
    for first, last, pattern in ((1900, 2100, "%Y"), (19000101, 21001231, "%Y%m%d")):
        if first <= low and high <= last:
            days = pc.strptime(cells.cast(pa.string()), pattern, "us", error_is_null=True).cast(TIME)
            return _localised(days, days.is_valid(), dialect)
    numbers = cells.to_numpy(zero_copy_only=False)
    size = np.abs(numbers)
    from_sheet = _SHEET_DAYS[0] <= low and high <= _SHEET_DAYS[1]
    if from_sheet:
        micros = np.round((numbers - _SHEET_EPOCH) * 86_400) * 1e6
    else:
        micros = numbers * np.select([size < limit for limit in _UNIX_UNITS], list(_UNIX_UNITS.values()), 1e-3)
    usable = np.abs(micros) < _LATEST
    values = pa.array(np.where(usable, micros, 0).round().astype(np.int64), TIME, mask=~usable)
    return _localised(values, values.is_valid(), dialect) if from_sheet else values


def _from_text(cells: pa.Array, dialect: Dialect) -> pa.Array:
    """The quickest parser first. Each later one gets the cells that are left."""
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.timestamp("ns", "UTC")).cast(TIME, safe=False)
    if (values := _x_times(cells)).null_count == cells.null_count:
        return values
    is_number = matches(cells, r"^-?\d+([.,]\d+)?$")
    numbers = pc.replace_substring(only(cells, is_number), ",", ".").cast(pa.float64())
    spelled = _year_first(only(cells, pc.invert(is_number)), dialect)
    quick = pa.table({"iso": only(spelled, matches(spelled, _ISO))})
    iso = sql("SELECT try_cast(iso AS TIMESTAMPTZ) FROM quick", quick=quick)[0].combine_chunks()
    values = pc.coalesce(values, iso.cast(TIME))
    values = pc.coalesce(values, each_distinct(only(spelled, values.is_null()), _in_words, TIME))
    values = _localised(values, pc.and_not(values.is_valid(), matches(spelled, _ZONED)), dialect)
    return pc.coalesce(values, _from_numbers(numbers, dialect))


def _x_times(cells: pa.Array) -> pa.Array:
    """Those spelled as X does: `Tue Jul 18 23:25:04 +0000 2017`."""
    query = "SELECT try_strptime(time, '%a %b %d %H:%M:%S %z %Y') FROM cells"
    return sql(query, cells=pa.table({"time": cells}))[0].combine_chunks().cast(TIME)


def _year_first(cells: pa.Array, dialect: Dialect) -> pa.Array:
    """Rewrite 31/01/2024 and its kin as 2024-01-31."""
    cells = pc.replace_substring_regex(cells, r"^(\d{4})[/.年] ?(\d\d?)[/.月] ?(\d\d?)日?", r"\1-\2-\3")
    parts = pc.extract_regex(cells, _NUMERIC_DATE)
    if parts.null_count == len(parts):
        return cells
    first, mark, second, year, rest = parts.flatten()
    left, right = first.cast(pa.int8()), second.cast(pa.int8())
    # Nobody writes the month first with dots.
    dmy = pc.and_(pc.or_(pc.greater(left, 12), pc.equal(mark, ".")), pc.less_equal(right, 12))
    mdy = pc.and_(pc.greater(right, 12), pc.less_equal(left, 12))
    unclear = pc.and_not(pc.and_(pc.not_equal(left, right), pc.less_equal(pc.max_element_wise(left, right), 12)), dmy)
    order = dialect.choose("date_order", {"dmy": dmy, "mdy": mdy}, unclear, cells)
    day_first = pa.scalar(order == "dmy") if order else dmy
    century = pc.if_else(pc.equal(pc.binary_length(year), 4), "", pc.if_else(pc.less(year, "69"), "20", "19"))
    month, day = pc.if_else(day_first, second, first), pc.if_else(day_first, first, second)
    return pc.coalesce(pc.binary_join_element_wise(century, year, "-", month, "-", day, rest, ""), cells)


def _in_words(text: str) -> datetime | None:
    """Any other spelling that names a year, a month and a day. One without a zone comes back as if UTC."""
    from dateutil import parser

    year_first = re.match(r"\d{4}-(\d\d?)-", text)
    month_is_clear = int(year_first[1]) <= 12 if year_first else re.search(r"(?i)[a-z]{3}|^\d{8}T", text)
    if len(text) > _LONGEST_SPELLING or not month_is_clear:
        return None
    # The parser reads GMT+2 as POSIX does, two hours behind.
    text = re.sub(r"\s*\(.*\)$", "", re.sub(r"(UTC|GMT)(?=[+-])", "", text))
    zones = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
    with suppress(ValueError, OverflowError, Warning), warnings.catch_warnings(action="error"):
        # The parser fills what is missing from its default, so only a whole date is the same under two.
        one, other = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=zones) for n in (1, 3))
        numeric = re.match(r"\D*\d\d?([/.-])\d\d?\1", text)
        if one == other and not numeric:
            return one.astimezone(UTC) if one.tzinfo else one.replace(tzinfo=UTC)
    return None


def _localised(values: pa.Array, is_local: pa.Array, dialect: Dialect) -> pa.Array:
    """Move the times that named no zone, and were read as UTC, to the zone that the user gave."""
    if not (zone := dialect.options.timezone):
        clock = pc.not_equal(pc.floor_temporal(values, unit="day"), values)
        dialect.assumed_utc |= any_of(pc.and_(is_local, clock))
        return values
    local = pc.assume_timezone(values.cast(pa.timestamp("us")), zone, ambiguous="earliest", nonexistent="latest")
    return pc.if_else(is_local, local.cast(TIME), values)
