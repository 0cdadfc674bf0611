from io import BytesIO

import pyarrow as pa
import pytest
from PIL import ExifTags, Image

from graphdb.files import put_media
from newsgraph import NotFoundError


def shown(workspace, content):
    [image] = put_media(workspace.store, [content])
    workspace.store.upsert("articles", pa.table({"id": ["a"], "image": [image]}))
    return Image.open(BytesIO(workspace.picture("a")))


def test_a_picture_is_shown_upright_and_on_white(workspace):
    exif, content = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGBA", (90, 30)).save(content, "PNG", exif=exif)
    picture = shown(workspace, content.getvalue())
    assert (picture.size, picture.getpixel((0, 0))) == ((30, 90), (255, 255, 255))


def test_a_damaged_picture_counts_as_none(workspace):
    with pytest.raises(NotFoundError, match="no picture"):
        shown(workspace, b"\x89PNG damaged")
