package diagnose

import (
	"os"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// onH100 gives a recording from a virtual machine with one H100, under PyTorch.
func onH100(t *testing.T, name, symptom string) *scene {
	t.Helper()
	file, err := os.Open("../testdata/h100/" + name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s := scene{symptom: symptom}
	for update, err := range facts.Decode(file) {
		if err != nil {
			t.Fatal(err)
		}
		s.Snapshot = s.Merge(update)
	}
	return &s
}

func TestRecordingsOfARealGPU(t *testing.T) {
	for _, test := range []struct{ name, symptom, want string }{
		{"idle", "", "clear"},
		{"computing", "", "clear"},
		{"computing", "slow", "inconclusive"},
		{"tcp", "", "clear"},
		{"tcp", "slow", "possible net.socket-fallback"},
		{"one-core", "", "note host.cpu-affinity"},
		{"forced-protocol", "", "note collective.forced-algorithm"},
		{"rank-sleeps", "", "likely collective.rank-absent"},
		{"rank-sleeps", "run-hang", "confirmed collective.rank-absent"},
		{"rank-raises", "", "likely job.rank-crashed"},
		{"rank-broadcasts", "", "possible collective.mismatch"},
		{"hold-false", "", "likely gds.container"},
	} {
		s := onH100(t, test.name, test.symptom)
		result := s.walk(t)
		if name := s.Nodes[0].GPUs.Latest().List[0].Name; !meets(result, test.want) || name != "NVIDIA H100 80GB HBM3" {
			t.Errorf("%s with the symptom %q: got %s on %s\n%s", test.name, test.symptom, outline(result), name, result.Summary)
		}
	}
}

func TestMadeUpSpeedsAreNoCeiling(t *testing.T) {
	for _, test := range []struct {
		kind    string
		speed   int
		ceiling bool
	}{{"veth", 10_000, false}, {"veth", 100_000, false}, {"device", 10_000, false}, {"device", 100_000, true}} {
		s := onH100(t, "tcp", "slow")
		each(s.network().Links, func(links *facts.Links) {
			for i := range links.List {
				if link := &links.List[i]; link.Name == "veth0" {
					link.Kind, link.Speed = test.kind, test.speed
				}
			}
		})
		result := s.walk(t)
		if strings.Contains(result.Summary, "at most") != test.ceiling || result.Rates[0].Limit > 0 != test.ceiling {
			t.Errorf("%+v: got a limit of %v and %q", test, result.Rates[0].Limit, result.Summary)
		}
	}
}

func says(result verdict.Result, words string) bool {
	return slices.ContainsFunc(result.Steps, func(step verdict.Step) bool { return strings.Contains(step.Detail, words) })
}

func TestARankThatHasFailedIsNotAtWork(t *testing.T) {
	if result := onH100(t, "rank-raises", "").walk(t); says(result, "is reading") {
		t.Errorf("its reads count as work: %+v", result.Steps)
	}
}

func TestLogsOfARealGPU(t *testing.T) {
	for name, want := range map[string]string{"rank-sleeps": "collective.rank-absent", "rank-raises": "job.rank-crashed", "rank-broadcasts": "collective.mismatch"} {
		var both []byte
		for _, file := range []string{"rank0.log", "rank1.log"} {
			log, err := os.ReadFile("../testdata/h100/" + name + "/" + file)
			if err != nil {
				t.Fatal(err)
			}
			both = append(both, log...)
		}
		// Each rank entered five collectives.
		if result := walkLog(t, both); !meets(result, "fault") || result.Causes[0].ID != want || says(result, "collective #1 ") {
			t.Errorf("%s: got %s\n%+v", name, outline(result), result.Steps)
		}
	}
}
