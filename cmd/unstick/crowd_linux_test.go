package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const crowdDir = "../../testdata/lab/crowd"

// These tests do not run in parallel: the crowd takes a third of the usual 32,768 PIDs, and both cores.
func TestLabACrowdChangesNoVerdict(t *testing.T) {
	needLab(t)
	for scenario, test := range map[string]struct {
		want string
		env  []string
	}{
		"firewall-drop": {"confirmed net.firewall", nil},
		"rank-behind":   {"likely collective.rank-absent 3", []string{"LAB_CROWD=job", "LAB_PERCENT=10", "LAB_RULES=iptables-legacy chains", "LAB_QUIET=1"}},
	} {
		t.Run(scenario, func(t *testing.T) {
			out := runLabIn(t, crowdDir, scenario, "2.30.7", binary+" check --format json --timeout 15s", test.env...)
			if got := answerOf(nodeResult(t, out, "a"), false); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			crowded, quiet := nodeFile(t, out, "a.out"), nodeFile(t, out, "b.out")
			if strings.Contains(crowded, "timed out") || strings.Contains(crowded, "cali0") || len(crowded) > 2*len(quiet) {
				t.Errorf("the crowd shows in the result:\n%s", crowded)
			}
		})
	}
}

// crowdedNode is the folder of the namespaces of a node that stays up until the benchmark ends.
type crowdedNode string

func startCrowd(b *testing.B, scenario string, env ...string) crowdedNode {
	lab := exec.Command(crowdDir+"/run.sh", scenario, "2.30.7", b.TempDir(), "-")
	lab.Env, lab.Stderr = append(append(os.Environ(), "LAB_USER=nobody"), env...), os.Stderr
	hold, _ := lab.StdinPipe()
	said, _ := lab.StdoutPipe()
	if err := lab.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = hold.Close(), lab.Wait() })
	var node int
	if _, err := fmt.Fscan(bufio.NewReader(said), &node); err != nil {
		b.Fatal("the lab failed: ", err)
	}
	return crowdedNode(fmt.Sprintf("/proc/%d/root/proc/%d/ns", lab.Process.Pid, node))
}

// script runs a command on the node. The binary is its $0.
func (n crowdedNode) script(user, command string) string {
	return fmt.Sprintf(`exec nsenter --net=%[1]s/net --mount=%[1]s/mnt --uts=%[1]s/uts --pid=%[1]s/pid_for_children `+
		`env -C /run/home HOME=/run/home LD_LIBRARY_PATH=/run/bin setpriv --reuid %[2]s --regid "$(id -g %[2]s)" --clear-groups sh -c 'exec %[3]s' "$0"`, n, user, command)
}

func (n crowdedNode) timeCommand(b *testing.B, name, user, args string) {
	b.Run(name, func(b *testing.B) {
		var best spent
		for b.Loop() {
			best.run(b, n.script(user, `"$0" `+args), "")
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(best.wall.Seconds()*1e3, "ms")
		b.ReportMetric(best.megabytes, "MB")
	})
}

func (n crowdedNode) timeScreen(b *testing.B, name, user, verdict string) {
	b.Run(name, func(b *testing.B) {
		var toFrame, toVerdict time.Duration
		for b.Loop() {
			began := time.Now()
			tty := onTerminal(b, exec.Command("sh", "-c", n.script(user, `"$0"`), binary))
			tty.await(b, "help")
			toFrame += time.Since(began)
			tty.await(b, verdict)
			toVerdict += time.Since(began)
			_, _ = tty.master.WriteString("q")
			_ = tty.cmd.Wait() // its status is the verdict's
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(toFrame.Seconds()*1e3/float64(b.N), "frame-ms")
		b.ReportMetric(toVerdict.Seconds()*1e3/float64(b.N), "verdict-ms")
	})
}

// BenchmarkCrowdedNode times the live commands. MB is the largest process. Entering the node adds some 5 ms to each time.
func BenchmarkCrowdedNode(b *testing.B) {
	needLab(b)
	const blocked = "blocks calls"
	b.Run("strangers", func(b *testing.B) {
		node := startCrowd(b, "firewall-drop")
		node.timeScreen(b, "screen", "root", blocked)
		node.timeScreen(b, "screen-owner", "nobody", "bootstrap")
		for _, row := range [][3]string{
			{"text", "root", "check"},
			{"json-owner", "nobody", "check --format json"},
			{"markdown-other-user", "bin", "check --format markdown --pid $(pgrep -x rank)"},
			{"redact", "root", "check --redact"},
			{"slow", "root", "check --symptom slow"},
			{"storage", "root", "check --storage /run/job"},
			{"topology", "root", "topology"},
			{"capture", "root", "capture -o crowd$$.tar.gz"},
			{"open", "root", "check $(ls crowd*.tar.gz | head -1)"},
		} {
			node.timeCommand(b, row[0], row[1], row[2])
		}
		for _, rules := range []string{"nft flat", "iptables-nft chains", "iptables-legacy chains"} {
			if said, err := exec.Command("sh", "-c", node.script("root", "/run/lab/rules.sh "+rules+" 20000")).CombinedOutput(); err != nil {
				b.Fatalf("%s: %v\n%s", rules, err, said)
			}
			node.timeScreen(b, "screen "+rules, "root", blocked)
		}
	})
	b.Run("job", func(b *testing.B) {
		node := startCrowd(b, "firewall-drop", "LAB_CROWD=job")
		node.timeScreen(b, "screen", "root", blocked)
		node.timeCommand(b, "text", "root", "check")
	})
	b.Run("idle", func(b *testing.B) {
		node := startCrowd(b, "idle")
		node.timeScreen(b, "screen", "root", "CLEAR")
		node.timeCommand(b, "text", "root", "check")
	})
}
