#!/bin/bash
# record-incidents.sh BINARY   Records the incidents of playbooks/incidents/index.yaml anew. Needs root.
set -eu
here=$(dirname "$(realpath "$0")")
binary=$(realpath "$1")
incidents=$here/../../../playbooks/incidents
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
awk '{ field[$(NF - 1)] = $NF } $1 == "node:" { print field["name:"], field["scenario:"], field["nccl:"], $2 }' "$incidents/index.yaml" |
  while read -r name scenario version node; do
    "$here/run.sh" "$scenario" "$version" "$out" "$binary __record" </dev/null
    cp "$out/$node.out" "$incidents/$name.jsonl"
  done
