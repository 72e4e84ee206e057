package diagnose

import (
	"cmp"
	"slices"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// whole holds the diagnosis of a whole job while it is made.
type whole struct {
	*rules.Fleet
	book    *playbooks.Book
	tree    *playbooks.Tree  // of the job's symptom
	nodes   []*member        // as in Fleet.Nodes
	logs    *member          // all of them joined
	members []*member        // those of the above that have a part in the job
	lead    *member          // the one that stands for it
	live    bool             // some node runs it
	foundAt map[int][]string // the members' causes, by the index of the tree's step
	// all has the outcomes of the fleet's own steps, and then one with what the members found.
	all    *walk
	failed []rules.Absence // the nodes that did not answer
	open   []string        // and those that still may
}

// member is the walk of one node, or of the joined logs.
type member struct {
	*walk
	index   int               // into Fleet.Nodes, or noNode
	own     verdict.Result    // what it makes of itself
	faults  []verdict.Finding // and the faults among that
	result  verdict.Result    // for the job's symptom
	outside bool              // it was named, but has no part in the job
}

const noNode = -1

func (m *member) host() string { return string(m.Subject.Host) }

func walkWhole(book *playbooks.Book, snapshot facts.Snapshot, symptom string) verdict.Result {
	j := &whole{Fleet: rules.NewFleet(book, snapshot, symptom), book: book}
	j.failed, j.open = j.Absences()
	j.nodes, j.logs = make([]*member, len(j.Nodes)), newMember(book, j.Joined, noNode, symptom)
	j.EachNode(func(i int) { j.nodes[i] = newMember(book, j.Nodes[i], i, symptom) })
	j.chooseMembers()
	j.chooseSymptom()
	j.logs.follow(j.tree, j.Symptom)
	j.EachNode(func(i int) { j.nodes[i].follow(j.tree, j.Symptom) })

	result := newResult(j.Symptom, j.Describe(), true)
	result.Tree, result.Provisional = j.tree.Symptom, j.provisional()
	result.RuledOut = j.gather()
	j.rank(&result)
	j.trace(&result)
	j.addDetails(&result)
	j.conclude(&result)
	result.Nodes = j.groups(result)
	j.addHangViews(&result)
	handing := *j.lead.walk
	handing.snapshot = snapshot
	handing.handOver(&result)
	return result
}

func newMember(book *playbooks.Book, c *rules.Case, index int, symptom string) *member {
	m := &member{walk: newWalk(book, c, symptom), index: index}
	m.part = ofJob
	if index != noNode {
		m.values[playbooks.ThisNode] = m.host()
	}
	m.own = m.judge(symptom)
	m.Forget()
	m.faults = slices.DeleteFunc(slices.Clone(m.kept), func(f verdict.Finding) bool { return !m.isFault(f) })
	return m
}

// follow judges the member again, if the job's symptom is not the one that it saw.
func (m *member) follow(tree *playbooks.Tree, symptom string) {
	m.result = m.own
	if m.tree == tree && m.own.Symptom == symptom {
		return
	}
	m.tree, m.slow, m.slowed = tree, symptom == playbooks.Slow, false
	m.runRules()
	m.result = m.judge(symptom)
	m.Forget()
}

// chooseMembers leaves out the idle nodes of a list that is longer than the job.
func (j *whole) chooseMembers() {
	j.live = slices.ContainsFunc(j.Nodes, func(c *rules.Case) bool { return c.Job != nil })
	allSeen := j.AllRanksSeen()
	for _, m := range j.nodes {
		m.outside = allSeen && m.Job == nil
		if !m.outside {
			j.members = append(j.members, m)
		}
	}
	if j.logs.HasSubject() || len(j.members) == 0 {
		j.members = append(j.members, j.logs)
	}
	j.lead = j.members[len(j.members)-1]
	if i := slices.IndexFunc(j.members, func(m *member) bool { return m.Job != nil }); i >= 0 {
		j.lead = j.members[i]
	} else if j.lead != j.logs {
		j.lead = j.members[0]
	}
}

// chooseSymptom follows whoever has the surest fault, or else most of those that see a symptom, or else the scheduler.
func (j *whole) chooseSymptom() {
	type view struct {
		tree    *playbooks.Tree
		symptom string
	}
	type support struct{ strength, seen, members int }
	votes, best := map[view]support{}, view{j.lead.tree, j.lead.own.Symptom}
	for _, m := range j.members {
		idle := m.NodeCheck() && m.tree.Symptom == playbooks.NodeCheck
		// A log that ends in start-up says less than the live ranks do.
		outranked := m == j.logs && j.live && len(m.faults) == 0 && m.own.Symptom == playbooks.InitHang
		if idle || outranked {
			continue
		}
		seen := view{m.tree, m.own.Symptom}
		vote := support{votes[seen].strength, min(len(seen.symptom), 1), votes[seen].members + 1}
		if len(m.faults) > 0 && !m.faults[0].LastResort {
			vote.strength = max(vote.strength, m.faults[0].Confidence.Strength())
		}
		votes[seen] = vote
		if rival := votes[best]; cmp.Or(vote.strength-rival.strength, vote.seen-rival.seen, vote.members-rival.members) > 0 {
			best = seen
		}
	}
	j.tree, j.Symptom = best.tree, cmp.Or(j.Symptom, best.symptom)
	j.runFleetRules()
	if seen := j.fleetSymptom(); j.Symptom == "" && seen != "" {
		j.tree, j.Symptom = j.book.Tree(seen), seen
		j.runFleetRules()
	}
}

func (j *whole) runFleetRules() {
	j.all = &walk{
		Case: j.Joined, book: j.book, snapshot: j.Joined.Snapshot(), values: j.logs.values, accepted: new([]verdict.Finding), part: wholeJob,
		slow: j.Symptom == playbooks.Slow, tree: &playbooks.Tree{Symptom: j.tree.Symptom, Steps: slices.Concat(j.book.Fleet, j.tree.Steps)},
	}
	for _, step := range j.book.Fleet {
		j.all.outcomes = append(j.all.outcomes, j.placed(rules.FleetRules[step.Rule](j.Fleet)))
	}
	j.all.accept()
}

// fleetSymptom is what the fleet's own steps show. A fault alone shows a job that cannot start, unless it has.
func (j *whole) fleetSymptom() string {
	for _, outcome := range j.all.outcomes {
		if outcome.Symptom != "" {
			return outcome.Symptom
		}
	}
	switch {
	case j.tree.Symptom == playbooks.NodeCheck, !slices.ContainsFunc(j.all.findings(), j.all.isFault):
		return ""
	case j.tree.Symptom == playbooks.InitHang && j.lead.AnyStarted() && !j.lead.StillStarting():
		return playbooks.RunHang
	}
	return j.tree.Symptom
}

func (j *whole) provisional() bool {
	return len(j.open) > 0 || j.Snapshot.Now.IsZero() || j.Snapshot.Cluster.State == facts.Pending || j.Snapshot.Logs.State == facts.Pending ||
		slices.ContainsFunc(j.nodes, func(m *member) bool { return m.own.Provisional })
}

// addDetails takes what belongs to one node, such as its rates, from the first culprit.
func (j *whole) addDetails(result *verdict.Result) {
	if len(result.Causes) > 0 {
		if culprit := j.firstAnswering(result.Causes[0].Hosts); culprit != nil && (culprit.Job != nil || !j.live) {
			j.lead = culprit
		}
	}
	for _, rate := range j.lead.Rates() {
		rate.Group += " on " + j.lead.host()
		result.Rates = append(result.Rates, rate)
	}
	result.Chain, result.Meanwhile = j.all.chain(result.Steps), j.lead.meanwhile(*result)
	result.Unseen, result.Unread, result.Benchmarks = j.unseen(), j.logs.result.Unread, j.logs.result.Benchmarks
}

func (j *whole) firstAnswering(hosts []string) *member {
	for _, host := range hosts {
		if i, answered := j.Find(host); answered {
			return j.nodes[i]
		}
	}
	return nil
}

func (j *whole) addHangViews(result *verdict.Result) {
	cause, hangs := hangToShow(*result)
	if !hangs {
		return
	}
	outcomes := slices.Clone(j.all.outcomes)
	for _, m := range j.members {
		for _, outcome := range m.outcomes {
			if len(outcome.States) > 0 {
				outcomes = append(outcomes, outcome)
			}
		}
	}
	result.RankMap = j.RankMap(cause, outcomes, result.Symptom == playbooks.InitHang)
	result.Timeline = j.Timeline(cause, result.RankMap)
}
