package diagnose

import (
	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// MarkUnfinished is for a run of nccl-tests that broke off with no cause in its log, whose rows may all look well.
func MarkUnfinished(result *verdict.Result, why string, log facts.Path) {
	result.Verdict, result.Title = verdict.Inconclusive, "The test did not finish"
	result.Summary = "Its output shows no cause, but " + why + "."
	result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Read its last lines.", Command: "tail " + shellescape.Quote(string(log))}
}
