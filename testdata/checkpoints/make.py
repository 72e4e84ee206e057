"""Writes the checkpoints in this folder. Run it here, with the Python that ../lab/torch/build.sh installs."""
import os
import shutil

import torch
import torch.distributed.checkpoint as distributed
from torch.utils.serialization import config

state = {"weight": torch.arange(1.0, 3001), "empty": torch.ones(0), "scale": torch.ones(100), "bias": torch.zeros(10)}

torch.save(state, "default.pt")
torch.save({"scale": state["scale"]}, "legacy.pt", _use_new_zipfile_serialization=False)
distributed.save({"scale": state["scale"], "bias": state["bias"]}, checkpoint_id="shards", no_dist=True)
os.rename("shards/__0_0.distcp", "joined.distcp")
shutil.rmtree("shards")

config.save.storage_alignment = 4096
torch.save(state, "aligned.pt")
for name in "reserved.pt", "filled.pt":
    with torch.serialization.skip_data():
        torch.save(state, name)

# The recipe for GDS, with pwrite in the place of save_storage.
with torch._subclasses.FakeTensorMode():
    places = torch.load("filled.pt")
with open("filled.pt", "r+b") as file:
    for key, tensor in state.items():
        if tensor.numel():
            os.pwrite(file.fileno(), tensor.numpy().tobytes(), places[key].untyped_storage()._checkpoint_offset)

config.save.compute_crc32 = False
torch.save(state, "no-checksums.pt")
