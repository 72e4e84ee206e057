package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

const labDir = "../../testdata/lab/nccl"

func needLab(t testing.TB) {
	t.Helper()
	if os.Getenv("UNSTICK_LAB") == "" || os.Geteuid() != 0 {
		t.Skip("needs root, and may download NCCL or PyTorch; set UNSTICK_LAB=1")
	}
}

// runScript runs a lab's script, which must succeed, and gives all that it printed.
func runScript(t testing.TB, env []string, script string, args ...string) string {
	t.Helper()
	lab := exec.Command(script, args...)
	lab.Env = append(os.Environ(), env...)
	said, err := lab.CombinedOutput()
	if err != nil {
		t.Fatalf("the lab failed: %v\n%s", err, said)
	}
	return string(said)
}

// runLab returns the folder with each node's output.
func runLab(t *testing.T, scenario, nccl, command string, env ...string) string {
	t.Helper()
	return runLabIn(t, labDir, scenario, nccl, command, env...)
}

// runLabIn is for the labs that build on the NCCL lab.
func runLabIn(t *testing.T, dir, scenario, nccl, command string, env ...string) string {
	t.Helper()
	out := t.TempDir()
	runScript(t, env, dir+"/run.sh", scenario, nccl, out, command)
	if harmed, err := os.ReadFile(out + "/harmed"); err == nil {
		t.Errorf("ranks changed state during the diagnosis:\n%s", harmed)
	}
	return out
}

func nodeFile(t *testing.T, out, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(out, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(data))
}

func nodeResult(t *testing.T, out, node string) verdict.Result {
	t.Helper()
	var result verdict.Result
	if err := json.Unmarshal([]byte(nodeFile(t, out, node+".out")), &result); err != nil {
		t.Fatalf("node %s: %v\n%s", node, err, nodeFile(t, out, node+".err"))
	}
	if err := checkJSON(nil, nodeFile(t, out, node+".out")); err != nil {
		t.Errorf("node %s: %v", node, err)
	}
	if status := nodeFile(t, out, node+".exit"); status != strconv.Itoa(result.Verdict.ExitCode()) {
		t.Errorf("node %s: exit status %s with the verdict %s", node, status, result.Verdict)
	}
	return result
}

// answerOf writes a result as expected.tsv does: the verdict alone, or the first cause with its confidence and ranks.
func answerOf(result verdict.Result, verdictOnly bool) string {
	if verdictOnly || len(result.Causes) == 0 {
		return string(result.Verdict)
	}
	first := result.Causes[0]
	return strings.TrimSpace(fmt.Sprint(first.Confidence, " ", first.ID, " ", strings.Trim(fmt.Sprint(first.Ranks), "[]")))
}

// followAdvice has the lab apply the advice that cures.tsv names, and fail unless that cures the job.
const followAdvice = "LAB_CURE=1"

var labOptions = map[string][]string{"quiet": {"LAB_QUIET=1"}, "owner": {"LAB_USER=nobody", "LAB_AS=nobody"}}

func TestLab(t *testing.T) {
	needLab(t)
	table := csv.NewReader(strings.NewReader(nodeFile(t, labDir, "expected.tsv")))
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for i, row := range rows[1:] {
		firstOfScenario := row[0] != rows[i][0]
		t.Run(strings.TrimSpace(strings.Join(row[:3], " ")), func(t *testing.T) {
			t.Parallel()
			var env []string
			if firstOfScenario {
				env = append(env, followAdvice)
			}
			for option := range strings.FieldsSeq(row[2]) {
				env = append(env, labOptions[option]...)
			}
			out := runLab(t, row[0], row[1], binary+" check --format json", env...)
			for i, node := range []string{"a", "b"} {
				result, want := nodeResult(t, out, node), row[3+i]
				if got := answerOf(result, !strings.Contains(want, " ")); got != want {
					t.Errorf("node %s: got %q, want %q\n%s: %s", node, got, want, answerOf(result, false), result.Summary)
				}
			}
		})
	}
}

func TestLabHungMountDoesNotHangUs(t *testing.T) {
	needLab(t)
	t.Parallel()
	// The pipe also shows that no worker is left holding the caller's output.
	out := runLab(t, "log-mount-hung", "2.30.7", "bash -o pipefail -c '"+binary+" check --format json | cat'")
	result := nodeResult(t, out, "a")
	if answerOf(result, false) != "confirmed launch.missing-ranks 1" || len(result.Unread) == 0 {
		t.Errorf("got %s, with %q unread", answerOf(result, false), result.Unread)
	}
	if i := slices.IndexFunc(result.Steps, func(s verdict.Step) bool { return strings.Contains(s.Detail, "never returned") }); i < 0 {
		t.Errorf("no step reports the blocked read: %+v", result.Steps)
	}
}

func TestLabAnotherUserIsToldToUseSudo(t *testing.T) {
	needLab(t)
	t.Parallel()
	out := runLab(t, "firewall-drop", "2.30.7", binary+" check --format json --pid $(pgrep -x rank)", "LAB_USER=daemon", "LAB_AS=nobody")
	result := nodeResult(t, out, "b")
	if answerOf(result, false) != "likely net.firewall" || result.Unseen == nil || !strings.HasPrefix(result.Unseen.Command, "sudo unstick") {
		t.Errorf("got %s, and %+v", answerOf(result, false), result.Unseen)
	}
}
