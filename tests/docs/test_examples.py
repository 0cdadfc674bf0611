"""Every example in the manual runs, or is in `parsing.NOT_RUN` with its reason."""

import re
import shlex
import shutil

import pytest

from newsgraph import Workspace
from tests.docs.example_files import write_files, write_week
from tests.docs.pages import PAGES, Example, examples, name_of, prose
from tests.docs.parsing import parse
from tests.docs.reader import Reader

# The reader of any other page starts with an analysed workspace in ./newsgraph-data.
STARTS_WITHOUT_A_WORKSPACE = {"README.md", "commands.md", "input-tables.md", "formats.md", "wefend.md"}


class Server:
    """The tests' own Neo4j, which starts only if a page turns to a server, and again if the page has stopped it."""

    def __init__(self, request):
        self._request, self.in_use = request, False

    def _local(self):
        self._request.getfixturevalue("neo4j_db")
        self.in_use = True
        return self._request.getfixturevalue("neo4j_server")

    def login(self):
        return self._local().start()

    def home(self):
        return self._local().home

    def empty(self):
        self._request.getfixturevalue("empty_neo4j")()


@pytest.fixture(scope="session")
def week(tmp_path_factory):
    return write_week(tmp_path_factory.mktemp("week"))


@pytest.fixture(scope="session")
def files(week, tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("files"), week)


@pytest.fixture(scope="session")
def analysed(week, tmp_path_factory):
    """A workspace's folder, and the id of its top story."""
    with Workspace(folder := tmp_path_factory.mktemp("analysed") / "db") as workspace:
        return folder, workspace.analyze(week).articles["id"][0]


@pytest.mark.usefixtures("small_demo")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_the_examples_run(page, files, analysed, cli, request, tmp_path):
    folder, (workspace, story) = shutil.copytree(files, tmp_path / "reader"), analysed
    if name_of(page) not in STARTS_WITHOUT_A_WORKSPACE:
        shutil.copytree(workspace, folder / "newsgraph-data")
    reader = Reader(folder, story, cli, Server(request))
    for example in examples(page):
        try:
            reader.follow(example)
        except Exception as error:
            error.add_note(f"In the example at {name_of(page)}:{example.line}")
            raise


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "newsgraph stats --no-such-option"),
        ("sh", 'echo "$(newsgraph ingest missing.csv)"'),
        ("sh", "cat missing.csv\nnewsgraph --version"),
        ("sh", "make nothing"),
        ("sh", "newsgraph train --device cuda --no-such-option"),
        ("sh", "python -m benchmarks.messages week.csv --no-such-option"),
        ("python", "from newsgraph import Nothing"),
        ("bash", "newsgraph --version"),
    ],
)
def test_a_wrong_example_fails(language, text, cli, request, tmp_path):
    with pytest.raises((Exception, SystemExit), match=r"no-such-option|missing\.csv|[Nn]othing|bash|^2$"):
        Reader(tmp_path, "story", cli, Server(request)).follow(Example(1, language, text))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_commands_that_sentences_quote_parse(page):
    assert not re.search(r"\n\n {4}\S", prose(page)), "fence the indented block, so that it is run"
    for quoted in re.findall(r"`((?:newsgraph [a-z]|python -m |make |pip install )[^`]*)`", prose(page)):
        # Square brackets mark what may be left out.
        parse(shlex.split(re.sub(r" \[([^]]*)\]", r" \1", quoted)))
