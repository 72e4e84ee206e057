package diagnose

import (
	"cmp"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// starting is the branch of the slow tree for a job that has yet to run.
const starting = "starting"

// speedNotes adds what would explain slowness to a diagnosis that has found nothing worse.
func (w *walk) speedNotes(result *verdict.Result) {
	if w.tree.Symptom == playbooks.Slow || isGDS(w.tree.Symptom) || result.Symptom != "" {
		return
	}
	side := walk{Case: w.Case, book: w.book, tree: w.book.Tree(playbooks.Slow), snapshot: w.snapshot, values: w.values, slow: true, accepted: w.accepted}
	side.runRules()
	var notes []verdict.Cause
	causes, _ := side.rank(playbooks.Slow, side.ruledOut())
	for _, cause := range causes {
		if side.provesAlone(cause.ID) {
			notes = append(notes, cause)
			result.Notes = slices.DeleteFunc(result.Notes, func(note verdict.Cause) bool { return note.ID == cause.ID })
		}
	}
	result.Notes, w.slowed = slices.Insert(result.Notes, 0, notes...), len(notes) > 0
}

// provesAlone is true of a cause that stands without the user's word that the job is slow.
func (w *walk) provesAlone(id string) bool {
	return slices.ContainsFunc(w.findings(), func(f verdict.Finding) bool { return f.Cause == id && w.isFault(f) && !f.LastResort })
}

// narrowestFirst reorders the faults that have a price among themselves: no other fix helps until that one is made.
func (w *walk) narrowestFirst(findings []verdict.Finding) {
	var places []int
	var priced []verdict.Finding
	for i, finding := range findings {
		if finding.Cost != nil && w.isFault(finding) {
			places, priced = append(places, i), append(priced, finding)
		}
	}
	slices.SortStableFunc(priced, func(a, b verdict.Finding) int { return cmp.Compare(a.Cost.Now, b.Cost.Now) })
	for i, place := range places {
		findings[place] = priced[i]
	}
}

// concludeForSpeed is for a walk of the slow tree that has found no cause.
func (w *walk) concludeForSpeed(result *verdict.Result) {
	var worst verdict.Benchmark
	if len(result.Benchmarks) > 0 {
		worst = result.Benchmarks[0]
	}
	switch {
	case w.tookBranch(starting) != nil:
		result.Title, result.Summary = "The job has not started", w.tookBranch(starting).Detail+"."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "If it stays so, walk the tree for a start-up that hangs.", Command: "unstick --symptom init-hang", Where: verdict.Anywhere}
	case result.Symptom == "":
		result.Verdict, result.Title = verdict.Clear, "The benchmark is normal"
		if worst.Judgement == verdict.Unjudged {
			result.Title = "The benchmark shows no error"
		}
		result.Summary = worst.Title + ". " + worst.Summary
		if worst.Command != "" {
			result.Next = &verdict.Advice{Kind: verdict.Test, Text: "This run could be judged.", Command: worst.Command}
		}
	case worst.Judgement == verdict.Normal:
		result.Title, result.Summary = "The benchmark is not slow", worst.Title+". "+worst.Summary
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "See whether these links can keep up with the job at this scale.", Command: "unstick model", Where: verdict.Anywhere}
	case w.NodeCheck():
		result.Title, result.Summary = "No bottleneck in the hardware", "No job is running, so nothing could be seen under load."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Measure the node while its GPUs are free.", Command: "unstick test nccl"}
	case w.Job != nil && !w.Job.Denied && lastSuspect(result.Steps) == nil && w.blind() == "":
		result.Title, result.Summary = noBottleneckHere, "Every check that could run has passed. The slowest node sets the pace, and it may be another."
		result.Next = w.moreFacts(result)
		if w.OneNode() {
			result.Summary = needsFasterLinks
			result.Next = &verdict.Advice{Kind: verdict.Test, Text: "See what its collectives should cost here.", Command: "unstick model", Where: verdict.Anywhere}
		}
	default:
		w.concludeWithoutCause(result)
	}
}
