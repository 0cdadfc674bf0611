"""A story's picture, fit to show."""

from functools import partial
from io import BytesIO

from analytics.views.catalog import Catalog
from gnn.images.decoding import decoded
from graphdb.errors import NotFoundError
from graphdb.files import get_media
from graphdb.store import Store

_LONGEST_SIDE = 640


def thumbnail(store: Store, catalog: Catalog, story: str) -> bytes:
    """A JPEG drawn anew, so that nothing but pixels passes from the stored file to a browser."""
    key = catalog.node("stories", story)["image"]
    found = decoded([key] if key else [], partial(get_media, store), _LONGEST_SIDE)
    _, picture = next(found, (None, None))
    if picture is None:
        raise NotFoundError(f"The story '{story}' has no picture.")
    out = BytesIO()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(out, "JPEG", quality=85)
    return out.getvalue()
