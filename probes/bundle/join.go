package bundle

import (
	"cmp"
	"fmt"

	"unstick/probes/facts"
)

const oneTable = "Capture one node with --aliases FILE, then the others with that file or a copy of it. Or capture all with --no-aliases, or all at once with --ssh, --slurm-job or --kube"

// Join makes a whole job of the bundles that its nodes saved. names are for messages.
func Join(names []string, bundles []*Bundle) (*Bundle, error) {
	if len(bundles) == 1 {
		return bundles[0], nil
	}
	whole, first := &Bundle{Header: bundles[0].Header}, bundles[0]
	snapshots, holder := make([]facts.Snapshot, len(bundles)), map[facts.Host]int{}
	for i, saved := range bundles {
		switch aliased := saved.Snapshot.Aliased; {
		case saved.Snapshot.Dictated:
			return nil, fmt.Errorf("%s holds answers and no node's facts, so it opens by itself", names[i])
		case aliased != first.Snapshot.Aliased:
			return nil, fmt.Errorf("of %s and %s only one has aliases, so their names cannot be matched. %s", names[0], names[i], oneTable)
		case aliased && saved.Table == "":
			return nil, fmt.Errorf("%s does not say which table its aliases are from, so its names cannot be matched. %s", names[i], oneTable)
		case aliased && saved.Table != first.Table:
			return nil, fmt.Errorf("%s and %s have aliases from different tables, so their names cannot be matched. %s", names[0], names[i], oneTable)
		}
		for _, node := range saved.Snapshot.Nodes {
			if earlier, again := holder[node.Host]; again {
				return nil, fmt.Errorf("%s and %s both hold the node %s: leave one out, or see what changed with check --compare", names[earlier], names[i], node.Host)
			}
			holder[node.Host] = i
		}
		snapshots[i], whole.Symptom = saved.Snapshot, cmp.Or(whole.Symptom, saved.Symptom)
	}
	whole.Snapshot = facts.Join(snapshots)
	// Logs alone are judged as logs, and not as a job none of whose nodes answered.
	if len(whole.Snapshot.Contacts) == 0 && whole.Snapshot.Cluster.Latest().Via == facts.ViaBundles {
		whole.Snapshot.Cluster = facts.Fact[facts.Cluster]{}
	}
	return whole, nil
}
