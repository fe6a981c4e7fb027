"""Times the endless PyTorch dataset, batched, back to back with baselines.

./run python benchmarks/in_memory.py narrowband [--peer NAME=COMMAND]...
"""

import time

import torch
from ratios import compare, parser
from torch.utils.data import DataLoader

from csrd.pytorch.endless import SceneStream
from csrd.pytorch.items import collate
from csrd.workers import pin_to_one_core

SECONDS = 3


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--batch-size", type=int, default=8)
    options = arguments.parse_args()
    pin_to_one_core()
    torch.set_num_threads(1)
    batches = iter(DataLoader(SceneStream(options.config), options.batch_size, collate_fn=collate))
    for _ in range(10):
        next(batches)

    def ours() -> float:
        samples, began = 0, time.process_time()
        while (spent := time.process_time() - began) < SECONDS:
            samples += int(next(batches)["shape"].prod(dim=1).sum())
        return samples / spent

    compare(ours, options)


if __name__ == "__main__":
    main()
