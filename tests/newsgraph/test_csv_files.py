import csv
from datetime import UTC, datetime

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from newsgraph.csv_files import write_csv


def read_back(rows, path, separator=","):
    write_csv(rows, path, separator)
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=separator))


@given(st.lists(st.text("=+-@ \t\r\n,\"'#\\aé", max_size=5), min_size=1, max_size=8), st.sampled_from(",\t"))
def test_text_comes_back_whole_and_in_order_and_is_never_a_formula(tmp_path_factory, texts, separator):
    rows = pa.table([texts, texts], [texts[0], texts[0]])
    lines = read_back(rows, tmp_path_factory.getbasetemp() / "texts.csv", separator)
    for text, line in zip([texts[0], *texts], lines, strict=True):
        risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@"))
        assert line == ["'" * risky + text] * 2


def test_other_values_keep_their_meaning(tmp_path):
    values = {"n": -(2**60) - 1, "p": -0.5, "at": datetime(2026, 1, 2, tzinfo=UTC), "tags": ["=a"], "none": None}
    rows = pa.Table.from_pylist([values | {"node": {"id": "x"}}, {}])
    assert read_back(rows, tmp_path / "it's.csv")[1:] == [
        [str(values["n"]), "-0.5", "2026-01-02 00:00:00+00:00", '["=a"]', "", '{"id":"x"}'],
        [""] * 6,
    ]
