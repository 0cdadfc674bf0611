import io
import wave
import zipfile

from PIL import Image

from graphdb.files import get_media
from ingest import limits


def picture(size):
    Image.effect_noise((size, size), 50).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def test_pictures_come_from_beside_the_table_and_a_bad_one_costs_only_itself(load, write, store, rows, monkeypatch):
    monkeypatch.setattr(limits, "PICTURE_PIXELS", 400)
    loose, packed = picture(8), picture(9)
    with zipfile.ZipFile(write("set/images.zip", b""), "w") as archive:
        archive.writestr("images/packed.png", packed)
    for name, content in {
        "set/p/a.png": loose,
        "set/cut.png": loose[:60],
        "set/big.png": picture(21),
        "a.png": loose,
    }.items():
        write(name, content)
    names = ["p/a.png", "packed.png", "cut.png", "big.png", "gone.png", "../a.png"]
    report = load("set/articles.csv", "id,image\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names)))

    hashes = [image for _, image in rows("articles", "id image")]
    assert get_media(store, hashes[:2]) == dict(zip(hashes[:2], [loose, packed], strict=True))
    assert hashes[2:] == [None] * 4
    faults = ["line 4: the image 'cut.png' is corrupt", "more than 400 pixels", "is missing", "not a path below"]
    assert all(fault in warning for fault, warning in zip(faults, report.warnings, strict=True))


def test_audio_is_stored(load, write, store, rows):
    with wave.open(buffer := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(64))
    write("clip.wav", buffer.getvalue())
    load("source_items.csv", "source,channel,media\ns,videos,clip.wav\n")
    assert list(get_media(store, rows("source_items", "media")).values()) == [buffer.getvalue()]
