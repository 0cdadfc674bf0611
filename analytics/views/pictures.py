"""A story's picture, fit to show."""

from io import BytesIO

from PIL import Image

from analytics.views.catalog import Catalog
from graphdb.errors import NotFoundError
from graphdb.files import get_media
from graphdb.store import Store

_LONGEST_SIDE = 640


def thumbnail(store: Store, catalog: Catalog, story: str) -> bytes:
    """A JPEG drawn anew, so that nothing but pixels passes from the stored file to a browser."""
    key = catalog.node("stories", story)["image"]
    if not key or key not in (found := get_media(store, [key])):
        raise NotFoundError(f"The story '{story}' has no picture.")
    picture, out = Image.open(BytesIO(found[key])).convert("RGB"), BytesIO()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(out, "JPEG", quality=85)
    return out.getvalue()
