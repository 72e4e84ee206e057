package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const resolver, rasPort = "127.0.0.53:53", "127.0.0.1:28028"

func TestLabDoesNoHarm(t *testing.T) {
	t.Parallel()
	extension, _ := filepath.Abs("../../testdata/lab/knocks/scenarios.sh")
	node, _ := holdLab(t, "every-probe", "LAB_USER=daemon", "LAB_EXTENSION="+extension)
	// What it must have done shows that the probes ran, without which the trace would prove nothing.
	judge := func(t *testing.T, did conduct, expected ...string) {
		t.Helper()
		if harm := did.harm(); len(harm) > 0 {
			t.Errorf("%d calls are not allowed:\n%.6000s", len(harm), strings.Join(harm, ""))
		}
		for _, what := range expected {
			if !did.did(what) {
				t.Errorf("none of %d calls matches %s", len(did.calls), what)
			}
		}
	}
	live := []string{`^write.*->` + rasPort, `^write.*->` + resolver, `libnvidia-ml.*= \d`, `/environ`, `SOCK_DIAG_BY_FAMILY`, `RTM_GETLINK`}
	for name, test := range map[string]struct {
		before, args    string
		peers, expected []string
	}{
		"root":              {"", "check", []string{resolver, rasPort}, append(live, `NFT_MSG_GETSETELEM`, `^execve.*iptables-legacy-save`)},
		"another namespace": {"unshare --net", "check --symptom slow", []string{resolver, rasPort}, []string{`^setns`, `/statistics|SIOCETHTOOL`}},
		"storage":           {"", "check --storage /run/job", []string{resolver, rasPort}, []string{`statfs\(.*/run/job`}},
		"a log":             {"", "check --offline --redact /run/job", nil, []string{`rank0.log`}},
		"a bundle":          {"", "capture -o -", []string{resolver, rasPort}, live},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			// Tracing on a busy machine is slow.
			said, _ := node.command(slices.Concat(straceInto(dir), strings.Fields(test.before), []string{binary}, strings.Fields(test.args+" --timeout 60s"))...).CombinedOutput()
			if judge(t, readTrace(t, dir, test.peers...), test.expected...); t.Failed() {
				t.Logf("%.500q", said)
			}
		})
	}
	t.Run("the screen", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		tty := onTerminal(t, node.command(slices.Concat([]string{"env", "LD_LIBRARY_PATH=/run/bin", "PATH=/usr/bin"}, straceInto(dir), []string{binary, "--timeout", "60s"})...))
		tty.await(t, "FAULT")
		_, _ = tty.master.WriteString("l")
		tty.await(t, "NCCL INFO")
		_, _ = tty.master.WriteString("\x03")
		_ = tty.cmd.Wait() // the status is the verdict's
		judge(t, readTrace(t, dir, resolver, rasPort), `TCSETS`, `/environ`)
	})
	t.Run("the check catches harm", func(t *testing.T) {
		t.Parallel()
		for script, call := range map[string]string{
			": >/run/home/new":                     `^openat.*O_CREAT`,
			"exec 3>>/run/home/old; echo >&3":      `^write.*/run/home/old`,
			": >/run/home/gone; rm /run/home/gone": `^unlinkat`,
			"chmod 700 /run/home":                  `^fchmodat`,
			"flock /run/home true":                 `^flock`,
			"kill -0 1":                            `^kill\(1,`,
			"strace -o /dev/null true":             `^ptrace`,
			"echo >/dev/tcp/127.0.0.1/8":           `^connect.*htons\(8\)`,
			"echo >/dev/udp/127.0.0.54/53":         `^write.*->127.0.0.54:53`,
			"ip link set lo up":                    `RTM_NEWLINK`,
			"nft add table inet f":                 `NFT_MSG_NEWTABLE`,
			"/bin/true":                            `^execve.*/bin/true`,
			"stty -F /dev/ptmx rows 5":             `^ioctl.*TIOCSWINSZ`,
		} {
			dir := t.TempDir()
			_ = node.command(append(straceInto(dir), "bash", "-c", script)...).Run() // an attempt is enough
			if harm := (conduct{calls: readTrace(t, dir, resolver, rasPort).harm()}); !harm.did(call) {
				t.Errorf("%s: no %s in %q", script, call, harm.calls)
			}
		}
	})
}
