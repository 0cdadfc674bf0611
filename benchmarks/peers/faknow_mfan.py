"""Print the CPU seconds of a training step of FaKnow's MFAN: as it is, then with its ResNet-50 taken out.

Runs in FaKnow's own environment. The values of weights and pixels do not affect the time, so they are random.
"""

import sys
import time
from functools import partial
from types import SimpleNamespace

import numpy as np
import torch

# FaKnow imports PyTorch Geometric, which MFAN does not use, and which calls what newer PyTorch has dropped.
torch.jit.script = lambda function: function

from faknow.model.content_based.multi_modal import mfan  # noqa: E402
from faknow.train.pgd_trainer import MFANTrainer  # noqa: E402

given, steps = np.load(sys.argv[1]), int(sys.argv[2])
torch.manual_seed(0)
torch.set_num_threads(1)
mfan.models.resnet50 = partial(lambda build, weights: build(), mfan.models.resnet50)

nodes, stories, tokens = (torch.from_numpy(given[name]) for name in ("nodes", "stories", "tokens"))
adjacency = torch.zeros(len(nodes), len(nodes))
adjacency[given["receivers"], given["senders"]] = 1
model = mfan.MFAN(torch.randn(int(given["words"]), 300), len(nodes), nodes[:, :300].float(), adjacency)
batch = {"post_id": stories, "text": tokens, "label": torch.from_numpy(given["labels"])}

for resnet, shape in ((model.resnet, (3, 224, 224)), (torch.nn.Linear(2048, 300), (2048,))):
    model.resnet, batch["image"] = resnet, torch.randn(len(stories), *shape)
    trainer = SimpleNamespace(model=model, optimizer=torch.optim.Adam(model.parameters(), 2e-3))
    start = time.process_time()
    MFANTrainer._train_epoch(trainer, [batch] * steps, 0)
    print((time.process_time() - start) / steps)
