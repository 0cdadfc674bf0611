import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from graphdb.errors import InputError
from ingest import limits
from ingest.files import delimited, json_records
from ingest.files.rows import LINE
from ingest.load import load_files

USERS = b"id,handle\n1,ann\n2,bob\n"


def zipped(content, name="data/users.csv"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.writestr("__MACOSX/._users.csv", b"\0")
    return buffer.getvalue()


def tarred(content, name="../users.csv"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def with_a_long_window(content):
    frame = bytearray(zstd.compress(content, options={zstd.CompressionParameter.content_size_flag: 0}))
    frame[5] = (31 - 10) << 3  # The header's window descriptor, here for 2 ** 31 bytes.
    return bytes(frame)


PACKINGS = {
    "gz": gzip.compress,
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "zst in two frames": lambda content: zstd.compress(content[:9]) + zstd.compress(content[9:]),
    "zst after a frame to skip": lambda content: b"\x50\x2a\x4d\x18" + bytes(4) + zstd.compress(content),
    "zst with Reddit's window": with_a_long_window,
    "zip": zipped,
    "tar.xz": lambda content: lzma.compress(tarred(content)),
    "gz in zip": lambda content: zipped(gzip.compress(content)),
}


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_packing_is_known_by_content(load, rows, pack):
    load("download", pack(USERS))
    assert rows("users", "handle") == ["ann", "bob"]


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress])
def test_cut_off_compression_keeps_what_came_before(load, store, pack):
    lines = "".join(json.dumps({"id": f"u{number}", "handle": str(number**3)}) + "\n" for number in range(9000))
    report = load("users.jsonl", pack(lines.encode())[:-200])
    assert 2000 < store.counts()["users"] < 9000
    assert any("is cut off" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(USERS + b"\n" * (4 << 20)), "unpacks to more than"),
        (zipped(USERS + b"\n" * (4 << 20)), "unpacks to more than"),
        (zipped(zipped(zipped(zipped(zipped(USERS))))), "layers deep"),
        (b"id\n" + b"x" * (2 << 20), "line longer than"),
        (b'[{"id": ' + b"[" * 5000, "nested too deeply"),
        (b"\x1f\x8b\x08" + b"\xff" * 40 + b"\0" * 40, "Cannot unpack|is empty"),
        (zipped(USERS)[:60], "Cannot unpack"),
        (b"PAR1 and no more", "not a readable Parquet"),
    ],
    ids=range(8),
)
def test_input_past_a_limit_or_damaged_is_refused(load, monkeypatch, content, message):
    monkeypatch.setattr(limits, "EXPANSION_GRACE", 1 << 16)
    monkeypatch.setattr(limits, "LINE", 1 << 20)
    with pytest.raises(InputError, match=message):
        load("users", content)


def test_a_sheet_with_a_far_cell_is_refused(store, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "id", "far"
    book.save(tmp_path / "users.xlsx")
    with pytest.raises(InputError, match="spans more than"):
        load_files(store, [tmp_path / "users.xlsx"])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsource;target;weight\r\na;b;0,5\r\nb;c;1.250,25\r\n",
        'Ties, as of May\n\n Source ,TARGET,Weight\n\na, b,0.5\n,,\nb,c,"1,250.25"\n',
        "sep=|\nsource|target|weight|\ra|b|.5|\rb|c|1 250.25|",
        "Ties\t\t\nweight\ttarget\tsource\n5e-1\tb\ta\n1250.25\tc\tb\n",
    ],
)
def test_tables_as_people_save_them(load, rows, text):
    assert not load("citations.csv", text).rejections
    assert rows("citations", "source target weight") == [("a", "b", 0.5), ("b", "c", 1250.25)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("users.csv", b"id,handle,followers\n1,ann,5\n2,b"),
        ("users.csv", b'id,handle\n1,ann\n2,"bo'),
        ("users.csv", "id,handle\n1,ann\n2,é".encode()[:-1]),
        ("users.csv", b"id,followers\n1,5\nTotal,5\n"),
        ("users.jsonl", b'{"id": 1}\n\n{"id": 2, "han'),
        ("users.json", b'[\n{"id": 1},\n{"id": 2, "han'),
    ],
)
def test_a_bad_last_line_loses_that_line_alone(load, rows, name, content):
    assert [row["line"] for row in load(name, content).rejected_rows()] == [3]
    assert rows("users", "id") == ["1"]


def test_a_stray_quotation_mark_does_not_swallow_the_next_rows(load, rows):
    report = load("users.tsv", 'id\thandle\n1\t"open\n2\t"Fake" news\n3\t"c"\n')
    assert [row["line"] for row in report.rejected_rows()] == [2]
    assert rows("users", "handle") == ['"Fake" news', "c"]


def test_another_encoding_is_named_and_not_guessed(load, rows):
    content = "id,handle\n1,ann\n2,Zoë\n"
    assert "--encoding" in load("users.csv", content.encode("cp1252")).rejected_rows()[0]["reason"]
    with pytest.raises(InputError, match="--encoding"):
        load("users.csv", content.encode("utf-16"))
    load("users.csv", content.encode("utf-16"), encoding="utf-16")
    assert rows("users", "handle") == ["Zoë", "ann"]


def test_rejected_rows_can_be_mended_and_loaded_again(load, store, rows, tmp_path):
    report = load("users.csv", "id;handle;followers\n1;ann;5\n2;=SUM(A1);many\n3;cy\n", rejects=tmp_path / "out")
    copy = Path(report.rows()[0]["rejected_to"])
    assert ",'=SUM(A1)," in copy.read_text()
    copy.write_text(copy.read_text().replace(",many", ",7").replace(",cy", ",cy,8"))
    assert not load_files(store, [tmp_path / "out"]).warnings
    assert rows("users", "handle followers") == [("=SUM(A1)", 7), ("ann", 5), ("cy", 8)]
    load_files(store, [tmp_path / "in" / "users.csv"])
    assert ",7" in copy.read_text()


def test_map_reads_any_table(load, rows):
    record = {"key": 5, "id": "other", "author": {"name": "ann"}, "Said What": "Hello #World"}
    load(
        "dump.jsonl", json.dumps(record), map={"key": "id", "author.name": "user", "said what": "text"}, format="posts"
    )
    assert rows("posts", "id user hashtags") == [("5", "ann", ["World"])]
    with pytest.raises(InputError, match="no field 'author'"):
        load("dump.jsonl", json.dumps(record), map={"key": "author"})


CELLS = st.text('ab é,;"\n\t', max_size=6).map(str.strip)


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=9), st.sampled_from(",;\t"), st.integers(1, 60))
def test_what_the_csv_module_writes_comes_back_with_its_lines_at_any_block_size(table, separator, block):
    text, expected = io.StringIO(), []
    for row in table:
        expected.append([*(cell or None for cell in row), text.getvalue().count("\n") + 1])
        csv.writer(text, delimiter=separator, lineterminator="\n").writerow(row)
    text.seek(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", block)
        tables = list(delimited.read_tables(text, delimited.Layout(separator, list("xyz")), pytest.fail))
    assert [list(row.values()) for found in tables for row in found.to_pylist()] == expected


@given(st.text('a,"\n ', max_size=40), st.integers(1, 30))
def test_any_text_is_split_alike_at_any_block_size(text, block):
    def read(size):
        rejected = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "BLOCK", size)
            layout = delimited.Layout(",", ["x", "y"])
            found = list(delimited.read_tables(io.StringIO(text), layout, lambda line, _why: rejected.append(line)))
        cells = {row.pop(LINE): [(c or "").strip() for c in row.values()] for t in found for row in t.to_pylist()}
        return {line: row for line, row in cells.items() if any(row)}, rejected

    assert read(block) == read(1000)


VALUES = st.recursive(st.none() | st.integers(-9, 2**63 - 1) | st.text(max_size=5), st.lists, max_leaves=4)


@given(
    st.lists(st.fixed_dictionaries({"id": VALUES}), min_size=1, max_size=5), st.sampled_from([None, 1]), st.booleans()
)
def test_json_comes_back_as_lines_documents_or_an_array(records, indent, as_array):
    text = "\n".join(json.dumps(value, indent=indent) for value in ([records] if as_array else records))
    read = json_records.read_lines if json_records.is_lines(io.StringIO(text)) else json_records.read_values
    assert json_records.is_json(text)
    assert [record for _, record in read(io.StringIO(text), pytest.fail)] == records
