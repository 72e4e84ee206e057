package report

import "unstick/diagnose/verdict"

// Cited gives the logs, by their place in the Snapshot, whose lines prove a fault.
func Cited(result verdict.Result) (files []int) {
	if result.Verdict != verdict.Fault {
		return nil
	}
	for _, item := range result.Causes[0].Evidence {
		if item.Line > 0 {
			files = append(files, item.File)
		}
	}
	return files
}
