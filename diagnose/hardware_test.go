package diagnose

import (
	"os"
	"testing"

	"unstick/probes/facts"
)

// The recordings come from a virtual machine with one H100, under PyTorch.
func TestRecordingsOfARealGPU(t *testing.T) {
	for _, test := range []struct{ name, symptom, want string }{
		{"idle", "", "clear"},
		{"computing", "", "clear"},
		{"computing", "slow", "inconclusive"},
		{"two-ranks", "", "clear"},
	} {
		file, err := os.Open("../testdata/h100/" + test.name + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		s := scene{symptom: test.symptom}
		for update, err := range facts.Decode(file) {
			if err != nil {
				t.Fatal(err)
			}
			s.Snapshot = s.Merge(update)
		}
		result := s.walk(t)
		if name := s.Nodes[0].GPUs.Latest().List[0].Name; !meets(result, test.want) || name != "NVIDIA H100 80GB HBM3" {
			t.Errorf("%s with the symptom %q: got %s on %s\n%s", test.name, test.symptom, outline(result), name, result.Summary)
		}
	}
}
