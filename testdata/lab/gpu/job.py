"""A training loop in miniature: matrix products, then an all-reduce, until it is killed."""

import argparse
import itertools
import os
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist


def stray(how: str, gradients: torch.Tensor) -> None:
    if how == "raises":
        raise ValueError("a sample has no label")
    if how == "broadcasts":
        dist.broadcast(gradients, src=0)
    time.sleep(3600)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=16 << 20, help="in each all-reduce")
    parser.add_argument("--products", type=int, default=0, help="in each step")
    parser.add_argument("--ready", type=Path, required=True, help="is made after the first step")
    parser.add_argument("--timeout", type=int, default=600, help="of a collective, in seconds")
    parser.add_argument("--stray", choices=["sleeps", "raises", "broadcasts"], help="what rank 1 does at step 5")
    args = parser.parse_args()

    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    torch.cuda.set_device(device)
    dist.init_process_group("nccl", device_id=device, timeout=timedelta(seconds=args.timeout))
    gradients = torch.zeros(args.elements, device=device)
    weights = torch.randn(8192, 8192, device=device, dtype=torch.bfloat16)
    for step in itertools.count():
        for _ in range(args.products):
            torch.mm(weights, weights)
        if step == 5 and dist.get_rank() == 1 and args.stray:
            stray(args.stray, gradients)
        dist.all_reduce(gradients)
        torch.cuda.synchronize()
        if step == 0:
            args.ready.touch()


if __name__ == "__main__":
    main()
