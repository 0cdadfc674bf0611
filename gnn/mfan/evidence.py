"""Why a story has its score: each modality's share, and the stories that hidden links join it to."""

from collections.abc import Sequence
from itertools import product
from math import comb

import numpy as np
import pyarrow as pa
import torch

from gnn.mfan.inputs import MODALITIES, Batch
from gnn.mfan.links import Links
from gnn.mfan.network import Mfan


def modality_effects(network: Mfan, batch: Batch) -> np.ndarray:
    """[stories, modalities, classes]: exact Shapley values of the logits.

    They add up to the difference from a story of which nothing is known. Training hides modalities at random, so
    the network has met each of the eight combinations that are compared.
    """
    text = network.embed_text(batch)
    context = network.context(batch)
    count = len(MODALITIES)
    logits = {}
    for shown in product((False, True), repeat=count):
        marked = batch.present & batch.present.new_tensor(shown)
        logits[shown] = network.verdict(batch, network.fuse(batch, text, context, marked), marked)
    effects = []
    for modality in range(count):
        gains = []
        for shown, without in logits.items():
            if not shown[modality]:
                with_it = logits[(*shown[:modality], True, *shown[modality + 1 :])]
                gains.append((with_it - without) / (count * comb(count - 1, sum(shown))))
        effects.append(torch.stack(gains).sum(dim=0))
    return torch.stack(effects, dim=1).cpu().numpy()


def shares_table(ids: pa.Array, effects: np.ndarray, probabilities: np.ndarray, classes: Sequence[str]) -> pa.Table:
    """An effect is on the log-odds of the second of two classes, or else of the predicted one against the rest."""
    towards = np.ones(len(ids), int) if len(classes) == 2 else probabilities.argmax(axis=1)
    own = effects[np.arange(len(ids)), :, towards].astype(float)
    pulls = own - (effects.sum(axis=2, dtype=float) - own) / (len(classes) - 1)
    shares = np.abs(pulls) / np.maximum(np.abs(pulls).sum(axis=1, keepdims=True), 1e-12)
    story = np.repeat(np.arange(len(ids)), len(MODALITIES))
    modality = np.argsort(-shares, kind="stable").ravel()
    return pa.table(
        {
            "id": ids.take(story),
            "evidence": np.array(MODALITIES)[modality],
            "share": shares[story, modality],
            "effect": pulls[story, modality],
            "towards": np.array(classes)[towards[story]],
        }
    )


def links_table(links: Links, stories: np.ndarray, ids: pa.ChunkedArray) -> pa.Table:
    """The hidden links of these nodes, the closest first. `ids` names every node."""
    rows = np.flatnonzero(np.isin(links.nodes, stories))
    rows = rows[np.lexsort((-links.cosines[rows], links.nodes[rows]))]
    ends = {"id": ids.take(links.nodes[rows]), "story": ids.take(links.targets[rows])}
    return pa.table(ends | {"similarity": links.cosines[rows].astype(float).round(3)})
