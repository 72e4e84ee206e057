package report

import (
	"fmt"

	"unstick/diagnose/cost"
	"unstick/probes/facts"
)

// Reading says how far a pass over the logs has come, with what matters least at the end.
func Reading(p facts.Progress) string {
	const cells = 10
	if p.Elapsed <= 0 {
		return "Reading…"
	}
	share, size, files := -1.0, cost.FormatSize(float64(p.Bytes)), ""
	if p.TotalFiles > 1 && p.Files <= p.TotalFiles {
		share, files = float64(max(0, p.Files-1))/float64(p.TotalFiles), fmt.Sprintf("  file %d of %d", p.Files, p.TotalFiles)
	} else if p.Files > 1 {
		files = fmt.Sprintf("  file %d", p.Files)
	}
	if p.TotalBytes > 0 && p.Bytes <= p.TotalBytes {
		share, size = float64(p.Bytes)/float64(p.TotalBytes), size+" of "+cost.FormatSize(float64(p.TotalBytes))
	}
	if share >= 0 {
		size = fmt.Sprintf("%s %d%%  %s", bar(share, cells), int(100*share), size)
	}
	return fmt.Sprintf("Reading %s%s  %s/s", size, files, cost.FormatSize(float64(p.Bytes)/p.Elapsed.Seconds()))
}
