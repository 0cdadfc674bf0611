"""The explorer's pages as Python objects."""

from __future__ import annotations

from contextlib import AbstractContextManager
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Literal

from newsgraph.api.base import Area, to_frame
from newsgraph.records import plain

if TYPE_CHECKING:
    import pandas as pd

    from analytics.content import Content
    from analytics.views.live import LiveCatalog


class View:
    """A `summary` of single values and named `tables`, about the node of this `kind` and `id` or about the graph."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self.kind, self.id = content.kind, content.id
        self.summary = dict(content.summary)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: to_frame(table) for name, table in self._content.tables.items()}

    def to_dict(self) -> dict[str, Any]:
        """The same with each table as a list of rows."""
        tables = {name: table.to_pylist() for name, table in self._content.tables.items()}
        return {"kind": self.kind, "id": self.id, "summary": plain(self.summary), "tables": plain(tables)}

    def __repr__(self) -> str:
        return f"<View of {self.id or self.kind!r} with {', '.join(self._content.tables)}>"

    def _repr_html_(self) -> str:
        import pandas as pd

        tables = {"summary": pd.Series(self.summary, name=self.id or self.kind).to_frame()} | self.tables
        return "".join(f"<h4>{escape(name)}</h4>{table.to_html(max_rows=40)}" for name, table in tables.items())


class Page(View):
    """A page of the explorer. In a notebook it draws itself."""

    def _repr_html_(self) -> str:
        from newsgraph.explorer.report import render_frame

        return render_frame(self)


class ViewsArea(Area):
    """These show results as they were last written back, and compute none."""

    def overview(self, top: int = 6) -> Page:
        """What the graph holds, its activity, the `top` of each list, and the model's measured quality."""
        from analytics.views.overview import overview

        return Page(overview(self._live.get(), top))

    def story(self, id: str) -> Page:
        """A story's verdict, cascade, stance over time, most attended posts and similar stories."""
        from analytics.views.nodes import story

        return Page(story(self._live.get(), id))

    def source(self, id: str) -> Page:
        """An outlet's scorecard, stories and neighbourhood."""
        from analytics.views.nodes import source

        return Page(source(self._live.get(), id))

    def account(self, id: str) -> Page:
        """An account's reasons for review, posts and clusters."""
        from analytics.views.nodes import account

        return Page(account(self._live.get(), id))

    def cluster(self, id: str) -> Page:
        """A cluster's members, their ties, and the posts that they made in step."""
        from analytics.views.nodes import cluster

        return Page(cluster(self._live.get(), id))

    def embedding_map(self, nodes: str = "stories") -> Page:
        """The embeddings of `stories`, `sources` or `accounts` in two dimensions."""
        from analytics.views.maps import embedding_map

        return Page(embedding_map(self._live.get(), nodes))

    def browse(self, name: str, *, search: str = "", sort: str | None = None, page: int = 1, size: int = 25) -> View:
        """One page of `stories`, `sources`, `accounts`, `clusters` or the `review` queue; `-column` descends."""
        from analytics.verdicts import queued_stories
        from analytics.views.lists import list_page

        judged = queued_stories(self.store) if name == "review" else ()
        return View(list_page(self._live.get(), name, search=search, sort=sort, page=page, size=size, without=judged))

    def picture(self, story: str) -> bytes:
        """A story's picture as a small JPEG."""
        from analytics.views.pictures import thumbnail

        return thumbnail(self.store, self._live.get(), story)

    def review(self, story: str, verdict: str, *, analyst: str | None = None) -> Literal["saved", "queued"]:
        """Record that a story is `fake`, `real` or `unverified`, as a `Rating` that the next `train` uses.

        While another command is writing, the verdict is `queued` on disk, and applied before the next training.
        """
        from analytics.verdicts import submit_verdict

        self._live.get().node("stories", story)
        return submit_verdict(self.store, story, verdict, analyst)

    def following(self) -> AbstractContextManager[None]:
        """Within this block, views follow the store in the background and never wait for a writer."""
        return self._live.following()

    def view_version(self) -> int:
        """The version of the store that views show."""
        return self._live.get().state.version

    @cached_property
    def _live(self) -> LiveCatalog:
        from analytics.views.live import LiveCatalog

        return LiveCatalog(self.store)
