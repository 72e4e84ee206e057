#!/bin/bash
# Installs libcufile from conda-forge, once, builds the program that opens it, and prints their folder.
set -euo pipefail
env=${XDG_CACHE_HOME:-$HOME/.cache}/unstick-lab/cufile
mkdir -p "$(dirname "$env")"
exec 9>"$env.lock"
flock 9
if [ ! -e "$env/lib/libcufile.so.0" ]; then
  micromamba create -qy -p "$env" --override-channels -c conda-forge libcufile=1.17.0.44 >&2
fi
gcc -O -Wall -o "$env/open" "$(dirname "$0")/open.c" -ldl -pthread
echo "$env"
