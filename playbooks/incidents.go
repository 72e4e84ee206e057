package playbooks

import (
	"bytes"
	"fmt"
	"iter"

	"unstick/probes/facts"
)

// Incident is a recording of the real probes on a real fault, unless its story says that it is simulated.
type Incident struct {
	Name    string `yaml:"name"`
	Story   string `yaml:"story"`   // as the user would report it
	Cause   string `yaml:"cause"`   // empty for a healthy job
	Symptom string `yaml:"symptom"` // if the user must state it
	// Scenario, NCCL and Node say how the lab makes the recording. A simulated incident has none.
	Scenario string `yaml:"scenario"`
	NCCL     string `yaml:"nccl"`
	Node     string `yaml:"node"`
}

// Incidents lists the recordings, the best for a first look first.
func Incidents() ([]Incident, error) { return readLists[Incident](embedded, "incidents/*.yaml") }

// Updates yields the facts in the order in which they arrived.
func (i Incident) Updates() iter.Seq2[facts.Snapshot, error] {
	data, err := embedded.ReadFile("incidents/" + i.Name + ".jsonl")
	if err != nil {
		return func(yield func(facts.Snapshot, error) bool) {
			yield(facts.Snapshot{}, fmt.Errorf("incident %s has no recording", i.Name))
		}
	}
	return facts.Decode(bytes.NewReader(data))
}
