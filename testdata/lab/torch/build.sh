#!/bin/bash
# Installs PyTorch for the CPU from conda-forge (335 MB) and py-spy, once, and prints its folder.
set -euo pipefail
env=${XDG_CACHE_HOME:-$HOME/.cache}/unstick-lab/torch
mkdir -p "$(dirname "$env")"
exec 9>"$env.lock"
flock 9
if [ ! -x "$env/bin/torchrun" ]; then
  micromamba create -qy -p "$env" --override-channels -c conda-forge python=3.12 pytorch-cpu=2.13 numpy >&2
fi
[ -x "$env/bin/py-spy" ] || micromamba install -qy -p "$env" --override-channels -c conda-forge --no-deps py-spy >&2
echo "$env"
