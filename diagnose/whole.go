package diagnose

import (
	"cmp"
	"slices"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

func walkWhole(book *playbooks.Book, snapshot facts.Snapshot, symptom string) verdict.Result {
	fleet := rules.NewFleet(book, snapshot, symptom)
	walks := []*walk{}
	for _, c := range append(slices.Clone(fleet.Nodes), fleet.Joined) {
		walks = append(walks, newWalk(book, c, symptom))
	}
	lead := walks[0]
	for _, w := range walks {
		if seen := w.seenSymptom(); fleet.Symptom == "" && seen != "" && seen != playbooks.NodeCheck {
			lead, fleet.Symptom = w, seen
		}
	}
	all := *lead
	all.tree, all.outcomes = &playbooks.Tree{Symptom: lead.tree.Symptom, Steps: slices.Concat(book.Fleet, lead.tree.Steps)}, nil
	all.tree.Steps[len(book.Fleet)-1].Next = lead.tree.Steps[0].ID
	for _, step := range book.Fleet {
		all.outcomes = append(all.outcomes, rules.FleetRules[step.Rule](fleet))
	}
	all.outcomes = append(all.outcomes, lead.outcomes...)
	for _, w := range walks {
		if w != lead {
			w.tree = lead.tree
			w.runRules()
			for i, outcome := range w.outcomes {
				to := &all.outcomes[len(book.Fleet)+i]
				to.Findings = slices.Concat(to.Findings, outcome.Findings)
			}
		}
	}
	for i := range all.outcomes {
		all.settle(&all.outcomes[i])
	}
	result := all.finish(cmp.Or(symptom, fleet.Symptom))
	for i, cause := range result.Causes {
		result.Causes[i].Advice = append(cause.Advice, fleet.KeepOut(cause)...)
	}
	differences := fleet.Differences()
	for _, node := range snapshot.Nodes {
		group := verdict.NodeGroup{Hosts: []string{string(node.Host)}, State: verdict.NodeUsual, Differences: differences[node.Host]}
		if len(result.Causes) > 0 && slices.Contains(result.Causes[0].Hosts, string(node.Host)) {
			group.State = verdict.NodeCulprit
		}
		result.Nodes = append(result.Nodes, group)
	}
	return result
}
