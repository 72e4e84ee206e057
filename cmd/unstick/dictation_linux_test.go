package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// typist runs on each of the lab's nodes. It types the files 0, 1, 2... of a folder as they appear.
const typist = `sudo() { "$@"; }
LOG=$(ls /run/job/*.log) PID=$(pgrep -ox rank) SCRIPT=^rank PEER=10.0.0.1 i=0
[ "$(hostname)" = node-b ] || PEER=10.0.0.2
until [ -e "$dir/end" ]; do
	[ -e "$dir/$i" ] || { sleep .02; continue; }
	. "$dir/$i" >"$dir/$(hostname)" 2>&1
	mv "$dir/$(hostname)" "$dir/$i.$(hostname)"
	i=$((i + 1))
done`

var blank = regexp.MustCompile(`\b(LOG|PID|SCRIPT|PEER)\b`)

// typed gives what both nodes print.
func typed(ctx context.Context, dir string, turn int, command string) (string, error) {
	if err := os.WriteFile(dir+"/next", []byte(blank.ReplaceAllString(command, "$$$1")), 0o600); err != nil {
		return "", err
	}
	name, output := fmt.Sprint(dir, "/", turn), ""
	if err := os.Rename(dir+"/next", name); err != nil {
		return "", err
	}
	for nodes := []string{".node-a", ".node-b"}; len(nodes) > 0; time.Sleep(20 * time.Millisecond) {
		if text, err := os.ReadFile(name + nodes[0]); err == nil {
			output, nodes = output+string(text), nodes[1:]
		} else if ctx.Err() != nil {
			return "", fmt.Errorf("%s gave no output: %w", command, err)
		}
	}
	return output, nil
}

// eyes says what a person would choose on seeing the output: the first answer whose pattern is there. They know that
// their network is 10.0.0.0/24 on eth0, and that the lab has no RDMA and no master. Of the rest they cannot tell.
var eyes = map[string][]string{
	"rank-activity":       {"stopped", `^T`, "blocked", `^D`, "still", `^[RS]`},
	"master-port":         {"unused", ``},
	"first-error":         {"none", `\A\z|NCCL`},
	"ranks-disagree":      {"checked-in", `already checked in`, "count", `mismatch in`, "none", `\A\z`},
	"nccl-variables":      {"sound", `NCCL_`},
	"start-up-phase":      {"refused", `refused, retrying`, "no-route", `retrying`, "trees", `Trees`, "network", `Using network`},
	"bootstrap-interface": {"none", `no socket interface`, "bridge", `Using (lo|br-|docker)`, "training", `Using eth0`},
	"rank-listeners":      {"training", `10\.0\.0\.`, "local", `127\.0\.0\.1|172\.1[78]\.`, "nowhere", `\A\z`},
	"link-state":          {"down", `^eth0\S* +(DOWN|.*NO-CARRIER)`, "up", `^eth0\S* +UP`},
	"resending":           {"calling", `^SYN-SENT`, "small", `^ESTAB +\d+ +\d{1,3} .*,[3-9]\)`, "large", `^ESTAB .*,[3-9]\)`, "none", ``},
	"peer-neighbour":      {"silent", `INCOMPLETE|FAILED`, "filtered", `:\d+ *\n10\.0\.0\.\d .*(REACHABLE|STALE|DELAY)`, "answers", `Peer`},
	"addresses":           {"alike", `(?s)10\.0\.0\.1/.*10\.0\.0\.2/`},
	"input-rules":         {"open", `\A\z|saddr 10\.0\.0\.0/24.* accept`, "closed", `drop|reject`},
	"verbs-devices":       {"no-rdma", ``},
	"network-taken":       {"intended", `Using network Socket`},
	"shm-room":            {"room", `^shm +\S+ +\S+ +(\d{3,}M|\S+G)`},
	"first-warning":       {"files", `Too many open files`, "shm", `/dev/shm`, "other", ``},
}

func readOut(prompt, output string) string {
	if words := strings.Fields(output); prompt == "ranks-running" && len(words) > 3 { // PID rank RANK WORLD
		if strconv.Itoa(strings.Count(output, "\n")) == words[3] {
			return "all"
		}
		return "fewer"
	}
	for pair := range slices.Chunk(eyes[prompt], 2) {
		if regexp.MustCompile("(?m)" + pair[1]).MatchString(output) {
			return pair[0]
		}
	}
	return facts.DontKnow
}

// callTheLab follows the prompts until none is left.
func callTheLab(ctx context.Context, t *testing.T, book *playbooks.Book, dir string) verdict.Result {
	defer os.WriteFile(dir+"/end", nil, 0o600) //nolint:errcheck // the lab's time limit ends it otherwise
	snapshot := facts.Snapshot{Dictated: true, Answers: map[string]string{}}
	for turn := 0; ; turn++ {
		result := diagnose.Walk(book, snapshot, playbooks.InitHang)
		i := slices.IndexFunc(result.Dictation.Prompts, func(p verdict.Prompt) bool { return p.ID == result.Dictation.Next })
		if i < 0 {
			return result
		}
		prompt := result.Dictation.Prompts[i]
		output, err := typed(ctx, dir, turn, prompt.Command)
		answer := readOut(prompt.ID, output)
		if err != nil || !slices.ContainsFunc(prompt.Answers, func(a verdict.Answer) bool { return a.ID == answer }) {
			t.Errorf("%s, answer %q: %v", prompt.ID, answer, err)
			return result
		}
		t.Logf("%s $ %s\n%s=> %s", prompt.Number, prompt.Command, output, answer)
		snapshot.Answers[prompt.ID] = answer
	}
}

func TestLabDictationAgreesWithTheProbes(t *testing.T) {
	needLab(t)
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		"missing-rank b", "missing-rank-cluttered b", "wrong-interface-same-address b", "wrong-interface-loopback b LAB_QUIET=1",
		"no-interface b", "no-route b", "firewall-drop b", "firewall-reset a", "mtu-mismatch b", "duplicate-rank a", "healthy-cluttered b",
	} {
		words := strings.Fields(row) // the scenario, the node whose probes see the fault, and the lab's settings
		t.Run(words[0], func(t *testing.T) {
			t.Parallel()
			dir, done := t.TempDir(), make(chan verdict.Result, 1)
			ctx, hangUp := context.WithCancel(t.Context())
			go func() {
				defer close(done)
				done <- callTheLab(ctx, t, book, dir)
			}()
			defer func() { hangUp(); <-done }()
			script := fmt.Sprintf("dir=%s; %s check --format json; status=$?\n%s\nexit $status", dir, binary, typist)
			out := runLab(t, words[0], "2.30.7", script, append(words[2:], "LAB_LIMIT=60")...)
			hangUp()
			dictated, probed := <-done, nodeResult(t, out, words[1])
			if got, want := provenCause(dictated), provenCause(probed); got != want || (want == "") != strings.HasPrefix(row, "healthy") {
				t.Errorf("dictation gives %q, and the probes %q", answerOf(dictated, false), answerOf(probed, false))
			}
		})
	}
}

func provenCause(result verdict.Result) string {
	if result.Verdict != verdict.Fault {
		return ""
	}
	return result.Causes[0].ID
}
