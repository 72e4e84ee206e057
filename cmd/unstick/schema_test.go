package main

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict/verdicttest"
	"unstick/playbooks"
)

// checkJSON holds each document that a command has printed to its schema. Other output passes, and so does JSON that
// names no schema.
func checkJSON(args []string, printed string) error {
	name := "result"
	if len(args) > 0 && slices.Contains([]string{"explain", "topology", "model"}, args[0]) {
		name = args[0]
	}
	if !strings.HasPrefix(printed, "{") || !strings.Contains(printed, `"schema":`) {
		return nil
	}
	for documents := json.NewDecoder(strings.NewReader(printed)); documents.More(); {
		var document json.RawMessage
		if err := documents.Decode(&document); err != nil {
			return err
		}
		if err := verdicttest.Check("../../docs/"+name+".schema.json", document); err != nil {
			return err
		}
	}
	return nil
}

func TestEveryDemoFitsTheSchema(t *testing.T) {
	t.Parallel()
	incidents, err := playbooks.Incidents()
	if err != nil {
		t.Fatal(err)
	}
	for _, incident := range incidents {
		printed, err := exec.Command(binary, "demo", incident.Name, "--format", "json").Output()
		if err != nil {
			t.Fatal(err)
		}
		verdicttest.Conform(t, "../../docs/result.schema.json", printed)
	}
}
