"""Print the CPU seconds of an epoch of FaKnow's FANG, from its first steps. Runs in FaKnow's own environment."""

import random
import sys
import time
from itertools import islice

import torch
from faknow.data.dataset.fang_dataset import FangDataset
from faknow.model.social_context.fang import FANG

# FaKnow samples from sets, which Python turned into tuples by itself until 3.11.
sample = random.sample
random.sample = lambda population, k: sample(tuple(population) if isinstance(population, set) else population, k)

folder, batch_size, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
torch.manual_seed(0)
torch.set_num_threads(1)
data = FangDataset(folder)
model = FANG(data)
optimizer = torch.optim.Adam(model.parameters(), 1e-3, weight_decay=5e-4)
loader = torch.utils.data.DataLoader(torch.tensor([*data.news, *data.sources]), batch_size=batch_size, shuffle=True)

ends = []
for batch in islice(loader, steps + 1):  # The first step warms up, and is not counted.
    optimizer.zero_grad()
    model.calculate_loss(batch)["total_loss"].backward()
    optimizer.step()
    ends.append(time.process_time())
print((ends[-1] - ends[0]) / (steps * batch_size) * len(loader.dataset))
