package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes"
	"unstick/probes/facts"
)

// heldNode is a node of a lab that lasts as long as the test. It is named by a process in its namespaces.
type heldNode int

// holdLab brings a scenario about. Each node then calls the test, and so gives away its process.
func holdLab(t *testing.T, scenario string, env ...string) (a, b heldNode) {
	t.Helper()
	needLab(t)
	out := t.TempDir()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: out + "/held"})
	if err != nil {
		t.Fatal(err)
	}
	var said []byte
	var running sync.WaitGroup
	running.Go(func() {
		defer listener.Close()
		lab := exec.Command(labDir+"/run.sh", scenario, "2.30.7", out, "hostname | nc -U "+out+"/held")
		lab.Env = slices.Concat(os.Environ(), []string{"LAB_LIMIT=900"}, env)
		said, _ = lab.CombinedOutput()
	})
	t.Cleanup(running.Wait)
	nodes := map[string]heldNode{}
	for range 2 {
		conn, err := listener.AcceptUnix()
		if err != nil {
			t.Fatalf("the lab failed: %s", said)
		}
		t.Cleanup(func() { _ = conn.Close() })
		name, _ := bufio.NewReader(conn).ReadString('\n')
		raw, _ := conn.SyscallConn()
		_ = raw.Control(func(fd uintptr) {
			peer, _ := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			nodes[name] = heldNode(peer.Pid)
		})
	}
	return nodes["node-a\n"], nodes["node-b\n"]
}

func (n heldNode) command(args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"-t", strconv.Itoa(int(n)), "--net", "--mount", "--uts", "--pid"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=/run/bin"}
	return cmd
}

// ending is how a command came out.
type ending struct {
	status         int
	stdout, stderr string
}

var mishap = regexp.MustCompile(`(?m)^stray: |^goroutine \d+|internal error|DATA RACE`)

// knock runs a script under one of the hardships of knock.sh. None may leave anything behind, or crash.
func (n heldNode) knock(t *testing.T, hardship, script string) ending {
	t.Helper()
	runner, _ := filepath.Abs("../../testdata/lab/knocks/knock.sh")
	cmd := n.command("timeout", "-s", "KILL", "120", runner, binary, hardship, script)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run() // the status is the verdict's
	if mishap.MatchString(stderr.String()) {
		t.Errorf("%.2000s", &stderr)
	}
	return ending{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (e ending) result(t *testing.T) (result verdict.Result) {
	t.Helper()
	if err := json.Unmarshal([]byte(e.stdout), &result); err != nil || e.status != result.Verdict.ExitCode() {
		t.Fatalf("exit status %d, %v\n%.600s\n%s", e.status, err, e.stdout, e.stderr)
	}
	return result
}

// knock is a script, and the exit status and the words that it must end with.
type knock struct {
	hardship, script string
	status           int
	says             string
}

// knockAll runs a few at a time. t.Parallel would allow one to a core, and they mostly wait.
func (n heldNode) knockAll(t *testing.T, knocks []knock) {
	turns := make(chan struct{}, 6)
	var running sync.WaitGroup
	for _, k := range knocks {
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			t.Run(k.hardship+": "+k.script, func(t *testing.T) {
				got := n.knock(t, k.hardship, k.script)
				if said := strings.Join(strings.Fields(got.stdout+got.stderr), " "); got.status != k.status || !strings.Contains(said, k.says) {
					t.Errorf("want exit status %d and %q, got %d and %.700s\n%.300s", k.status, k.says, got.status, got.stdout, got.stderr)
				}
			})
		})
	}
	running.Wait()
}

const (
	hungLog    = "/run/job/node-b.rank2.log"
	rankIsGone = "Rank 3 is not running"
	rankWaits  = "Rank 2 waits in bootstrap"
	noSpace    = "no space left on device"
)

// everyCommand runs each under each hardship. Only those that write care which it is.
func everyCommand() (knocks []knock) {
	for _, h := range []struct{ hardship, saving, trying string }{
		{"none", "", ""},
		{"no-account", "", ""},
		{"few-descriptors", "", ""},
		{"replaced-binary", "", ""},
		{"read-only", "read-only file system", "read-only"},
		{"full-disk", noSpace, "full"},
		{"deleted-directory", "no such file or directory", ""},
	} {
		save := knock{h.hardship, "unstick capture -o saved && unstick capture --list saved >/dev/null && rm saved", 0, "Some ranks never joined"}
		try := knock{h.hardship, "unstick test storage . --size 4M", 0, "CLEAR"}
		if h.saving != "" {
			save.status, save.says = exitUsage, h.saving
		}
		if h.trying != "" {
			try.status, try.says = 1, h.trying
		}
		knocks = append(knocks, save, try,
			knock{h.hardship, "unstick check", 1, rankIsGone},
			knock{h.hardship, "unstick capture -o - " + hungLog + " | unstick check -", 1, rankIsGone},
			knock{h.hardship, "follow TERM", 1, rankIsGone},
			knock{h.hardship, "gzip <" + hungLog + " | unstick check --offline -", 3, rankWaits},
			knock{h.hardship, "follow TERM --offline " + hungLog, 3, rankWaits},
			knock{h.hardship, "unstick learn >/dev/null && unstick site >/dev/null && unstick explain Xid 79", 0, "Xid 79"},
		)
	}
	return knocks
}

func brokenStreams() (knocks []knock) {
	for _, command := range []string{
		"check --offline " + hungLog, "check --offline --follow " + hungLog, "capture --offline -o - " + hungLog, "--plain --offline " + hungLog,
		"learn", "explain Xid 79", "test storage . --size 4M",
	} {
		knocks = append(knocks,
			knock{"none", "unstick " + command + " >/dev/full", exitUsage, noSpace},
			knock{"exec 4> >(:); wait $!", "unstick " + command + " >&4", 128 + int(unix.SIGPIPE), ""})
	}
	return append(knocks,
		knock{"none", "unstick site >/dev/full", exitUsage, noSpace},
		knock{"none", "unstick --help >/dev/full", exitUsage, noSpace},
		knock{"none", "unstick check <&- 2>&-", 1, rankIsGone},
		knock{"none", "unstick check <&- >&- 2>&-", 1, ""},
		knock{"none", "unstick check - <&-", 3, "Nothing in stdin"},
		knock{"none", "unstick check - - <" + hungLog, exitUsage, "give - once"},
		knock{"none", "unstick capture -o - " + hungLog + " | { dd bs=1 count=1 status=none; sleep 0.3; cat; } | unstick check -", 1, rankIsGone},
		knock{"none", "unstick test storage . --size 4M <&- 2>/dev/full", 0, "CLEAR"})
}

func signals() (knocks []knock) {
	const killed = 128 + int(unix.SIGKILL)
	for _, command := range []string{"check", "check --follow", "capture -o saved", "test storage . --size 64M"} {
		knocks = append(knocks, knock{"none", "interrupt TERM " + command, 3, "topped"}, knock{"none", "interrupt KILL " + command, killed, ""})
	}
	return append(knocks, knock{"none", "follow KILL", killed, rankIsGone})
}

// fewProcesses pretends to have the cores of a real node.
var fewProcesses = []knock{
	{"stranger; limits=(--nproc=80)", "GOMAXPROCS=128 unstick check --pid $(pgrep -x rank)", 3, "daemon"},
	{"stranger; limits=(--nproc=24)", "GOMAXPROCS=8 unstick check --offline <" + hungLog + " -", 3, rankWaits},
}

func TestLabHardKnocks(t *testing.T) {
	t.Parallel()
	_, node := holdLab(t, "missing-rank", "LAB_USER=daemon")
	node.knockAll(t, slices.Concat(everyCommand(), brokenStreams(), signals(), fewProcesses))
	// The last changes what the others would see.
	hidden := hiddenProcesses()
	node.knockAll(t, hidden[:len(hidden)-1])
	node.knockAll(t, hidden[len(hidden)-1:])

	t.Run("10,000 files", func(t *testing.T) {
		logs := `mkdir /mnt/logs; tar -C /run/job -cf /mnt/logs/job.tar .; for i in {1..10000}; do echo step $i >/mnt/logs/$i; done; `
		result := node.knock(t, "few-descriptors", logs+"unstick check --format json --offline /mnt/logs").result(t)
		if !strings.Contains(result.Summary, rankWaits) || result.Unread != nil {
			t.Errorf("%s Unread: %q", result.Summary, result.Unread)
		}
	})
	t.Run("200 ranks", func(t *testing.T) {
		ranks := `for i in {0..199}; do RANK=$i LOCAL_RANK=$i WORLD_SIZE=200 LOCAL_WORLD_SIZE=200 sleep 200 3</dev/nvidia0 >/mnt/$i.log 2>&1 & done
			until [ $(pgrep -cP $$ -x sleep) = 200 ]; do sleep .1; done; `
		result := node.knock(t, "few-descriptors; root", ranks+"unstick check --format json --pid $!; s=$?; pkill -P $$ -x sleep; (exit $s)").result(t)
		if all, _ := json.Marshal(result); !strings.Contains(result.Subject, "200 ranks") || result.Verdict == verdict.Fault || strings.Contains(string(all), "too many open") {
			t.Errorf("%s", all)
		}
	})
	t.Run("40 hosts", func(t *testing.T) {
		result := node.knock(t, "few-descriptors", "unstick check --format json --ssh '127.0.0.[1-40]'").result(t)
		if len(result.Nodes) != 1 || len(result.Nodes[0].Hosts) != 40 || result.Nodes[0].Title != "Unreachable" {
			t.Errorf("%s %+v", result.Summary, result.Nodes)
		}
	})
}

func TestLabAJobThatEndsDuringProbingIsNoFault(t *testing.T) {
	t.Parallel()
	a, b := holdLab(t, "healthy", "LAB_USER=daemon")
	recording, _ := a.command(binary, "__record", "--timeout", "15s").Output()
	var alive facts.Snapshot
	for update := range facts.Decode(bytes.NewReader(recording)) {
		alive = alive.Merge(update)
	}
	job := alive.Nodes[0].Jobs.Latest().Job()

	// Each diagnosis begins at another time, so that the one end of the job meets each in another state.
	ranks, end := append(a.ranks(t), b.ranks(t)...), time.Now().Add(2*time.Second)
	var running sync.WaitGroup
	for i, lead := range []time.Duration{2000, 1500, 1400, 1300, 700, 200, 100, 50} {
		running.Go(func() {
			t.Run(fmt.Sprint(lead*time.Millisecond, " before"), func(t *testing.T) {
				time.Sleep(time.Until(end) - lead*time.Millisecond)
				result := []heldNode{a, b}[i%2].knock(t, []string{"root", "none"}[i/2%2], "unstick check --format json").result(t)
				if result.Verdict == verdict.Fault {
					t.Errorf("%s: %s", answerOf(result, false), result.Summary)
				}
			})
		})
	}
	time.Sleep(time.Until(end))
	for _, pid := range ranks {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	running.Wait()

	// The worst moment is too brief to hit: the process table still has the job, and the other probes find it gone.
	book, _ := playbooks.Load()
	kinds, _ := json.Marshal(slices.DeleteFunc(slices.Clone(facts.Kinds), func(kind facts.Kind) bool {
		return kind == facts.KindJobs || alive.Status(facts.Subject{Host: "node-a", Namespace: job.Namespace}, kind).State == facts.NotCollected
	}))
	described, _ := json.Marshal(job)
	subject, _ := json.Marshal(facts.Subject{Host: "node-a", Namespace: job.Namespace})
	worker := a.command(binary, probes.WorkerCommand)
	in, _ := worker.StdinPipe()
	go fmt.Fprintf(in, `{"kinds":%s,"subject":%s,"job":%s,"deadline":%q}`, kinds, subject, described, time.Now().Add(defaultTimeout).Format(time.RFC3339))
	afterwards, _ := worker.Output()
	all, updates := alive, 0
	for update := range facts.Decode(bytes.NewReader(afterwards)) {
		all, updates = all.Merge(update), updates+1
		for _, snapshot := range []facts.Snapshot{alive.Merge(update), all} {
			for _, symptom := range []string{"", playbooks.InitHang, playbooks.RunHang} {
				if result := diagnose.Walk(book, snapshot, symptom); result.Verdict == verdict.Fault {
					t.Errorf("update %d, symptom %q: %s: %s", updates, symptom, answerOf(result, false), result.Summary)
				}
			}
		}
	}
	if updates < 15 {
		t.Errorf("only %d updates: %.500s", updates, afterwards)
	}
}

// ranks gives their PIDs as the test sees them.
func (n heldNode) ranks(t *testing.T) (pids []int) {
	found, err := exec.Command("pgrep", "--ns", strconv.Itoa(int(n)), "--nslist", "pid", "-x", "rank").Output()
	if err != nil {
		t.Fatal("no ranks:", err)
	}
	for word := range strings.FieldsSeq(string(found)) {
		pid, _ := strconv.Atoi(word)
		pids = append(pids, pid)
	}
	return pids
}
