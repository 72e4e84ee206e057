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

// notableLast orders the statuses of a step on several nodes.
var notableLast = []verdict.Status{verdict.Skipped, verdict.Pass, verdict.Unknown, verdict.Pending, verdict.Suspect, verdict.Fail}

// trace gives the fleet's steps, and then the tree's.
func (j *whole) trace(result *verdict.Result) {
	for i, from := range j.book.Fleet {
		outcome := j.all.outcomes[i]
		step := j.all.newStep(from, outcome, *result)
		j.all.fill(&step, from, outcome, verdict.Result{Tree: result.Tree, RuledOut: result.RuledOut})
		unsettled := step.Status == verdict.Unknown || step.Status == verdict.Skipped && len(j.Nodes) == 0
		if outcome.Status == verdict.Pending || unsettled && result.Provisional {
			step.Status, step.Detail = verdict.Pending, ""
		}
		if step.Status == verdict.Pending && !result.Provisional {
			step.Status, step.Detail = verdict.Unknown, cmp.Or(outcome.Detail, noSecondSample)
		}
		step.Command = strings.ReplaceAll(step.Command, "HOSTS", j.hostList())
		result.Steps = append(result.Steps, step)
	}
	culprits := map[string]bool{}
	if len(result.Causes) > 0 {
		for _, host := range result.Causes[0].Hosts {
			culprits[host] = true
		}
	}
	for i := range j.tree.Steps {
		result.Steps = append(result.Steps, j.treeStep(i, *result, culprits))
	}
	next := playbooks.End
	for i, step := range slices.Backward(result.Steps) {
		result.Steps[i].Next = ""
		if step.Status != verdict.Skipped {
			result.Steps[i].Next, next = next, step.ID
		}
	}
}

// hostList is for pdsh, unless the names do not fold into a short list.
func (j *whole) hostList() string {
	var hosts []string
	for name := range j.Snapshot.Contacts {
		hosts = append(hosts, string(name))
	}
	list := strings.ReplaceAll(verdict.FoldHosts(hosts), ", ", ",")
	if cluster := j.Snapshot.Cluster.Latest(); list == "" || strings.Contains(list, " ") || cluster != nil && cluster.Via == facts.ViaKube {
		return "HOSTS"
	}
	return shellescape.Quote(list)
}

// mostNotable gives the member whose outcome of a step is the one to show.
func (j *whole) mostNotable(i int, result verdict.Result, culprits map[string]bool) *member {
	shown, mostLevel, mostRest := j.lead, -1, 0
	for _, m := range j.members {
		step := &m.result.Steps[i]
		found := slices.ContainsFunc(step.Found, func(id string) bool { return isRanked(result, id) })
		level := slices.Index(notableLast, step.Status)
		// The logs cannot answer for a live node, nor an idle node for the job.
		unsure := step.Status == verdict.Unknown || step.Status == verdict.Suspect && m == j.logs
		unlikeLead := j.lead.HasSubject() && (m.Job == nil) != (j.lead.Job == nil)
		if unsure && !found && unlikeLead {
			level = 0
		}
		if rest := byPriority(found, culprits[m.host()], m == j.lead); cmp.Or(level-mostLevel, rest-mostRest) > 0 {
			shown, mostLevel, mostRest = m, level, rest
		}
	}
	return shown
}

// treeStep shows the most notable member's outcome, and how many nodes agree.
func (j *whole) treeStep(i int, result verdict.Result, culprits map[string]bool) verdict.Step {
	shown := j.mostNotable(i, result, culprits)
	from, step := j.tree.Steps[i], shown.result.Steps[i]
	step.Command, step.Evidence = shown.stepCommand(from), j.addEvidence(nil, shown, step.Evidence)
	step.RuledOut = slices.DeleteFunc(slices.Clone(step.RuledOut), func(id string) bool { return !slices.Contains(result.RuledOut, id) })
	explained := isExplained(result)
	claimed := len(step.Found) > 0
	step.Found = nil
	for _, id := range slices.Concat(shown.result.Steps[i].Found, j.foundAt[i]) {
		if isRanked(result, id) && !slices.Contains(step.Found, id) {
			step.Found = append(step.Found, id)
		}
	}
	switch {
	case len(j.Nodes) == 0 && result.Provisional && !j.logs.HasSubject():
		step.Status, step.Detail = verdict.Pending, ""
	case step.Question != nil && step.Question.Given == "" && explained:
		step.Status, step.Detail, step.Question = verdict.Skipped, causeIsKnown, nil
	case from.Question != nil || step.Status == verdict.Skipped || step.Status == verdict.Pending:
	default:
		step.Detail = j.agreement(i, shown)
		if step.Status == verdict.Fail && claimed && step.Found == nil {
			step.Status = verdict.Suspect
			if explained {
				step.Detail = effectOfCause + step.Detail
			}
		}
	}
	return step
}

// byPriority gives a score in which each condition counts for more than all that follow it.
func byPriority(conditions ...bool) (score int) {
	for _, holds := range conditions {
		score = 2*score + oneIf(holds)
	}
	return score
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

// agreement gives a step's detail on one node, and says how many had the same outcome.
func (j *whole) agreement(i int, shown *member) string {
	step := shown.result.Steps[i]
	if shown == j.logs || len(j.nodes) == 1 {
		return step.Detail
	}
	var nodes, agree, alike int
	for _, m := range j.members {
		if other := &m.result.Steps[i]; m != j.logs {
			same := other.Status == step.Status
			nodes, agree, alike = nodes+1, agree+oneIf(same), alike+oneIf(same && other.Detail == step.Detail)
		}
	}
	detail := strings.TrimSuffix(strings.TrimSuffix(step.Detail, "; other nodes are unseen"), "; others are unseen")
	if alike < nodes {
		detail = shown.host() + ": " + detail
	}
	if agree == nodes {
		return fmt.Sprintf("%s (%s)", detail, verdict.Count(nodes, "node"))
	}
	return fmt.Sprintf("%s (%s of %s)", detail, verdict.Thousands(agree), verdict.Count(nodes, "node"))
}
