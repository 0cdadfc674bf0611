"""The paper's text encoder and its two heads.

text       h = dense(max over time of (convolutions of widths 1 to 6, or an LSTM))     40 numbers
annotator  u = relu(W mean_j h_j) over an article's reports, then a dense layer
detector   a dense layer on the h of its one text
"""

import torch
from torch import Tensor, nn

from gnn.ranks.rows import by_rows

WORD_WIDTH = 200

_WINDOWS = range(1, 7)
_FILTERS = _TEXT_WIDTH = 40
_POOLED_WIDTH = 20
_LSTM_WIDTH = 100
_DROPOUT = 0.3
_TEXTS_AT_ONCE = 128


class TextNetwork(nn.Module):
    def __init__(self, kind: str, words: int, word_width: int, *, of_reports: bool) -> None:
        super().__init__()
        self.words = nn.Embedding(words, word_width, padding_idx=0)
        nn.init.normal_(self.words.weight[1:], std=0.1)
        self.lstm = nn.LSTM(word_width, _LSTM_WIDTH, batch_first=True) if kind == "lstm" else None
        self.windows = nn.ModuleList(nn.Conv1d(word_width, _FILTERS, size) for size in _WINDOWS if kind == "cnn")
        width = _LSTM_WIDTH if self.lstm else _FILTERS * len(_WINDOWS)
        self.text = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, _TEXT_WIDTH), nn.ReLU())
        self.pooled = nn.Sequential(nn.Linear(_TEXT_WIDTH, _POOLED_WIDTH), nn.ReLU()) if of_reports else nn.Identity()
        self.output = nn.Linear(_POOLED_WIDTH if of_reports else _TEXT_WIDTH, 1)

    def encode(self, tokens: Tensor, owners: Tensor, size: int) -> Tensor:
        """[size, width] from `tokens` [texts, steps], padded with 0, and the set that each text belongs to."""
        lengths = (tokens > 0).sum(dim=1)
        totals = self.output.weight.new_zeros(size, _TEXT_WIDTH)
        # Texts of like length go together, which spares most of the padding.
        for rows in lengths.argsort().split(_TEXTS_AT_ONCE):
            texts = self.text(by_rows(self._read, tokens[rows, : int(lengths[rows].max())]))
            totals = totals.index_add(0, owners[rows], texts.to(totals.dtype))
        return self.pooled(totals / owners.bincount(minlength=size).clamp(min=1)[:, None])

    def forward(self, tokens: Tensor, owners: Tensor, size: int) -> Tensor:
        """[size]: the log-odds of the second class."""
        return self.output(self.encode(tokens, owners, size)).squeeze(1)

    def _read(self, tokens: Tensor) -> Tensor:
        words = self.words(tokens)
        if self.lstm:
            steps = self.lstm(words)[0].mT
        else:
            padded = (nn.functional.pad(words.mT, (0, size - 1)) for size in _WINDOWS)
            steps = torch.cat([window(each) for window, each in zip(self.windows, padded, strict=True)], dim=1).relu()
        return steps.masked_fill((tokens == 0)[:, None], -torch.inf).amax(dim=2)
