"""Stored pictures as pixels."""

import logging
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO

from PIL import Image, ImageOps

log = logging.getLogger("newsgraph")

Fetch = Callable[[list[str]], dict[str, bytes]]
"""From content hashes to files, as `Graph.media`."""

_FILES_PER_READ = 32


def decoded(hashes: Sequence[str], fetch: Fetch, side: int) -> Iterator[tuple[int, Image.Image]]:
    """Each readable picture with its place in `hashes`: upright, in RGB, and perhaps shrunk towards `side` pixels."""
    for start in range(0, len(hashes), _FILES_PER_READ):
        some = list(hashes[start : start + _FILES_PER_READ])
        files = fetch(some)
        for place, key in enumerate(some, start):
            try:
                picture = _pixels(files.get(key, b""), side)
            except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
                log.warning("The stored picture %s cannot be read, so its stories count as having none.", key[:12])
            else:
                yield place, picture


def _pixels(content: bytes, side: int) -> Image.Image:
    with Image.open(BytesIO(content)) as stored:
        stored.draft("RGB", (side, side))
        picture = ImageOps.exif_transpose(stored)
    if picture.mode.startswith("I;16"):
        picture = picture.point(lambda level: level / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
