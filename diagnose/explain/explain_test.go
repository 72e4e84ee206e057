package explain

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/playbooks/glossary"
)

var loadBook = sync.OnceValues(playbooks.Load)

func book(t *testing.T) *playbooks.Book {
	t.Helper()
	book, err := loadBook()
	if err != nil {
		t.Fatal(err)
	}
	return book
}

// shared saves making a scanner for each of a thousand questions.
var shared explainer

func ask(t *testing.T, text string) (verdict.Explanation, string) {
	t.Helper()
	shared.book = book(t)
	answer, err := shared.text(text)
	if err != nil {
		t.Fatal(err)
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	if encoder.SetEscapeHTML(false); encoder.Encode(answer) != nil {
		t.Fatal("cannot encode", answer)
	}
	return answer, encoded.String()
}

var placeholder = regexp.MustCompile(`\{[a-z_]+\}`)

// whole checks that a text is explained, and that each entry has a meaning, a role and a command.
func whole(t *testing.T, text string) []verdict.Entry {
	t.Helper()
	answer, all := ask(t, text)
	if !answer.Explained {
		t.Errorf("%q is not explained", text)
	}
	for _, e := range answer.Entries {
		if e.Means == "" || e.Role.Words() == "" || e.Because == "" || !slices.ContainsFunc(e.Advice, hasCommand) || placeholder.MatchString(strings.ReplaceAll(all, text, "")) {
			t.Errorf("%q lacks something: %s", text, all)
		}
	}
	return answer.Entries
}

func TestEveryCause(t *testing.T) {
	for _, cause := range book(t).Causes {
		if entries := whole(t, cause.ID); len(entries) != 1 || entries[0].ID != cause.ID {
			t.Errorf("%s gave %+v", cause.ID, entries)
		}
	}
}

func TestEverySignaturesExample(t *testing.T) {
	for _, s := range book(t).Signatures() {
		entries := whole(t, "12: [rank12]: "+s.Example)
		if len(entries) != 1 || s.Cause != "" && !slices.ContainsFunc(entries[0].Causes, func(l verdict.Lead) bool { return l.ID == s.Cause }) {
			t.Errorf("%s gave %+v", s.ID, entries)
		}
		whole(t, s.Example)
	}
}

func TestEveryCode(t *testing.T) {
	for kind, codes := range map[string]string{
		"xid": "8 11 13 25 31 32 37-41 43-46 48 54 60 62-64 66-72 74-80 82-86 88 89 92-107 109 110 119-121 126-137 139-172",
		"sxid": "10004 10005 11004 11012 11021-11023 12020 12021 12023 12028 15008 15011 19049 19055 19057 19059 19062 19065 19068 19071 19084 " +
			"20001 20009 20012 20034 22003 22011 22013 23001-23017 24001-24003",
		"status": "0-21", "event": "0-20", "vendor": "81 129 137 138 249", "nccl": "0-8", "cufile": "5001-5050",
		"errno": "5 14 22 28 110 111 113", "nvml": "3 4 9 12 15 16 18", "exit": "134 137 139 143",
	} {
		for span := range strings.FieldsSeq(codes) {
			var first, last int
			_, _ = fmt.Sscanf(span, "%d-%d", &first, &last) // the second is optional
			for code := first; code <= max(first, last); code++ {
				if entries := whole(t, fmt.Sprint(kind, " ", code)); len(entries) != 1 || entries[0].ID != fmt.Sprint(kind, " ", code) {
					t.Errorf("%s %d gave %+v", kind, code, entries)
				}
			}
		}
	}
}

func TestEveryVariable(t *testing.T) {
	table, err := os.ReadFile("../../probes/nccl/variables.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := slices.Clone(glossary.OtherVariables())
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		v, _ := variableNamed(fields[0])
		if all = append(all, v); v.Means == "" && fields[2] != "2.31.0" {
			t.Errorf("%s has no meaning", fields[0])
		}
	}
	for _, v := range all {
		for _, name := range append(v.Aliases, v.Name) {
			whole(t, strings.ToLower(name))
			whole(t, name+"=1")
		}
		regexp.MustCompile(v.Risky)
		exist(t, v.Causes)
	}
}

func exist(t *testing.T, causes []string) {
	t.Helper()
	for _, id := range causes {
		if book(t).Cause(id) == nil {
			t.Errorf("there is no cause %s", id)
		}
	}
}

func TestTheGlossaryFitsTheBook(t *testing.T) {
	for _, kind := range codeKinds[2:] {
		for _, term := range kind.terms() {
			if exist(t, term.Causes); term.Name != "" {
				whole(t, term.Name)
			}
		}
	}
	for _, term := range slices.Concat(glossary.Lines(), glossary.GPUClasses()) {
		exist(t, term.Causes)
	}
	for _, term := range glossary.Lines() {
		for _, words := range term.Printed {
			whole(t, "[rank1]: "+words)
		}
		isSignature := (&explainer{book: book(t)}).signature(term.Name).ID != ""
		if isSignature == (term.Means != "") {
			t.Errorf("%s must be a signature, or else have a meaning of its own", term.Name)
		}
	}
	for _, term := range glossary.Xids() {
		if term.Means != "" && slices.ContainsFunc(term.Codes, func(code int) bool { return rules.XidMeaning(code) != "" }) {
			t.Errorf("the rules have words for one of %v already", term.Codes)
		}
	}
}

func TestAnswers(t *testing.T) {
	const completion = "node-a:1:2 [0] net_ib.cc:9 NCCL WARN NET/IB : Got completion from peer 192.0.2.2<4> with "
	for _, test := range []struct{ text, id, role, says string }{
		{"79", "xid 79", "cause", "reboot"},
		{"Xid79", "xid 79", "cause", ""},
		{"xid 13", "xid 13", "cause", "bug"},
		{"xid 45", "xid 45", "effect", ""},
		{"xid 63", "xid 63", "harmless", ""},
		{"xid 74", "xid 74", "depends", ""},
		{"xid 145 non-fatal", "xid 145", "harmless", ""},
		{"sxid 20034 Fatal", "sxid 20034", "cause", ""},
		{"[9.1] NVRM: Xid (PCI:0000:3b:00): 48, pid=1, DBE", "xid 48", "cause", "--gpu-reset -i 0000:3b:00.0"},
		{"NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)", "xid 154", "effect", "reboot it"},
		{"NVRM: Xid (PCI:0000:3b:00): 999, new", "xid 999", "depends", "no words"},
		{"we saw Xid 119 on that node", "xid 119", "cause", ""},
		{"RETRY_EXC_ERR", "status 12", "depends", "rdma.wrong-gid"},
		{"status=4", "status 4", "cause", "pcie.acs"},
		{"vendor err 0x81", "vendor 129", "depends", "status 12"},
		{"port error", "event 10", "depends", ""},
		{completion + "status=5 opcode=0", "completion-failed status 5", "effect", ""},
		{completion + "status=IBV_WC_FATAL_ERR(19) opcode=0", "completion-failed status 19", "cause", ""},
		{"-5020", "cufile 5020", "cause", "gds.open-flags"},
		{"`cu_file_io_not_supported`", "cufile 5008", "effect", "cufile.log"},
		{"RuntimeError: cuFileWrite failed: No space left on device", "cufile-code-transfer", "cause", "storage.full"},
		{"node-a:1:1 [0] NCCL INFO transport/net.cc:49 -> 6", "nccl 6", "effect", ""},
		{"exitcode -9", "exit 137", "depends", ""},
		{"[rank0]:[E102 03:04:05.6 ProcessGroupNCCL.cpp:6] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE", "watchdog-timeout", "effect", ""},
		{"slurmstepd: error: *** JOB 7 ON node-a CANCELLED AT 2025-01-02T03:04:05 DUE TO TIME LIMIT ***", "slurm-cancelled", "cause", "job.killed"},
		{`{"log":"node-a:1:1 [0] a.cc:1 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n","stream":"stdout"}`, "pinning-refused", "cause", "ulimit"},
		{"NCCL INFO Using network Socket", "tcp", "depends", ""},
		{"node-a:1:1 [0] NCCL INFO NET/Plugin: Could not find: libnccl-net.so.", "info", "harmless", ""},
		{"node-a:1:1 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1.", "NCCL_IB_DISABLE=1", "depends", "and risky"},
		{"export NCCL_IB_DISABLE=true", "NCCL_IB_DISABLE=true", "depends", "export NCCL_IB_DISABLE=1"},
		{"NCCL_IB_DISABLE=0", "NCCL_IB_DISABLE=0", "harmless", ""},
		{"NCCL_IB_TIMEOUT 22", "NCCL_IB_TIMEOUT=22", "harmless", ""},
		{"NCCL_IB_TIMEOUT=0", "NCCL_IB_TIMEOUT=0", "depends", "for ever"},
		{"NCCL_IB_TIMEOUT=600", "NCCL_IB_TIMEOUT=600", "depends", "Not valid"},
		{`nccl_proto="LL"`, "NCCL_PROTO=LL", "cause", "halves"},
		{"NCCL_ALGO=Rnig", "NCCL_ALGO=Rnig", "depends", "Did you mean Ring"},
		{"NCCL_DEBUG=INFO", "NCCL_DEBUG=INFO", "harmless", ""},
		{"NCCL_SOCKET_IFNAME==eth0", "NCCL_SOCKET_IFNAME==eth0", "depends", ""},
		{"NCCL_BLOCKING_WAIT=1", "NCCL_BLOCKING_WAIT=1", "depends", "TORCH_NCCL_BLOCKING_WAIT"},
		{"TORCH_NCCL_ASYNC_ERROR_HANDLING=yes", "TORCH_NCCL_ASYNC_ERROR_HANDLING=yes", "depends", "Not valid"},
		{"NCCL_LL_THRESHOLD", "NCCL_LL_THRESHOLD", "depends", "up to 2.4.8"},
		{"NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.", "xid 79", "cause", ""},
		{"[rank1]:[E102 03:04:05.6 ProcessGroupNCCL.cpp:6] [Rank 1] To avoid data inconsistency, we are taking the entire process down.", "watchdog-gives-up", "effect", ""},
		{"job.busy", "job.busy", "harmless", ""},
	} {
		answer, all := ask(t, test.text)
		if len(answer.Entries) != 1 || answer.Entries[0].ID != test.id || string(answer.Entries[0].Role) != test.role || !strings.Contains(all, test.says) {
			t.Errorf("%q gave %s", test.text, all)
		}
	}
}

func TestABareNumberListsWhatItCouldBe(t *testing.T) {
	answer, _ := ask(t, "137")
	var ids []string
	for _, entry := range answer.Entries {
		ids = append(ids, entry.ID)
	}
	if !answer.Ambiguous || !slices.Equal(ids, []string{"xid 137", "vendor 137", "exit 137"}) {
		t.Errorf("got %q", ids)
	}
}

func TestNearMisses(t *testing.T) {
	for text, want := range map[string]string{
		"NCCL_SOKET_IFNAME=eth0": "NCCL_SOCKET_IFNAME", "NCCL_IFNAME_SOCKET": "NCCL_SOCKET_IFNAME", "ib_timeout": "NCCL_IB_TIMEOUT",
		"TORCH_NCCL_BLOKING_WAIT": "TORCH_NCCL_BLOCKING_WAIT", "rdma.memlok": "rdma.memlock", "firewall": "net.firewall", "init-hnag": "init-hang",
		"IBV_WC_RETRY_EXEC_ERR": "IBV_WC_RETRY_EXC_ERR", "CU_FILE_IO_NOT_SUPORTED": "CU_FILE_IO_NOT_SUPPORTED", "ncclSytemError": "ncclSystemError",
		"closed by remote": "Connection closed by remote peer", "conection closed by remote peer": "Connection closed by remote peer",
		"duplicate gpu detected": "Duplicate GPU detected",
	} {
		if answer, all := ask(t, text); answer.Explained || len(answer.Suggestions) == 0 || !strings.Contains(answer.Suggestions[0].Text, want) {
			t.Errorf("%q gave %s", text, all)
		}
	}
}

func TestWhatIsNotKnownIsSaidSo(t *testing.T) {
	for _, text := range []string{
		"xid 999", "4711", "99999999999999999999999", "HTTP status 12 from the proxy", "the quokka has left", "=", "\x00", "é",
		"node-a:1:1 [0] a.cc:1 NCCL WARN Something new", "Error: the quokka left, so set NCCL_DEBUG=INFO",
	} {
		if answer, all := ask(t, text); answer.Explained || answer.Note == "" || answer.Next.Command == "" || len(answer.Suggestions) > 0 {
			t.Errorf("%q gave %s", text, all)
		}
	}
}

func TestSeveralLinesPutTheCauseFirst(t *testing.T) {
	const closed = ": node-a:1:1 [0] a.cc:1 NCCL WARN Connection closed by remote peer node-b<1>\r\n"
	answer, all := ask(t, "0"+closed+"0"+closed+"\r\n7\nError: the quokka left\n1: \x1b[31mnode-b:2:2 [0] a.cc:1 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\x1b[0m")
	if len(answer.Entries) != 2 || answer.Entries[0].Role != verdict.IsCause || answer.Entries[1].Role != verdict.IsEffect ||
		!strings.Contains(answer.Note, "2 other lines") || !slices.Equal(answer.Unknown, []string{"Error: the quokka left"}) {
		t.Error(all)
	}
}

func TestSecretsAndControlsAreNeverEchoed(t *testing.T) {
	for _, start := range []string{"", "NCCL WARN Connection closed by remote peer ", "NCCL_DEBUG=INFO ", "NCCL_DEBUG_FILE=", "xid 79 ", "NCCL INFO "} {
		if _, all := ask(t, start+"https://me:hunter2hunter2@example.com/\a\u202e\u009b\x1b]0;x\a HF_TOKEN=hunter2hunter2"); strings.Contains(all, "hunter") ||
			strings.Contains(all, `\u00`) || strings.ContainsAny(all, "\u202e\u009b") {
			t.Error(all)
		}
	}
}

func TestASitesOwnSignatureCounts(t *testing.T) {
	own := *book(t)
	own.Causes = append(slices.Clone(own.Causes), playbooks.Cause{
		ID: "site.licence", Title: "No seat is left", Owner: "admin", Contacts: []string{"Call the desk"},
		Advice:     []playbooks.Advice{{Kind: "fix", Text: "Free a seat on {server}."}},
		Signatures: []playbooks.Signature{{ID: "no-seat", Cause: "site.licence", Literals: []string{"no licence seat left"}, Pattern: `on (?P<server>\S+)`, Confidence: "confirmed"}},
	})
	for text, want := range map[string]string{"3: no licence seat left on lic1": "Free a seat on lic1.", "site.licence": "No seat is left."} {
		answer, _ := Text(&own, text)
		if got := fmt.Sprint(answer); !strings.Contains(got, want) || !strings.Contains(got, "Call the desk") || answer.Entries[0].Means == "" {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestAnotherProgramsWarningIsNotTakenForNCCLs(t *testing.T) {
	const message = "the loader does not support resetting in an epoch"
	if _, all := ask(t, message); !strings.Contains(all, "Assumes") {
		t.Errorf("a bare message is not tried as NCCL's: %s", all)
	}
	for _, prefix := range []string{"12:00:01 WARNING: ", "train.py:9: UserWarning: "} {
		if answer, all := ask(t, prefix+message); answer.Explained {
			t.Errorf("%q is explained: %s", prefix+message, all)
		}
	}
}

func TestALessonsNameLeadsToIt(t *testing.T) {
	names := map[string]string{"Tree": "trees", "deadlock?": "deadlocks", "data paths": "data-paths"}
	for _, lesson := range loadLessons() {
		names[lesson.ID] = lesson.ID
	}
	for text, id := range names {
		if answer, all := ask(t, text); answer.Next == nil || answer.Next.Command != "unstick learn "+id {
			t.Errorf("%q gave %s", text, all)
		}
	}
	if _, all := ask(t, "the ring is broken"); strings.Contains(all, "unstick learn") {
		t.Error(all)
	}
}
