package tui

import "unstick/probes/facts"

// progressLine is drawn under the header while it is not empty.
func progressLine(_ facts.Snapshot, _ int) string { return "" } // TODO: how far the logs have been read
