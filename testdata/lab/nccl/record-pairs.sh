#!/bin/bash
# record-pairs.sh BINARY   Records both nodes of each scenario in testdata/pairs anew. Needs root.
# In the folder of a scenario that ends in .quiet, the ranks ran without NCCL_DEBUG.
set -eu
here=$(dirname "$(realpath "$0")")
binary=$(realpath "$1")
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
for pair in "$here"/../../pairs/*; do
  name=${pair##*/} quiet=0
  [[ $name != *.quiet ]] || quiet=1
  LAB_QUIET=$quiet "$here/run.sh" "${name%.quiet}" 2.30.7 "$out" "$binary __record" </dev/null
  for node in a b; do gzip -9n <"$out/$node.out" >"$pair/$node.jsonl.gz"; done
done
