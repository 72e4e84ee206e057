package tui

import "unstick/probes/facts"

// progressLine is drawn under the header while it is not empty. Logs that are pending give their progress as the reason.
func progressLine(snapshot facts.Snapshot, _ int) string {
	if snapshot.Logs.State == facts.Pending && snapshot.Logs.Reason != "" {
		return " " + accent.Render(snapshot.Logs.Reason)
	}
	if found := snapshot.Logs.Latest(); found != nil && found.Following != "" {
		return " " + quiet.Render(found.Following)
	}
	return ""
}
