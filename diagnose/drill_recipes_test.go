package diagnose

import (
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/facts"
)

var recordWith = flag.String("record-with", "", "record the drills' bundles anew, with this unstick")

// A recipe brings an incident about, and gives its facts.
type recipe func(t *testing.T, symptom string) facts.Snapshot

var recipes = map[string]recipe{
	"missing-rank":    inNCCLLab("missing-rank", "b"),
	"firewall":        inNCCLLab("firewall-drop", "a"),
	"healthy":         inNCCLLab("healthy-cluttered", "a"),
	"rank-sleeps":     fromFiles("../testdata/h100/rank-sleeps", "."),
	"rank-raises":     fromFiles("../testdata/h100/rank-raises", "."),
	"rank-broadcasts": fromFiles("../testdata/h100/rank-broadcasts", "."),
	"ib-disabled":     inNCCLLab("ib-disabled", "a"),
}

// TestRecordDrills is run by testdata/lab/record-drills.sh.
func TestRecordDrills(t *testing.T) {
	drills, err := playbooks.Drills()
	if err != nil {
		t.Fatal(err)
	}
	if len(recipes) != len(drills) {
		t.Errorf("%d recipes for %d drills", len(recipes), len(drills))
	}
	for _, drill := range drills {
		if recipes[drill.Name] == nil {
			t.Fatalf("%s has no recipe", drill.Name)
		}
		if *recordWith == "" {
			continue
		}
		t.Run(drill.Name, func(t *testing.T) {
			t.Parallel()
			data, err := bundle.Encode(withoutThisMachine(t, recipes[drill.Name](t, drill.Symptom)), drill.Symptom)
			if err == nil {
				err = os.WriteFile(filepath.Join("../playbooks", drill.Bundle), data, 0o644)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func captureCommand(symptom string) string {
	return *recordWith + " capture --no-aliases --timeout 15s -o - --symptom " + symptom
}

func runIn(t *testing.T, dir, program string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Dir = dir
	if said, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, said)
	}
}

func captured(t *testing.T, dir, name string) facts.Snapshot {
	t.Helper()
	saved, err := bundle.Open(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return saved.Snapshot
}

func inNCCLLab(scenario, node string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		out := t.TempDir()
		runIn(t, "../testdata/lab/nccl", "./run.sh", scenario, "2.30.7", out, captureCommand(symptom))
		return captured(t, out, node+".out")
	}
}

// fromTorchLab takes what a job has left behind, once it has failed.
func fromTorchLab(scenario string, folders ...string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		out := t.TempDir()
		runIn(t, "../testdata/lab/torch", "./run.sh", scenario, out, "true")
		return fromFiles(out, folders...)(t, symptom)
	}
}

func fromFiles(dir string, names ...string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		out := t.TempDir()
		runIn(t, dir, *recordWith, append([]string{"capture", "--no-aliases", "--offline", "--symptom", symptom, "-o", out + "/logs.unstick"}, names...)...)
		return captured(t, out, "logs.unstick")
	}
}

func fromH100(name string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot { return onH100(t, name, symptom).Snapshot }
}

// withoutThisMachine replaces what the labs' namespaces do not hide.
func withoutThisMachine(t *testing.T, snapshot facts.Snapshot) (clean facts.Snapshot) {
	t.Helper()
	var stream strings.Builder
	encoder, err := facts.NewEncoder(&stream)
	if err == nil {
		err = encoder.Encode(snapshot)
	}
	repository, pathErr := filepath.Abs("..")
	cache, cacheErr := os.UserCacheDir()
	kernel, kernelErr := os.ReadFile("/proc/sys/kernel/osrelease")
	if err = cmp.Or(err, pathErr, cacheErr, kernelErr); err != nil {
		t.Fatal(err)
	}
	text := strings.NewReplacer(
		repository+"/testdata/lab/torch", "/workspace", cache+"/unstick-lab/torch", "/opt/conda", strings.TrimSpace(string(kernel)), "6.8.0-generic",
	).Replace(stream.String())
	text = regexp.MustCompile(`"PATH":"[^"]*"`).ReplaceAllString(text, `"PATH":"/usr/bin"`)
	for update, err := range facts.Decode(strings.NewReader(text)) {
		if err != nil {
			t.Fatal(err)
		}
		clean = clean.Merge(update)
	}
	return clean
}
