"""The manual describes the product as it is."""

import re

import pytest
import typer

from graphdb.queries import named_queries
from graphdb.schema_page import render
from newsgraph import Workspace
from newsgraph.cli.main import app
from tests.docs.pages import PAGES, ROOT, name_of

COMMANDS = typer.main.get_command(app).commands


def anchors(page):
    headings = re.findall(r"^#+ (.+)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_schema_page_is_current():
    assert PAGES[ROOT / "docs" / "schema.md"] == render() + "\n", "run: python -m graphdb.schema_page > docs/schema.md"


def test_every_command_is_listed_and_is_a_method():
    listed = set(re.findall(r"`([\w-]+)", PAGES[ROOT / "docs" / "commands.md"]))
    assert set(COMMANDS) <= listed
    assert {name for name in COMMANDS if not hasattr(Workspace, name)} == {"neo4j"}


def test_every_named_query_is_listed():
    assert set(named_queries()) <= set(re.findall(r"`([\w-]+)`", PAGES[ROOT / "docs" / "propagation.md"]))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = {ROOT / path for path in re.findall(r"\]\(([\w./-]+)", PAGES[ROOT / "README.md"])}
    assert set(PAGES) - linked == {ROOT / "README.md"}
