package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

// directoryStep is what one step should say in a scenario. The labs have no GPU, so other steps fail too.
// Without a cause the step must pass. says holds texts, with "|" between, of the step or of its cause's advice.
type directoryStep struct{ scenario, title, cause, says string }

func checkDirectorySteps(t *testing.T, out string, steps []directoryStep) {
	t.Helper()
	for _, want := range steps {
		var result verdict.Result
		if err := json.Unmarshal([]byte(nodeFile(t, out, want.scenario)), &result); err != nil {
			t.Fatalf("%s: %v", want.scenario, err)
		}
		i := slices.IndexFunc(result.Steps, func(s verdict.Step) bool { return s.Title == want.title })
		if i < 0 {
			t.Fatalf("no step is called %q", want.title)
		}
		step, got := result.Steps[i], ""
		words := step.Detail
		if j := slices.IndexFunc(result.Causes, func(c verdict.Cause) bool { return slices.Contains(step.Found, c.ID) }); j >= 0 {
			got = fmt.Sprint(result.Causes[j].Confidence, " ", result.Causes[j].ID)
			words += fmt.Sprint(" ", result.Causes[j].Advice)
		}
		if got != want.cause || want.cause == "" && step.Status != verdict.Pass || want.cause != "" && step.Status != verdict.Fail {
			t.Errorf("%s: %s %s with %q, want %q: %s", want.scenario, want.title, step.Status, got, want.cause, step.Detail)
		}
		for text := range strings.SplitSeq(want.says, "|") {
			if !strings.Contains(words, text) {
				t.Errorf("%s: %q is not in %s", want.scenario, text, words)
			}
		}
	}
}

func runStorageLab(t *testing.T, area string, steps []directoryStep) {
	t.Helper()
	needLab(t)
	out := t.TempDir()
	runScript(t, nil, "../../testdata/lab/storage/run.sh", binary, out, area)
	checkDirectorySteps(t, out, steps)
}

const directoryTitle, mountTitle, writesTitle = "Which directory?", "Does the file system suit?", "Would any write succeed?"

func TestLabExt4ModesAndTheirCures(t *testing.T) {
	steps := []directoryStep{{"ordered", mountTitle, "", "data=ordered shows"}, {"ordered-as-user", mountTitle, "", ""}}
	// A loop device is refused too, which makes the mode no more than likely.
	for scenario, says := range map[string]string{
		"default": "is in ordered mode|mount -o noatime,data=ordered /dev/loop", "remounted": "is in ordered mode", "writeback": "data=writeback",
		"journal": "data=journal", "default-ordered": "its own default", "default-writeback": "data=writeback", "no-journal": "has no journal",
	} {
		steps = append(steps, directoryStep{scenario, mountTitle, "likely gds.ext4-journal-mode", says},
			directoryStep{scenario + "-as-user", mountTitle, "likely gds.ext4-journal-mode", "^journal_data_ordered"},
			directoryStep{scenario + "-cured", mountTitle, "", "data=ordered shows"})
	}
	runStorageLab(t, "ext4", steps)
}

func TestLabFullDisk(t *testing.T) {
	runStorageLab(t, "room", []directoryStep{
		{"xfs", mountTitle, "", "XFS"},
		{"xfs", writesTitle, "", "MB free"},
		{"xfs", "Do its drives suit?", "confirmed gds.device-unsupported", "loop device"},
		{"xfs-full", writesTitle, "confirmed storage.full", "left of|du -xh"},
		{"ext4-full", writesTitle, "confirmed storage.full", "left of"},
		{"no-inodes", writesTitle, "confirmed storage.full", "inodes|du --inodes"},
	})
}

func TestLabDirectoryAsTheJobSeesIt(t *testing.T) {
	runStorageLab(t, "access", []directoryStep{
		{"not-writable", writesTitle, "confirmed storage.permission", "User 65534 may not write"},
		{"through-a-link", directoryTitle, "", "does not exist yet|ext4"},
		{"through-a-link", writesTitle, "", "user 65534 may write"},
		{"job-not-writable", writesTitle, "confirmed storage.permission", "User nobody may not write"},
		{"job-kept-out", writesTitle, "confirmed storage.permission", "may not enter|/closed }"},
		{"job-of-another-user", writesTitle, "likely storage.permission", "User nobody"},
		{"open-file", directoryTitle, "", "/volume is ext4"},
		{"open-file", "Are its files opened right?", "likely gds.open-flags", "model.pt is open with O_APPEND"},
		{"immutable", writesTitle, "confirmed storage.permission", "chattr -i"},
		{"read-only", writesTitle, "confirmed storage.permission", "mounted read-only"},
	})
}

func TestLabFrozenFileSystem(t *testing.T) {
	// Nothing shows a frozen XFS until someone waits for it.
	steps := []directoryStep{{"ext4-idle", writesTitle, "confirmed storage.hung", "is frozen"}, {"xfs-idle", directoryTitle, "", "xfs"}}
	for _, kind := range []string{"ext4", "xfs"} {
		steps = append(steps, directoryStep{kind + "-creating", writesTitle, "likely storage.hung", "seems to be frozen"},
			directoryStep{kind + "-writing", writesTitle, "confirmed storage.hung", "fsfreeze -u"},
			directoryStep{kind + "-elsewhere", writesTitle, "", ""}, directoryStep{kind + "-thawed", writesTitle, "", ""})
	}
	runStorageLab(t, "frozen", steps)
}

func TestLabStoppedFUSE(t *testing.T) {
	runStorageLab(t, "fuse", []directoryStep{
		{"answering", directoryTitle, "", "is fuse"},
		{"stopped", directoryTitle, "likely storage.hung", "/mnt does not answer"},
		{"stopped-behind-a-link", directoryTitle, "likely storage.hung", "/mnt does not answer"},
		{"stopped-and-unnamed", directoryTitle, "likely storage.hung", "/mnt does not answer"},
		{"beside-it", directoryTitle, "", "tmpfs"},
		{"dead", directoryTitle, "confirmed storage.hung", "not connected"},
	})
}
