"""Finding a pretrained model on disk, and fetching it only when it is not there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
        raise ModelError(f"The model {model} cannot be loaded ({cause}). Download it again.") from error


def _has_weights(folder: Path) -> bool:
    return any(folder.rglob("*.safetensors"))


def _snapshot(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, local_files_only=True, **_FILES))
        if _has_weights(folder):
            return folder
    try:
        with step(f"Downloading {name}"), disable_progress_bars():
            return Path(snapshot_download(name, **_FILES))
    except Exception as error:  # The hub's errors and its HTTP client's share no narrower parent.
        raise ModelError(
            f"The model {name} is not on this machine and could not be downloaded ({type(error).__name__}). "
            "Check its name and the network, or give the folder of a downloaded model."
        ) from error
