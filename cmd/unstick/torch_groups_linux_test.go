package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

// TestTorchGroupsLab hangs a real job of four ranks in three process groups.
func TestTorchGroupsLab(t *testing.T) {
	needLab(t)
	for _, test := range []struct{ scenario, want, says string }{
		// The default group misses ranks 2 and 3, but rank 2 only waits for rank 3 in their pair.
		{"groups-stall", "confirmed collective.rank-absent 3", "where rank 2 waits"},
		{"groups-deadlock", "likely collective.mismatch", "deadlock"},
		{"groups-healthy", "", ""},
	} {
		t.Run(test.scenario, func(t *testing.T) {
			t.Parallel()
			out := t.TempDir()
			runScript(t, nil, "../../testdata/lab/torch/run.sh", test.scenario, out, "true")
			for _, folders := range [][]string{{"logs", "pickle"}, {"logs", "json"}, {"logs", "pickle", "stacks"}} {
				args := []string{"check", "--offline", "--format", "json"}
				for _, folder := range folders {
					args = append(args, filepath.Join(out, folder))
				}
				var result verdict.Result
				if said, _ := exec.Command(binary, args...).Output(); json.Unmarshal(said, &result) != nil {
					t.Fatalf("%v: no result: %s", folders, said)
				}
				right := result.Symptom == "" && len(result.Causes) == 0
				if test.want != "" {
					right = answerOf(result, false) == test.want && strings.Contains(result.Causes[0].Summary, test.says)
					for _, other := range result.Causes[min(1, len(result.Causes)):] {
						right = right && len(other.Ranks) == 0
					}
				}
				if !right {
					t.Errorf("%v: got %q, want %q\n%+v", folders, answerOf(result, false), test.want, result.Causes)
				}
			}
		})
	}
}
