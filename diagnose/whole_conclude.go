package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// conclude sets the verdict, its words and the next action.
func (j *whole) conclude(result *verdict.Result) {
	subject := slices.ContainsFunc(j.members, func(m *member) bool { return m.result.Found })
	switch {
	case len(result.Causes) > 0:
		j.all.concludeFromCause(result)
	case result.Provisional && !subject:
		result.Title = "Looking"
	case result.Provisional:
		result.Title = nothingSoFar
	case result.Symptom == "" && j.Completed() != "":
		result.Verdict, result.Title, result.Summary = verdict.Clear, "Nothing wrong found", j.Completed()
	case len(j.Nodes) == 0 && !subject && len(j.failed) > 0:
		result.Title, result.Summary, result.Next = "No node could be examined", j.absent()+".", j.reachTheRest()
	case len(j.Nodes) == 0 && !subject:
		result.Title, result.Summary = "Nothing to go on", "No node runs the job, and no log of it could be read."
		if step := lastSuspect(result.Steps[:len(j.book.Fleet)]); step != nil {
			result.Summary = step.Detail + ". No log of the job could be read."
		}
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Give unstick the job's output.", Command: "unstick LOG"}
	default:
		j.concludeAsMember(result)
		j.allowForUnseen(result)
	}
	if j.Separate != nil && !result.Provisional {
		result.Summary = strings.TrimSpace(fmt.Sprintf("%s These nodes run %s, with a rank 0 on each of %s. Name one job's nodes to have them compared.",
			result.Summary, verdict.Count(len(j.Separate), "separate job"), verdict.FoldHosts(j.Separate)))
	}
}

// speaker is the member that is furthest from clear, among those that know most of the job.
func (j *whole) speaker() *member {
	concern := func(m *member) int {
		representative := (m.Job != nil) == j.live && (m != j.logs || !j.live)
		unclear := m.result.Verdict != verdict.Clear && (m == j.logs || j.lead != j.logs)
		return byPriority(representative, unclear, m.slowed, j.live && m.own.Verdict != verdict.Clear)
	}
	speaker := j.lead
	for _, m := range j.members {
		if concern(m) > concern(speaker) {
			speaker = m
		}
	}
	return speaker
}

// concludeAsMember takes the speaker's words, and makes them speak of all nodes.
func (j *whole) concludeAsMember(result *verdict.Result) {
	speaker := j.speaker()
	said := speaker.result
	if len(said.Causes) > 0 { // the other nodes have ruled them out
		said.Causes, said.Verdict, said.Next = nil, verdict.Inconclusive, nil
		speaker.conclude(&said)
	}
	result.Verdict, result.Title, result.Summary, result.Next = said.Verdict, said.Title, said.Summary, said.Next
	var alike []string
	for _, m := range j.members {
		if m != j.logs && m.result.Title == said.Title && m.result.Summary == said.Summary && m.own.Verdict == speaker.own.Verdict {
			alike = append(alike, m.host())
		}
	}
	nodes := verdict.Count(len(j.nodes), "node")
	switch {
	case speaker == j.logs || len(j.nodes) == 1:
	case said.Verdict == verdict.Clear && j.tree.Symptom == playbooks.NodeCheck:
		result.Title, result.Summary = "All "+nodes+" are fit to run a job", idleAndPassed
		if len(result.Notes) > 0 {
			result.Summary = idleWithNote + withWhere(result.Notes[0])
		} else if len(alike) > 0 && strings.Contains(said.Summary, "not checked") {
			result.Summary = said.Summary
		}
	case speaker.slowed && len(result.Notes) > 0:
		result.Summary = withWhere(result.Notes[0])
	case said.Title == noBottleneckHere:
		result.Title, result.Summary = "No bottleneck on any node", needsFasterLinks
	case speaker.LacksGPUs() && speaker.NodeCheck():
		result.Title, result.Summary = "No GPUs on "+verdict.FoldHosts(alike), "There is no GPU job there, and none could run."
	case said.Title == noJobHere:
		result.Title, result.Summary = "No job is running on these nodes", "The nodes themselves look fit to run one."
	case !j.everywhere(len(alike)) && len(alike) < len(j.nodes) && said.Verdict != verdict.Clear:
		result.Summary = j.retold(said.Summary, speaker, alike, nil, true)
	}
	if result.Next != nil && j.alreadyDone(*result.Next) {
		result.Next = j.nextForAll()
	} else if result.Next != nil {
		result.Next = new(j.placedAdvice(*result.Next, speaker, nil))
	}
}

func withWhere(note verdict.Cause) string {
	if len(note.Hosts) == 1 && !strings.Contains(note.Summary, note.Hosts[0]) {
		return "On " + note.Hosts[0] + ": " + note.Summary
	}
	return note.Summary
}

// allowForUnseen keeps a job from being called clear for the sake of the nodes that answered.
func (j *whole) allowForUnseen(result *verdict.Result) {
	absent := j.absent()
	if absent == "" {
		return
	}
	if result.Verdict == verdict.Clear || result.Symptom == playbooks.Slow && j.live {
		result.Title, result.Summary = "Nothing wrong on the nodes that were seen", ""
	}
	result.Verdict, result.Summary = verdict.Inconclusive, strings.TrimSpace(result.Summary+" "+absent+".")
	if j.live || j.lead != j.logs {
		result.Next = j.reachTheRest()
	}
}

// absent says which nodes were not seen, if any.
func (j *whole) absent() string {
	var parts []string
	for _, absence := range j.failed {
		parts = append(parts, absence.String())
	}
	if unnamed := j.Spans() - len(j.Snapshot.Contacts); unnamed > 0 && j.live && !j.Complete && len(j.open) == 0 {
		parts = append(parts, verdict.Count(unnamed, "more node")+" of the job")
	}
	if len(parts) == 0 {
		return ""
	}
	return notSeen + strings.Join(parts, ", ")
}

// contactCommands show why a node does not answer.
var contactCommands = map[facts.Via]string{facts.ViaSSH: "ssh %s true", facts.ViaSlurm: "scontrol show node %s", facts.ViaKube: "kubectl describe pod %s"}

// reachTheRest is the way to see the first of the nodes that were not.
func (j *whole) reachTheRest() *verdict.Advice {
	if len(j.failed) == 0 {
		return &verdict.Advice{Kind: verdict.Test, Text: fmt.Sprintf("Give unstick all %s of the job.", verdict.Count(j.Spans(), "node"))}
	}
	first := j.failed[0]
	host, advice := first.Hosts[0], &verdict.Advice{Kind: verdict.Test}
	switch first.Barrier {
	case facts.NotAllowed:
		advice.Text = "Run this as a user who has access to " + host + ", such as the job's owner."
	case facts.HostKey:
		advice.Text = "Log in to " + host + " once by hand, and check its host key."
	case facts.UnknownName:
		advice.Text = "Check the spelling of " + host + "."
	case facts.Architecture, facts.NoPlace:
		advice.Text = "Install unstick on " + host + ", in a folder on its PATH."
		return advice
	default:
		advice.Text = "See why " + host + " does not answer."
	}
	if cluster := j.Snapshot.Cluster.Latest(); cluster != nil && contactCommands[cluster.Via] != "" {
		advice.Command = fmt.Sprintf(contactCommands[cluster.Via], shellescape.Quote(host))
	}
	return advice
}

// nextForAll is the cheapest way to learn more once every node that can be reached has been examined.
func (j *whole) nextForAll() *verdict.Advice {
	switch {
	case j.absent() != "":
		return j.reachTheRest()
	case j.Symptom == playbooks.Slow:
		return &verdict.Advice{Kind: verdict.Test, Text: "See what the job's collectives should cost on these nodes.", Command: "unstick model"}
	}
	target := "--ssh " + j.hostList()
	if id := j.logs.values["slurm_job"]; id != "" {
		target = "--slurm-job " + shellescape.Quote(id)
	} else if j.Joined.Launcher() == facts.Kubernetes {
		target = "--kube SELECTOR"
	}
	return &verdict.Advice{Kind: verdict.Test, Text: "Test the network between the nodes.", Command: "unstick test net " + target}
}

// unseen folds the nodes that did not answer, and what access kept from us on the others, into one line.
func (j *whole) unseen() *verdict.Advice {
	var first *member
	var hosts []string
	for _, m := range j.members {
		if hidden := m.result.Unseen; hidden != nil {
			first = cmp.Or(first, m)
			if hidden.Text == first.result.Unseen.Text {
				hosts = append(hosts, m.host())
			}
		}
	}
	absent := j.absent()
	switch {
	case first == nil && absent == "":
		return nil
	case first == nil:
		return &verdict.Advice{Kind: verdict.Test, Text: absent + ".", Command: j.reachTheRest().Command}
	}
	where := verdict.FoldHosts(hosts)
	if j.everywhere(len(hosts)) {
		where = "every node"
	}
	advice := *first.result.Unseen
	advice.Text = fmt.Sprintf("%s on %s.", strings.TrimSuffix(advice.Text, "."), where)
	if absent != "" {
		advice.Text = absent + "; " + strings.TrimPrefix(advice.Text, notSeen)
	}
	if advice.Command != "" && len(hosts) > 1 {
		advice.Text += " Run this on " + first.host() + "."
	}
	return &advice
}
