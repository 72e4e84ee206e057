package diagnose

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

// A wider fallback, or a pattern that is stricter than its literals, would leave a signature unreachable.
func TestEverySignatureClaimsItsExample(t *testing.T) {
	scanner, err := logs.NewScanner(loadBook(t).ForScanner())
	if err != nil {
		t.Fatal(err)
	}
	for _, signature := range loadBook(t).Signatures() {
		line := bytes.NewBufferString("node-a:1:1 [0] " + signature.Example)
		if !strings.Contains(signature.Example, "NCCL WARN") && !strings.Contains(signature.Example, "NCCL INFO") {
			line = bytes.NewBufferString(signature.Example)
		}
		found, _ := scanner.Scan(context.Background(), []logs.Input{{Stream: line}}, logs.Options{})
		if !slices.ContainsFunc(found.Matches, func(m facts.Match) bool { return m.Signature == signature.ID }) {
			t.Errorf("%s: its example gave %+v", signature.ID, found.Matches)
		}
	}
}

func attemptLog(pid int, lines ...string) string {
	member := fmt.Sprintf("INFO ncclCommInitRank comm 0x55 rank 0 nranks 1 cudaDev 0 commId 0x%d - Init ", pid)
	log := ""
	for _, line := range append([]string{"INFO NCCL version 2.26.2", member + "START"}, lines...) {
		log += fmt.Sprintf("node-a:%d:1 [0] NCCL %s\n", pid, strings.Replace(line, "COMPLETE", member+"COMPLETE", 1))
	}
	return log
}

func TestAnErrorIsPlacedInStartUpOrAfterIt(t *testing.T) {
	const retries = "node-a:1:1 [0] net_ib.cc:9 NCCL WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129\n"
	const unknown = "node-a:1:1 [0] init.cc:9 NCCL WARN Something new\n"
	started, training := attemptLog(1, "COMPLETE"), strings.Repeat("step 1 loss 2.0\n", 50)
	for name, test := range map[string]struct{ log, want string }{
		"during init":                {attemptLog(1) + retries, "init-hang"},
		"at the first collective":    {started + retries, "init-hang"},
		"while connecting lazily":    {attemptLog(1, "COMPLETE", "INFO Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0") + training + retries, "init-hang"},
		"after training":             {started + training + retries, "run-hang"},
		"unknown, with nothing else": {unknown, "init-hang"},
		"unknown, after training":    {started + training + unknown, "run-hang"},
	} {
		if got := walkLog(t, []byte(test.log)).Symptom; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAKnownCauseEndsTheGuesses(t *testing.T) {
	result := walkLog(t, []byte(attemptLog(1, "WARN Call to ibv_reg_mr failed with error Cannot allocate memory", "WARN Connection closed by remote peer")))
	if len(result.Causes) != 1 || result.Causes[0].ID != "rdma.memlock" {
		t.Errorf("got %s", outline(result))
	}
}

func TestAHostThatRecursIsNamed(t *testing.T) {
	const failure, restart = "WARN nvmlDeviceGetHandleByIndex(3) failed: GPU is lost", "1/3 attempts left; will restart worker group\n"
	result := walkLog(t, []byte(attemptLog(1, "COMPLETE", failure)+restart+attemptLog(2, failure)+restart+attemptLog(3, failure)))
	if !strings.Contains(result.Summary, "on node-a in 3 attempts") {
		t.Errorf("got %s: %s", outline(result), result.Summary)
	}
}

func TestAnUnknownWarningThatPyTorchRepeatsIsQuoted(t *testing.T) {
	const result = "[rank1]: ncclInternalError: Internal check failed.\r\n[rank1]: Last error:\r\n"
	for log, want := range map[string]bool{
		result + "[rank1]: Something new\r\n":         true,
		result + "[rank1]: \r\nSomething new\r\n":     false,
		"Upload failed. Last error:\nSomething new\n": false,
	} {
		steps := walkLog(t, []byte(log)).Steps
		evidence := steps[len(steps)-1].Evidence
		if got := len(evidence) > 0 && evidence[0].Source == "log:3" && evidence[0].Text == "[rank1]: Something new"; got != want {
			t.Errorf("%q: got %+v", log, evidence)
		}
	}
}
