package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

func isGDS(symptom string) bool {
	return symptom == playbooks.GDSInit || symptom == playbooks.GDSCheckpoint
}

// chain gives each link the worst status of the steps that check it. A cause that a log raised breaks its link too.
func (w *walk) chain(steps []verdict.Step) (links []verdict.Link) {
	for i, step := range steps {
		link := verdict.Link{Name: w.tree.Steps[i].Link, Status: step.Status, Step: step.ID}
		switch last := len(links) - 1; {
		case link.Name == "":
		case last < 0 || links[last].Name != link.Name:
			links = append(links, link)
		case slices.Index(notableLast, link.Status) > slices.Index(notableLast, links[last].Status):
			links[last] = link
		}
	}
	if !slices.ContainsFunc(links, func(l verdict.Link) bool { return l.Status != verdict.Skipped }) {
		return nil
	}
	return links
}

// meanwhile gives the tree's ways to keep the job running that the causes leave open.
func (w *walk) meanwhile(result verdict.Result) []verdict.Advice {
	if result.Symptom == "" || len(w.tree.Meanwhile) == 0 {
		return nil
	}
	values := map[string]string{}
	for _, cause := range result.Causes {
		if cause.Confidence != verdict.Possible {
			switch cause.ID {
			case "storage.full", "storage.permission", "storage.hung":
				values["any_write_fails"], values["compat_fails"] = "yes", "yes"
			case "gds.not-installed", "gds.torch-too-old", "gds.container", "gds.config-invalid", "gds.fs-unsupported", "gds.open-flags", "gds.compat-mode":
				values["compat_fails"] = "yes" // or it is in use already
			}
		}
	}
	return w.advice(&playbooks.Cause{Advice: w.tree.Meanwhile}, verdict.Finding{Values: values})
}

// concludeForGDS is for a walk that has found no cause. A chain is whole only if every link was seen.
func (w *walk) concludeForGDS(result *verdict.Result) {
	directory, unseen := w.values["directory"], ""
	for _, link := range result.Chain {
		if link.Status == verdict.Unknown && unseen == "" {
			unseen = stepCalled(result.Steps, link.Step).Detail + "."
		}
	}
	var said []string
	for i, step := range result.Steps {
		if rule := w.tree.Steps[i].Rule; (rule == "checkpoint" || rule == rules.GDSReports) && step.Status != verdict.Skipped {
			said = append(said, step.Detail+".")
		}
	}
	test := &verdict.Advice{Kind: verdict.Test, Text: "Write and read one temporary file there.", Command: "unstick test storage " + shellescape.Quote(directory)}
	switch {
	case w.Jobs == nil && result.Symptom == "":
		result.Verdict, result.Title, result.Summary = verdict.Clear, "Nothing wrong found", strings.Join(said, " ")
		if len(result.Notes) > 0 {
			result.Title, result.Summary = "Nothing fails, but see the note", result.Notes[0].Summary
			result.Next = firstAdvice(result.Notes[0])
		}
	case w.Jobs == nil:
		w.concludeWithoutCause(result)
		result.Next = w.moreOfGDS()
	case directory == "":
		result.Title, result.Summary = "Which directory?", "No link is broken as far as the directory, and that is not known."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Name the checkpoint or data directory.", Command: "unstick --symptom " + w.tree.Symptom + " --storage DIR", Where: verdict.Anywhere}
	case unseen != "" || w.blind() != "":
		result.Title, result.Summary, result.Next = tooLittleSeen, cmp.Or(unseen, w.blind()), test
	case len(result.Notes) > 0 && result.Symptom == "" && slices.ContainsFunc(result.Chain, isWeak):
		result.Title, result.Summary, result.Next = "I/O may not go direct", result.Notes[0].Summary, firstAdvice(result.Notes[0])
	case result.Symptom == "":
		result.Verdict, result.Title = verdict.Clear, "Every link of the chain holds"
		result.Summary, result.Next = "Nothing stands in the way of direct I/O to "+directory+".", test
	default:
		result.Title, result.Summary, result.Next = "No link is broken", "Nothing in sight stands in the way of direct I/O to "+directory+".", test
		if step := lastSuspect(result.Steps); step != nil {
			result.Title, result.Summary = "No cause found", step.Detail+"."
		}
	}
}

func isWeak(link verdict.Link) bool {
	return link.Status == verdict.Suspect || link.Status == verdict.Fail
}

func stepCalled(steps []verdict.Step, id string) verdict.Step {
	return steps[slices.IndexFunc(steps, func(s verdict.Step) bool { return s.ID == id })]
}

// mountsToOffer is for the question that a screen asks when the directory is not known.
func (w *walk) mountsToOffer() (mounts []string, ask bool) {
	if !isGDS(w.tree.Symptom) || w.Storage == nil {
		return nil, false
	}
	for _, mount := range w.Storage.Candidates {
		mounts = append(mounts, string(mount))
	}
	return mounts, len(w.Storage.Directories) == 0
}

// takeReported removes what cuFile's reports have proven from their step, so that it can break the link that it is about.
func (w *walk) takeReported() (proven []verdict.Finding) {
	i := slices.IndexFunc(w.tree.Steps, func(s playbooks.Step) bool { return s.Rule == rules.GDSReports })
	if i < 0 {
		return nil
	}
	outcome := &w.outcomes[i]
	w.settle(outcome)
	outcome.Findings = slices.DeleteFunc(outcome.Findings, func(f verdict.Finding) bool {
		moves := w.isFault(f) && slices.ContainsFunc(w.tree.Steps, func(s playbooks.Step) bool { return s.Link != "" && slices.Contains(s.Causes, f.Cause) })
		if moves {
			proven, outcome.Status = append(proven, f), verdict.Suspect
		}
		return moves
	})
	return proven
}

// moreOfGDS is the next action for logs that prove no cause: an error code names none, but cuFile's own log does.
func (w *walk) moreOfGDS() *verdict.Advice {
	if w.Logs != nil && w.Logs.GDS.Processes == 0 && len(w.Logs.GDS.Checks) == 0 {
		return &verdict.Advice{Kind: verdict.Test, Text: "Give unstick cuFile's own log, from the job's working directory.", Command: "unstick cufile.log"}
	}
	return &verdict.Advice{Kind: verdict.Test, Text: "Follow the chain on the job's node.", Command: "unstick --symptom " + w.tree.Symptom + " --storage DIR", Where: verdict.Anywhere}
}
