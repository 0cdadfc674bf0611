import pytest

from ingest.load import load_files
from ingest.options import Options


@pytest.fixture
def write(tmp_path):
    """Write text or bytes under a folder of inputs, and return the path."""

    def run(name, content):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return run


@pytest.fixture
def write_all(write, tmp_path):
    """Write `{name: content}`, and return the folder."""

    def run(files):
        for name, content in files.items():
            write(name, content)
        return tmp_path / "in"

    return run


@pytest.fixture
def load(store, write):
    """Write one file and load it into the embedded store."""
    return lambda name, content, **options: load_files(store, [write(name, content)], Options(**options))


@pytest.fixture
def rows(store):
    """Some columns of a stored table, as sorted tuples, or values where there is one column."""

    def run(table, columns, of=store):
        found = [tuple(row.values()) for row in of.read(table, columns.split()).to_pylist()]
        return sorted(found if " " in columns else [row[0] for row in found], key=str)

    return run
