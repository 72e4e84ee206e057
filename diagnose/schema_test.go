package diagnose

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/diagnose/verdict/verdicttest"
	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

// The command line's scripts and the labs hold what they print to the schema too.
func TestResultsFitTheSchema(t *testing.T) {
	book, tried := loadBook(t), 0
	try := func(name string, walk func() verdict.Result) {
		if tried++; !sample(tried) {
			return
		}
		text, err := json.Marshal(walk())
		if err == nil {
			err = verdicttest.Check("../docs/result.schema.json", text)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	incidents, err := playbooks.Incidents()
	if err != nil {
		t.Fatal(err)
	}
	for _, incident := range incidents {
		var snapshot facts.Snapshot
		for update := range incident.Updates() { // provisional results too
			snapshot = snapshot.Merge(update)
			try(incident.Name, func() verdict.Result { return Walk(book, snapshot, incident.Symptom) })
		}
		try(incident.Name+", compared", func() verdict.Result {
			result := Walk(book, snapshot, incident.Symptom)
			result.Comparison = new(Compare(book, recorded(t, "healthy").Snapshot, snapshot))
			return result
		})
	}
	drills, err := playbooks.Drills()
	if err != nil {
		t.Fatal(err)
	}
	for _, drill := range drills {
		try(drill.Name, func() verdict.Result {
			saved, err := bundle.Open("../playbooks/" + drill.Bundle)
			if err != nil {
				t.Fatal(err)
			}
			return Walk(book, saved.Snapshot, drill.Symptom)
		})
	}
	for _, test := range logCases(t) {
		try(test.Name, func() verdict.Result { return walkLog(t, test.Data) })
	}
	for _, test := range liveCases {
		try(test.name, func() verdict.Result { s := recorded(t, test.incident); test.change(s); return s.walk(t) })
	}
	for _, test := range slices.Concat(slowCases, fabricCases) {
		try(test.name, func() verdict.Result { s := slowScene(t, test.node); test.change(s); return s.walk(t) })
	}
	for _, test := range wholeCases {
		try(test.name, func() verdict.Result { return Walk(book, test.make(nodetest.Fleet(t, largeNode, 4)), test.symptom) })
	}
	pairs, err := os.ReadDir("../testdata/pairs")
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range pairs {
		try(pair.Name(), func() verdict.Result { return recordedPair(t, pair.Name()).walk(t) })
	}
	for _, symptom := range playbooks.Symptoms {
		try("nothing, for "+symptom, func() verdict.Result { return Walk(book, facts.Snapshot{}, symptom) })
		try("a new dictation of "+symptom, func() verdict.Result { return Walk(book, facts.Snapshot{Dictated: true}, symptom) })
		try("a dictation of "+symptom, func() verdict.Result { result, _, _ := converse(t, symptom, "net.firewall"); return result })
	}
}
