"""Finding a pretrained model on disk, and fetching it only when it is not there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path

from gnn.text.clean import printable
from graphdb.errors import ModelError
from graphdb.progress import step

# Weights come as safetensors alone: the other formats are pickles, or large copies for other runtimes.
_FILES = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "model*.safetensors", "*/model.safetensors"],
    "ignore_patterns": ["onnx/*", "openvino/*", "coreml/*"],
}


def model_folder(model: str) -> Path:
    """The folder of a model that is given as a folder or by its name on Hugging Face."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _snapshot(model if "/" in model else f"sentence-transformers/{model}")
    if not _has_weights(folder):
        raise ModelError(f"The model {model} has no safetensors weights. Choose one that has, or save it in that form.")
    return folder


@contextmanager
def opened_model(model: str) -> Iterator[Path]:
    """The model's folder, for a block that loads it. A failure there becomes one line."""
    folder = model_folder(model)
    try:
        yield folder
    except Exception as error:  # Five libraries read such folders, each with errors of its own.
        cause = printable(str(error))[:200]
        remedy = "Check its files." if Path(model).expanduser().is_dir() else _renewal(folder)
        raise ModelError(f"The model {model} cannot be loaded ({cause}). {remedy}") from error


def _has_weights(folder: Path) -> bool:
    return any(folder.rglob("*.safetensors"))


def _snapshot(name: str) -> Path:
    from huggingface_hub import snapshot_download

    # The hub's client refuses a download that broke off, or that another command has not finished.
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, local_files_only=True, **_FILES))
        if not all(map(_is_intact, folder.rglob("*.safetensors"))):
            raise ModelError(f"The downloaded model {name} is damaged. {_renewal(folder)}")
        if _has_weights(folder):
            return folder
    return _download(name)


def _download(name: str) -> Path:
    from huggingface_hub import constants, model_info, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        with step(f"Downloading {name}"), disable_progress_bars():
            # The download's own first request has no time limit, and would wait for ever on a silent network.
            model_info(name, timeout=constants.HF_HUB_ETAG_TIMEOUT)
            return Path(snapshot_download(name, **_FILES))
    except Exception as error:  # The hub's errors and its HTTP client's share no narrower parent.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise ModelError(
            f"The model {name} is not on this machine and could not be downloaded ({cause}). "
            "Check its name, the network and the disk's space, or give the folder of a downloaded model."
        ) from error


def _is_intact(weights: Path) -> bool:
    """Altered weights still load, and their vectors would be cached. The hub names each such file by its SHA-256."""
    blob = weights.resolve()
    return len(blob.name) != 2 * sha256().digest_size or _sha256(blob, blob.stat().st_mtime_ns) == blob.name


@cache
def _sha256(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _renewal(snapshot: Path) -> str:
    return f"Delete {snapshot.parents[1]}, and the next run downloads it again."
