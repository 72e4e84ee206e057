"""Four ranks on Gloo, in the default group and in two pairs. FAULT says what goes wrong at the fifth step.

Each rank writes its flight recorder to DUMPS when the lab asks.
"""

import os
import threading
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch._C import _distributed_c10d as c10d

FLAGS = Path("/run/lab")
DUMPS = Path(os.environ["DUMPS"])
FAULT = os.environ["FAULT"]
RANK = int(os.environ["RANK"])
TIMEOUT = timedelta(seconds=15)


def pickled() -> bytes:
    """Only rank 3 adds its frames, since that imports the compiler, which takes seconds."""
    return c10d._dump_fr_trace(includeStackTraces=RANK == 3)


def dump_on_request() -> None:
    while not (FLAGS / "dump").exists():
        time.sleep(0.1)
    time.sleep(0.3 * RANK)  # as in a real job, no two dumps show the same moment
    (DUMPS / "pickle" / f"trace_{RANK}").write_bytes(pickled())
    (DUMPS / "json" / f"trace_{RANK}.json").write_bytes(c10d._dump_fr_trace_json())
    (FLAGS / f"dumped-{RANK}").touch()


def load_batch(fault: str) -> torch.Tensor:
    if fault == "stall" and RANK == 3:
        time.sleep(600)
    time.sleep(0.1)
    return torch.ones(8)


def step(pair: dist.ProcessGroup, fault: str) -> None:
    batch = load_batch(fault)
    if fault == "deadlock" and RANK == 3:
        dist.all_reduce(batch)
    dist.all_reduce(batch, group=pair)
    dist.all_reduce(batch)


def main() -> None:
    (FLAGS / f"pid-{RANK}").write_text(str(os.getpid()))
    dist.init_process_group("gloo")
    pairs = [dist.new_group(ranks, group_desc="pair") for ranks in ([0, 1], [2, 3])]
    pair = pairs[RANK // 2]
    threading.Thread(target=dump_on_request, daemon=True).start()
    for _ in range(3):
        step(pair, "none")
        pickled()  # the import must not count towards the timeout
    step(pair, "none")
    for group in (pair, dist.group.WORLD):
        dist.distributed_c10d._set_pg_timeout(TIMEOUT, group)
    print(f"rank {RANK} is training", flush=True)
    (FLAGS / f"training-{RANK}").touch()
    while True:
        step(pair, FAULT)


if __name__ == "__main__":
    main()
