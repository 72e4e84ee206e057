package diagnose

import (
	"cmp"
	"regexp"
	"slices"

	"unstick/diagnose/verdict"
)

// The rules' summaries speak to someone who is on the node.
var thisNode = regexp.MustCompile(`\b[Tt]his node\b`)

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
	all := []verdict.Advice{}
	for _, advice := range cause.Advice {
		if !j.alreadyDone(advice) {
			all = append(all, j.placedAdvice(advice, by, cause.Hosts))
		}
	}
	if len(all) == 0 {
		all = append(all, *j.nextForAll())
	}
	if byNodes && j.everywhere(len(cause.Hosts)) {
		cause.Hosts, cause.Ranks = nil, nil
	}
	cause.Advice, cause.Ranks = all, append([]int{}, cause.Ranks...)
	cause.Hosts = append([]string{}, cause.Hosts...)
	return cause
}

// alreadyDone is true of advice to run unstick on other nodes. What is left of that is in Result.Unseen.
func (j *whole) alreadyDone(advice verdict.Advice) bool {
	return advice.Where == verdict.OtherNodes || advice.Where == verdict.JobNodes && j.live
}

// placedAdvice names the node that a command was written for, and the culprits that need one like it.
func (j *whole) placedAdvice(advice verdict.Advice, by *member, culprits []string) verdict.Advice {
	if by == j.logs || advice.Command == "" || advice.Where != verdict.OnItsNode {
		return advice
	}
	advice.Text += " Run this on " + by.host()
	others := slices.DeleteFunc(slices.Clone(culprits), func(host string) bool { return host == by.host() })
	switch {
	case len(others) == 0 || len(others) == len(culprits):
	case j.everywhere(len(culprits)):
		advice.Text += ", and the like on every other node"
	default:
		advice.Text += ", and the like on " + verdict.FoldHosts(others)
	}
	advice.Text += "."
	return advice
}
