package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
)

// The playbooks and the rules speak to someone who is on the node.
var (
	thisNode = regexp.MustCompile(`\b[Tt]his node\b`)
	thatNode = regexp.MustCompile(`\b[Tt]h(?:is|at) node\b`)
	anyNode  = regexp.MustCompile(`\b(?:[Ee]very|[Ee]ach|[Aa]ll)(?: of the job's)? nodes?\b|\bthe job's nodes\b`)
	numbers  = regexp.MustCompile(`[0-9]+`)
	// runsAnywhere matches the commands that ask the scheduler or change the launch.
	runsAnywhere = regexp.MustCompile(`^(?:sudo )?(?:sacct|sinfo|scontrol|squeue|srun|sbatch|kubectl|mpirun|export|unstick model|unstick LOG)\b|^#|^-|^env:|^[A-Z_]+=`)
)

// everywhere reports whether so many nodes are the whole job.
func (j *whole) everywhere(nodes int) bool {
	members := len(j.members)
	if j.members[members-1] == j.logs {
		members--
	}
	return nodes > 1 && nodes >= members && j.Complete
}

// retold makes a node's sentence say whose it is, and who else says the like, or says it verbatim.
func (j *whole) retold(text string, by *member, witnesses, blamed []string, verbatim bool) string {
	if by == j.logs {
		return text
	}
	named := thisNode.ReplaceAllLiteralString(text, by.host())
	switch {
	case len(blamed) > 0 && !slices.Contains(j.keys(blamed), by.host()):
		return named
	case len(witnesses) == 1 && len(blamed) > 0, len(j.nodes) == 1:
		return named
	case named == text && verbatim && j.everywhere(len(witnesses)):
		return "On every node: " + text
	case named == text && verbatim && len(witnesses) > 1:
		return "On " + verdict.FoldHosts(witnesses) + ": " + text
	case named == text:
		named = "On " + by.host() + ": " + text
	}
	others := slices.DeleteFunc(slices.Clone(witnesses), func(host string) bool { return host == by.host() })
	switch {
	case j.everywhere(len(witnesses)):
		return named + " Every node shows the like."
	case len(others) > 0:
		return named + " Likewise on " + verdict.FoldHosts(others) + "."
	}
	return named
}

// describe takes the values for the advice from the node that the finding is about.
func (j *whole) describe(finding verdict.Finding) verdict.Cause {
	by := j.firstAnswering(append([]string{finding.Node}, finding.Hosts...))
	if by == nil && len(finding.Hosts) > 0 {
		by = j.logs
	}
	by = cmp.Or(by, j.lead)
	return j.located(by.describe(finding), by, finding.Node != "")
}

// located says where to run the advice, and names no culprit for what each node has found on itself.
func (j *whole) located(cause verdict.Cause, by *member, byNodes bool) verdict.Cause {
	if byNodes && j.everywhere(len(cause.Hosts)) {
		cause.Hosts, cause.Ranks = []string{}, []int{}
	}
	all := []verdict.Advice{}
	for _, advice := range cause.Advice {
		if !j.alreadyDone(advice) {
			all = append(all, j.placedAdvice(advice, by, cause.Hosts))
		}
	}
	if len(all) == 0 {
		all = append(all, *j.nextForAll())
	}
	cause.Advice, cause.Ranks = all, append([]int{}, cause.Ranks...)
	cause.Hosts = append([]string{}, cause.Hosts...)
	return cause
}

// alreadyDone is true of advice to run unstick on other nodes. What is left of that is in Result.Unseen.
func (j *whole) alreadyDone(advice verdict.Advice) bool {
	elsewhere := strings.Contains(advice.Text, "Run unstick on the job's") || strings.HasPrefix(advice.Text, "Run the same on the job's")
	return elsewhere && (j.live || strings.Contains(advice.Text, "other nodes"))
}

func (j *whole) placedAdvice(advice verdict.Advice, by *member, culprits []string) verdict.Advice {
	if by == j.logs {
		return advice
	}
	text := advice.Text
	if slices.Contains(culprits, by.host()) {
		advice.Text = thatNode.ReplaceAllLiteralString(text, by.host())
	} else {
		advice.Text = thisNode.ReplaceAllLiteralString(text, by.host())
	}
	// Advice that sends the reader to some node has said where.
	placed := advice.Text != text || anyNode.MatchString(text) || thatNode.MatchString(text) || strings.HasPrefix(text, "On ") || strings.Contains(text, by.host())
	if pid := by.values["pid"]; anyNode.MatchString(text) && pid != "" && slices.Contains(numbers.FindAllString(advice.Command, -1), pid) {
		advice.Text += fmt.Sprintf(" These PIDs are those on %s.", by.host())
	} else if advice.Command != "" && !placed && !runsAnywhere.MatchString(advice.Command) {
		advice.Text += fmt.Sprintf(" Run this on %s.", by.host())
	}
	return advice
}
