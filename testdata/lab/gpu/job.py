"""A training loop in miniature: matrix products, then an all-reduce, until it is killed."""

import argparse
import itertools
import os
from pathlib import Path

import torch
import torch.distributed as dist


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=16 << 20, help="in each all-reduce")
    parser.add_argument("--products", type=int, default=0, help="in each step")
    parser.add_argument("--ready", type=Path, required=True, help="is made after the first step")
    args = parser.parse_args()

    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    torch.cuda.set_device(device)
    dist.init_process_group("nccl", device_id=device)
    gradients = torch.zeros(args.elements, device=device)
    weights = torch.randn(8192, 8192, device=device, dtype=torch.bfloat16)
    for step in itertools.count():
        for _ in range(args.products):
            torch.mm(weights, weights)
        dist.all_reduce(gradients)
        torch.cuda.synchronize()
        if step == 0:
            args.ready.touch()


if __name__ == "__main__":
    main()
