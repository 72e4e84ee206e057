package diagnose

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"unstick/playbooks"
)

// A search is a prompt that reads a log, with what a person would look for in its output. The logs are sections of
// testdata/logs, named by the end of their title.
type search struct{ prompt, lookFor, shownBy, notBy string }

var searches = []search{
	{"first-failure", `out of memory`, "its neighbour's RDMA fails", "a whole log in which one rank is silent"},
	{"first-failure", `CANCELLED`, "job.killed: the time limit", "one victim"},
	{"first-failure", `uncorrectable ECC`, "an ECC error is the GPU's", "a launch failure may be either's"},
	{"kernel-oom-kill", `pt_main_thread`, "the kernel names its process", "job.killed: the time limit"},
	{"watchdog-timeouts", `(?s)ALLREDUCE.*BROADCAST|BROADCAST.*ALLREDUCE`, "rank 0: another operation", "seven of eight"},
	{"ranks-not-joined", `didn't join`, "rank 2: a desync report", "seven of eight"},
	{"ranks-not-joined", `failed to pass`, ": a monitored barrier", "one Gloo timeout"},
	{"last-collective-calls", `(?s)datatype 7.*datatype [^7]|datatype [^7].*datatype 7`, "one rank passes another data type", "all have made the same calls"},
	{"rdma-events-logged", `12|RETRY_EXC`, "its neighbour's RDMA fails", "seven of eight"},
	{"benchmark-last-rows", `bounds values : 0 OK`, "only the bandwidth missed NCCL_TESTS_MIN_BW", "a row has a count"},
	{"network-in-use", `network Socket`, "slow, no port is found", "the interfaces are listed and RDMA is taken"},
	{"network-in-use", `IB_DISABLE.* 1`, "a variable turns RDMA off", "the variable is 0"},
	{"network-in-use", `Failed to open libibverbs`, "the image has no verbs library", "slow, no port is found"},
	{"network-plugin-lines", `libfabric`, "the plugin lacks a library", "slow, no port is found"},
	{"network-plugin-lines", `is (tcp|sockets)`, "the OFI plugin took its TCP provider", "the plugin took EFA"},
	{"rails-taken", `:1/IB .*/RoCE`, "a prefix lets a storage port in", "every port is RoCE"},
	{"gpudirect-connections", `GDRDMA`, "Volta sends through the host", "no connection is direct"},
	{"transport-inside-node", `via P2P`, "only far GPUs use shared memory", "only shared memory is used"},
	{"transport-inside-node", `P2P_DISABLE.* 1|P2P_LEVEL.* LOC`, "a variable turns P2P off", "only far GPUs use shared memory"},
	{"tuning-settings", `(?m)PROTO.* LL\.?$`, "only LL is allowed", "usual settings"},
	{"largest-collective", `count \d{1,4}\n$`, "all-reduces of 2 kB", "a few large ones carry the bytes"},
	{"cufile-file-refused", `EXT4 journal options not found`, "the consequences follow the cause", "noise, also at ERROR"},
	{"cufile-file-refused", `ID_FS_USAGE`, "no udev record of an NVMe drive, with single spaces", "only the consequences were pasted"},
	{"cufile-driver-lines", `driver not loaded`, "no module and no fallback", "P2PDMA needs no module"},
	{"gds-program-error", `cannot open shared object`, "gds.not-installed: at import", "ldd finds it"},
	{"gds-program-error", `_gds_\w+ is not supported`, "built without cuFile", "a line of a traceback"},
	{"write-errors-logged", `quota exceeded`, "storage.full: through PyTorch", "gdsio's result"},
	{"kernel-link-events", `Link up`, "dmesg long after boot", "it stays down"},
	{"traffic-outside-nccl", `allreduce is disabled`, "vLLM has switched it off", "vLLM on four GPUs"},
}

// typed gives what the command prints where the log is all there is to read.
func typed(t *testing.T, command string, log []byte) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"LOG", "cufile.log"} {
		if err := os.WriteFile(filepath.Join(dir, name), log, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var complaints strings.Builder
	shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(command, "sudo dmesg -T", "cat LOG", 1))
	shell.Dir, shell.Stderr = dir, &complaints
	output, err := shell.Output()
	if complaints.Len() > 0 || err != nil && shell.ProcessState.ExitCode() != 1 { // 1 is grep's "no line"
		t.Fatalf("%s: %v: %s", command, err, complaints.String())
	}
	return string(output)
}

func TestDictatedSearchesShowTheFaultAndNotItsLookAlike(t *testing.T) {
	prompts, sections := loadBook(t).Prompts, logCases(t)
	for _, s := range searches {
		at := slices.IndexFunc(prompts, func(p playbooks.Prompt) bool { return p.ID == s.prompt })
		if at < 0 {
			t.Fatalf("no prompt is called %s", s.prompt)
		}
		for title, want := range map[string]bool{s.shownBy: true, s.notBy: false} {
			i := slices.IndexFunc(sections, func(f txtar.File) bool { return strings.HasSuffix(f.Name, title) })
			if i < 0 {
				t.Errorf("no log is called %q", title)
				continue
			}
			if output := typed(t, prompts[at].Command, sections[i].Data); regexp.MustCompile(s.lookFor).MatchString(output) != want {
				t.Errorf("%s on %q: want %s to be shown: %t, in\n%s", s.prompt, title, s.lookFor, want, output)
			}
		}
	}
}
