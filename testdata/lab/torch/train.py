"""All-reduces on Gloo until it is told to stop."""

import os
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

FLAGS = Path("/run/lab")


def main() -> None:
    (FLAGS / f"imported-{os.environ['RANK']}").touch()
    while (FLAGS / "hold").exists():
        time.sleep(0.2)
    dist.init_process_group("gloo", timeout=timedelta(minutes=5))
    print(f"rank {dist.get_rank()} has started", flush=True)
    while True:
        dist.all_reduce(torch.ones(8))
        time.sleep(0.2)


if __name__ == "__main__":
    main()
