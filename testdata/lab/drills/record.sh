#!/bin/bash
# record.sh [PATTERN]   Records the bundles of playbooks/drills anew, or those whose names match. Needs root.
# The recipes are in diagnose/drill_recipes_test.go. Afterwards, check that each drill's words still fit its facts.
set -eu
cd "$(dirname "$(realpath "$0")")/../../.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
chmod 755 "$work" # some labs run it as another user
go build -o "$work/unstick" ./cmd/unstick
go test ./diagnose -count 1 -timeout 30m -parallel 3 -run "TestRecordDrills/(${1:-})" -record-with "$work/unstick"
