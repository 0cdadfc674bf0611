"""Compression and archives, known by their first bytes, and held to the limits on expansion."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from backports import zstd

from graphdb.errors import InputError
from ingest import limits

Opener = Callable[[], IO[bytes]]

_DAMAGE = (
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
    OSError,
    NotImplementedError,
)
_PIECE = 1 << 16
_ZIP_ENCRYPTED = 1


@dataclass
class Budget:
    """How many bytes may be unpacked from one file on disk, through all its layers."""

    label: str
    bytes: int

    @classmethod
    def of(cls, label: str, size: int) -> "Budget":
        return cls(label, limits.EXPANSION_GRACE + limits.EXPANSION * size)

    def check(self, size: int) -> None:
        if size > self.bytes:
            raise InputError(
                f"{self.label} unpacks to more than {limits.EXPANSION} times its size. "
                "If you trust it, unpack it yourself and load the result."
            )

    def spend(self, size: int) -> None:
        self.check(size)
        self.bytes -= size


# Reddit's dumps declare a window of 2 GiB, which decoders refuse by default.
_open_zstd = partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": _open_zstd,
    # A frame to skip, with which pzstd starts.
    b"\x50\x2a\x4d\x18": _open_zstd,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


class _Unpacking(io.RawIOBase):
    def __init__(self, packed: IO[bytes], reader: Any, budget: Budget, on_cut: Callable[[], None]) -> None:
        self._packed, self._reader, self._budget, self._on_cut = packed, reader, budget, on_cut
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        try:
            with _refusing_damage(self._budget.label):
                data = self._reader.read1(len(buffer))
        except EOFError:
            self._on_cut()
            return 0
        self._position += len(data)
        self._budget.check(self._position)
        # Against what has been read so far as well, so that a large bomb is refused at its start.
        Budget.of(self._budget.label, self._packed.tell()).check(self._position)
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._packed.close()
        super().close()


def decompressed(stream: Any, budget: Budget, depth: int, on_cut: Callable[[], None]) -> IO[bytes]:
    """The stream without its layers of compression. One that is cut off calls `on_cut` and ends there."""
    with _refusing_damage(budget.label):
        start = stream.peek(16)
    for magic, decompressor in _DECOMPRESSORS.items():
        if start.startswith(magic):
            inner = io.BufferedReader(_Unpacking(stream, decompressor(stream), budget, on_cut), _PIECE)
            try:
                return decompressed(inner, budget, deeper(depth, budget), on_cut)
            except InputError:
                inner.close()
                raise
    return stream


def deeper(depth: int, budget: Budget) -> int:
    if depth >= limits.PACKING_DEPTH:
        raise InputError(f"{budget.label} is packed more than {limits.PACKING_DEPTH} layers deep. Unpack it first.")
    return depth + 1


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar" and b"\0" in head[:257]


def seekable(stream: IO[bytes], keep: ExitStack) -> IO[bytes]:
    """The stream itself when it is a file on disk, or else a nameless temporary copy."""
    keep.enter_context(stream)
    if isinstance(getattr(stream, "raw", None), io.FileIO):
        return stream
    copy = keep.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy, limits.MEGABYTE)
    copy.seek(0)
    return copy


def zip_members(stream: IO[bytes], budget: Budget) -> dict[str, Opener]:
    with _refusing_damage(budget.label):
        archive = zipfile.ZipFile(stream)
    members = [member for member in archive.infolist() if not member.is_dir()]
    if any(member.flag_bits & _ZIP_ENCRYPTED for member in members):
        raise InputError(f"{budget.label} is locked with a password. Unpack it yourself and load the result.")
    budget.spend(sum(member.file_size for member in members))

    def opened(member: zipfile.ZipInfo) -> IO[bytes]:
        with _refusing_damage(budget.label):
            packed = archive.open(member)
        return io.BufferedReader(_Unpacking(packed, packed, Budget(budget.label, member.file_size), lambda: None))

    return {member.filename: partial(opened, member) for member in members}


def tar_members(stream: IO[bytes], budget: Budget) -> dict[str, Opener]:
    """Regular files only. Nothing is extracted under its own name, so names and links can do no harm."""
    with _refusing_damage(budget.label):
        archive = tarfile.open(fileobj=stream, mode="r:")  # noqa: SIM115
        members = [member for member in archive if member.isfile()]
    budget.spend(sum(member.size for member in members))
    return {member.name: partial(archive.extractfile, member) for member in members}  # type: ignore[misc]


@contextmanager
def _refusing_damage(label: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"Cannot unpack {label}: {error}. Download or pack it again.") from error
