"""The explorer's findings as one HTML file."""

from base64 import b64encode
from datetime import UTC, datetime
from html import escape
from typing import TYPE_CHECKING, Any

from graphdb.errors import NotFoundError
from newsgraph.explorer.rendering import render_standalone

if TYPE_CHECKING:
    from newsgraph.api.views import View, ViewsArea

_DETAILED = {"story": "stories", "cluster": "clusters", "source": "sources", "account": "accounts"}


def render_report(workspace: "ViewsArea", top: int) -> str:
    """The overview, then the page of each of the `top` stories, clusters, sources and accounts."""
    overview = workspace.overview(top).to_dict()
    pages = [
        getattr(workspace, kind)(row[kind]) for kind, name in _DETAILED.items() for row in overview["tables"][name]
    ]
    anchors = {(page.kind, page.id): f"{page.kind}-{place}" for place, page in enumerate(pages)}
    sections = [overview, *(page.to_dict() | _picture(workspace, page) for page in pages)]
    return render_standalone("report.html", sections=sections, anchors=anchors, written_at=datetime.now(UTC))


def render_frame(view: "View") -> str:
    """One page for a notebook, in a frame that keeps it apart from the notebook's own scripts."""
    page = render_standalone("report.html", sections=[view.to_dict()], anchors={}, written_at=None)
    return f'<iframe sandbox="allow-scripts" style="width:100%;height:860px;border:0" srcdoc="{escape(page)}"></iframe>'


def _picture(workspace: "ViewsArea", page: "View") -> dict[str, Any]:
    try:
        picture = workspace.picture(page.summary["story"]) if page.summary.get("image") else None
    except NotFoundError:
        picture = None
    return {"picture": f"data:image/jpeg;base64,{b64encode(picture).decode()}"} if picture else {}
