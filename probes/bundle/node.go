package bundle

import (
	"encoding/json"

	"unstick/probes/facts"
)

// AdmitNode reads the JSON of one node that has come from another machine, and holds it to what a bundle is held to.
func AdmitNode(text []byte) (facts.Node, error) {
	if err := checkSize(text); err != nil {
		return facts.Node{}, err
	}
	nodes := make([]facts.Node, 1)
	if err := json.Unmarshal(text, &nodes[0]); err != nil {
		return facts.Node{}, err
	}
	err := admit(&Bundle{Snapshot: facts.Snapshot{Nodes: nodes}})
	return nodes[0], err
}
