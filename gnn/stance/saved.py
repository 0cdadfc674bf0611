"""The files of a model that is some heads and a vocabulary."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors.numpy
from safetensors import SafetensorError

from gnn.stance.head import Head
from gnn.text.tfidf import Tfidf
from graphdb.errors import ModelError

_FEATURES_VERSION = 1
"""Raise it when a feature changes, since saved heads then no longer fit."""


def to_files(description: dict[str, Any], tfidf: Tfidf, heads: Mapping[str, Head]) -> dict[str, bytes]:
    return {
        "model.json": json.dumps(description | {"heads": list(heads), "version": _FEATURES_VERSION}).encode(),
        "terms.json": tfidf.save(),
        **{f"{name}.safetensors": safetensors.numpy.save(head.arrays) for name, head in heads.items()},
    }


def from_files(files: Mapping[str, bytes]) -> tuple[dict[str, Any], Tfidf, dict[str, Head]]:
    unusable = ModelError("The saved stance model is damaged or from another version; train it again.")
    try:
        description = json.loads(files["model.json"])
        if description["version"] != _FEATURES_VERSION:
            raise unusable
        heads = {name: Head(safetensors.numpy.load(files[f"{name}.safetensors"])) for name in description["heads"]}
        return description, Tfidf.load(files["terms.json"]), heads
    except (KeyError, ValueError, SafetensorError) as error:
        raise unusable from error
