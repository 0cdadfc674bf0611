from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb.errors import InputError
from ingest.cells import lists, numbers, words
from ingest.cells.column import Dialect, trimmed
from ingest.cells.times import times
from ingest.options import Options
from ingest.plain import PLAIN
from ingest.validate import validate

MOMENT = datetime(2024, 1, 31, 13, 5, tzinfo=UTC)


def parse(parser, cells, **options):
    return parser(pa.array(cells), Dialect(Options(**options), "file")).to_pylist()


def test_spellings_of_one_time():
    spellings = [
        *("2024-01-31T13:05:00Z", "2024-01-31 14:05:00+01:00", "2024-01-31T08:05-0500", "2024/1/31 13:05"),
        *("1706706300", "1706706300000", "1706706300.0", "Wed Jan 31 13:05:00 +0000 2024", "20240131T130500Z"),
        *("31 Jan 2024 13:05", "January 31, 2024 1:05 PM", "Wed, 31 Jan 2024 08:05:00 EST", "31-Jan-24 13:05"),
        *("31.01.2024 13:05", "31/1/24 1:05 pm", "2024年1月31日 13:05", "Wed Jan 31 2024 15:05:00 GMT+0200 (EET)"),
    ]
    assert dict(zip(spellings, parse(times, spellings), strict=True)) == dict.fromkeys(spellings, MOMENT)
    assert parse(times, ["45322.545138889"]) == [MOMENT]
    assert parse(times, ["20240131"]) == [MOMENT.replace(hour=0, minute=0)]


def test_what_names_no_whole_date_is_not_completed_by_guessing():
    cells = [
        "Jan 2024",
        "13:05",
        "2024-13-01",
        "2024-02-30",
        "yesterday",
        "31 Jan 2024 13:05 XYZ",
        "1e400",
        "45/45/2024",
    ]
    assert parse(times, cells) == [None] * len(cells)


def test_day_and_month_are_settled_by_the_column_or_the_option():
    assert parse(times, ["01/02/2024", "13/02/2024"])[0].month == 2
    assert parse(times, ["01/02/2024", "02/13/2024"])[0].month == 1
    assert parse(times, ["01/02/2024"], date_order="mdy")[0].month == 1
    for cells in (["01/02/2024"], ["01/02/2024", "13/02/2024", "02/13/2024"]):
        with pytest.raises(InputError, match=r"'01/02/2024'.*--date-order"):
            parse(times, cells)


def test_a_zone_applies_only_to_times_without_one():
    cells = ["2024-01-31 14:05", "2024-01-31 13:05:00Z", "1706706300", "31 Jan 2024 2:05 PM", "31-Jan-2024 13:05 UTC"]
    assert parse(times, cells, timezone="Europe/Paris") == [MOMENT] * len(cells)


@given(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), st.integers(-11, 11))
def test_any_time_comes_back(moment, hours):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(hours=hours)))
    patterns = ("%Y-%m-%dT%H:%M:%S%z", "%a %b %d %H:%M:%S %z %Y", "%d %B %Y %H:%M:%S %z", "%d/%m/%Y %H:%M:%S %z")
    cells = [*map(moment.strftime, patterns), str(int(moment.timestamp()))]
    assert parse(times, cells, date_order="dmy") == [moment] * len(cells)


def test_a_separator_in_doubt_is_settled_by_the_column_or_the_option():
    assert parse(numbers.floats, ["1,234", "0,5", "1.000"]) == [1.234, 0.5, 1000]
    assert parse(numbers.floats, ["1,234", "0.5", "1.000"]) == [1234, 0.5, 1]
    assert parse(numbers.floats, ["1,234"], decimal="comma") == [1.234]
    assert parse(numbers.integers, ["1,234", "1.234.567", "12.0", "1.5", "inf"]) == [1234, 1234567, 12, None, None]
    with pytest.raises(InputError, match="--decimal"):
        parse(numbers.floats, ["1,234"])


def test_ids_that_a_spreadsheet_has_spoiled():
    spoiled = ["1.2316E+18", "1,2316E+18", "123.0", "x:1e+18", "1,800,000", "#REF!"]
    sound = ["007", "12e45678", "2008.07939", "bbc.co.uk", "127.100.100.100", "1:2:0.0"]
    assert words.ids(pa.array(spoiled + sound)).to_pylist() == [None] * len(spoiled) + sound
    assert words.ids(pa.array([12.0, 1.8e18, 0.5])).to_pylist() == ["12", None, None]


def test_lists_in_one_cell():
    one, two = "https://a.example/x,y", "http://b.example/?q=1;2"
    cells = [f"{one} {two}", f"{one},{two}", f"{one} | {two}", f'["{one}", "{two}"]', str([one, two])]
    assert lists.texts(pa.array(cells), links=True).to_pylist() == [[one, two]] * len(cells)
    vectors = ["[1, 0.5]", "1 0,5", "1;0,5", "1,0.5", "1 x", "1 nan"]
    assert lists.vectors(pa.array(vectors)).to_pylist() == [[1, 0.5]] * 4 + [None] * 2


def test_missing_authors_are_not_one_account():
    posts = pa.table({"id": ["1", "2", "3", "4"], "user": ["[deleted]", "NA", " ", "ann"]})
    assert validate("posts", posts, Dialect(Options(), "file"))[0]["user"].to_pylist() == [None, None, None, "ann"]


@given(st.lists(st.none() | st.text(" a\té\u00a0", max_size=3), min_size=1))
def test_trimming_equals_pythons(cells):
    assert trimmed(pa.array(["x", *cells])[1:]).to_pylist() == [(cell or "").strip() or None for cell in cells]


SCALARS = [
    st.text("01.,-/: e[a", max_size=12),
    st.integers(-(2**62), 2**62),
    st.floats(),
    st.booleans(),
    st.datetimes(),
]
COLUMNS = st.one_of(
    st.lists(st.none() | c, min_size=3, max_size=3) for c in [*SCALARS, st.lists(st.floats(), max_size=2)]
)


@given(st.sampled_from(list(PLAIN)), st.data())
def test_any_cells_are_either_valid_or_rejected(table, data):
    cells = {
        name: data.draw(COLUMNS) for name in data.draw(st.sets(st.sampled_from(list(PLAIN[table].columns)), max_size=4))
    }
    rows = pa.table({name: ["k"] * 3 for name in PLAIN[table].required or ["source"]} | cells)
    valid, places, faults = validate(table, rows, Dialect(Options(date_order="dmy", decimal="point"), "file"))
    assert sorted([*places, *faults]) == [0, 1, 2]
    assert len(valid) == len(places)
