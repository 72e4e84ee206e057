package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"unstick/probes/facts"
)

// standInBinary says which file it is and how that is protected, and stays until its input ends.
func standInBinary(speaks string) string {
	return fmt.Sprintf(`[ "$1" = __hello ] && { echo %s; exit; }; echo "$1 $(readlink -f "$0") $(stat -Lc %%a "$0")"; cat`, speaks)
}

// testCall is to a node that lacks the path of our binary.
func testCall(t *testing.T, login, program string) (c *call, folder string) {
	t.Helper()
	folder = standInSSH(t, map[string]string{"n.login": "export XDG_RUNTIME_DIR=$HERE\n" + login})
	writeProgram(t, folder+"/source", program)
	return &call{launcher: sshTo(t, "n"), binary: binaryAt(folder+"/it's ours!/unstick", folder+"/source"), patience: usualPatience}, folder
}

func firstLine(t *testing.T, c *call) string {
	t.Helper()
	if err := c.dial(t.Context(), "n", "__job"); err != nil {
		t.Fatal(err)
	}
	defer c.end()
	line, _ := c.lines.ReadString('\n')
	return strings.TrimSpace(line)
}

func TestTheCopyIsPrivateAndNameless(t *testing.T) {
	for _, shell := range []string{"sh", "bash", "tcsh -f", "fish -N", "zsh -f"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(shell)[0]); err != nil {
				t.Skip("it is not installed")
			}
			c, folder := testCall(t, "printf 'Welcome\\n{no newline'; echo banner >&2; LOGIN_SHELL='"+shell+"'", standInBinary(hello()))
			want := fmt.Sprintf("__job %s/.unstick-%%s (deleted) 700", folder)
			if got := firstLine(t, c); got != fmt.Sprintf(want, c.mark) || !c.contact.Copied || c.exit != 0 {
				t.Errorf("it ran %q and ended with %d: %+v", got, c.exit, c.contact)
			}
		})
	}
}

type shellOnly struct {
	*SSH
	shell []string
}

func (s shellOnly) Command(_ facts.Host, script string) []string {
	return append(s.shell, "-c", script)
}

func TestTheScriptRunsInOtherShells(t *testing.T) {
	for _, shell := range [][]string{{"busybox", "sh"}, {"bash", "--posix"}} {
		if _, err := exec.LookPath(shell[0]); err == nil {
			c, _ := testCall(t, "", standInBinary(hello()))
			c.launcher = shellOnly{shell: shell}
			if got := firstLine(t, c); !strings.HasSuffix(got, "(deleted) 700") {
				t.Errorf("%s ran %q", shell, got)
			}
		}
	}
}

func TestWhichBinaryRuns(t *testing.T) {
	for name, test := range map[string]struct {
		at, speaks string
		mode       os.FileMode // of its folder
		platform   string
		copied     bool
	}{
		"on PATH":                      {at: "unstick", speaks: hello()},
		"at our path":                  {at: "it's ours!/unstick", speaks: hello()},
		"where anyone could put it":    {at: "it's ours!/unstick", speaks: hello(), mode: 0o777, copied: true},
		"from before the protocol":     {at: "unstick", speaks: "cannot read", copied: true},
		"of another release":           {at: "unstick", speaks: protocol + " v0.1", copied: true},
		"of another release, on a Mac": {at: "unstick", speaks: protocol + " v0.1", platform: "darwin/arm64"},
	} {
		t.Run(name, func(t *testing.T) {
			c, folder := testCall(t, "", standInBinary(hello()))
			path := filepath.Join(folder, test.at)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Chmod(filepath.Dir(path), test.mode|0o700)); err != nil {
				t.Fatal(err)
			}
			if writeProgram(t, path, standInBinary(test.speaks)); test.platform != "" {
				c.binary.platform = test.platform
			}
			if got := firstLine(t, c); strings.Contains(got, path) == test.copied || c.contact.Copied != test.copied {
				t.Errorf("it ran %q: %+v", got, c.contact)
			}
		})
	}
}

func TestBarriers(t *testing.T) {
	fails := func(words string) string { return "echo 'Property of Acme.' >&2; echo '" + words + "' >&2; exit 255" }
	for _, test := range []struct {
		login, program string
		change         func(*call)
		want           string
	}{
		{login: fails("Host key verification failed."), want: "host-key: Host key verification failed."},
		{login: fails("me@n: Permission denied (publickey)."), want: "not-allowed: me@n: Permission denied"},
		{login: fails("Access denied by pam_slurm_adopt: no jobs\nConnection closed by 192.0.2.1 port 22"), want: "not-allowed: Access denied"},
		{login: fails("ssh: Could not resolve hostname n: Name or service not known"), want: "unknown-name: ssh: Could"},
		{login: fails("ssh: connect to host n port 22: No route to host"), want: "unreachable: ssh: connect"},
		{login: fails("Connection timed out during banner exchange"), want: "silent: Connection timed out"},
		{login: "echo 'rc: Connection refused' >&2; exit 1", want: "other: rc: Connection refused"},
		{login: "echo This account is currently not available.; exit 1", want: "other: This account is"},
		{login: "exec sleep 60", change: func(c *call) { c.patience = 50 * time.Millisecond }, want: "silent: no answer in 50ms"},
		{login: "exec yes 'a message of the day'", want: "other: its login printed more than 1 MiB"},
		{change: func(c *call) { c.binary.platform = "darwin/arm64" }, want: "architecture: it is linux/"},
		{
			program: "echo \"$0: libc.so.6: version \\`GLIBC_2.34' not found\n$0: libc.so.6: version \\`GLIBC_2.9' not found\" >&2; exit 1",
			want:    "architecture: its glibc is older than 2.34",
		},
		{
			change: func(c *call) {
				whole, _ := c.binary.content()
				c.binary.content = func() (content, error) { return content{whole.plain, "0", whole.packed}, nil }
			},
			want: "other: the copy of unstick did not arrive whole",
		},
	} {
		c, _ := testCall(t, test.login, test.program)
		if test.change != nil {
			test.change(c)
		}
		err := c.dial(t.Context(), "n", "__job")
		if got := fmt.Sprint(c.contact.Barrier, ": ", c.contact.Detail); err == nil || c.contact.State != facts.ContactFailed || !strings.HasPrefix(got, test.want) {
			t.Errorf("got %q (%v), want %q", got, err, test.want)
		}
		if !c.endsWithin(time.Millisecond) {
			t.Errorf("%s: the launcher still runs", test.want)
		}
	}
}

func TestACallThatSSHDShedsIsMadeAgain(t *testing.T) {
	c, _ := testCall(t, "if mkdir $HERE/once; then echo 'kex_exchange_identification: read: Connection reset by peer' >&2; exit 255; fi", standInBinary(hello()))
	if got := firstLine(t, c); !strings.HasPrefix(got, "__job") {
		t.Errorf("it ran %q", got)
	}
}

func TestACutCopyLeavesNothing(t *testing.T) {
	c, folder := testCall(t, "", standInBinary(hello()))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// By the time that it is packed, the node has a place open for it.
	c.binary.content = func() (content, error) {
		return content{packed: func() []byte { _ = syscall.Kill(-c.pid, syscall.SIGKILL); cancel(); return nil }}, nil
	}
	if err := c.dial(ctx, "n", "__job"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left, _ := filepath.Glob(folder + "/.unstick-*"); left != nil {
		t.Errorf("%v is left", left)
	}
}

func TestALauncherThatIgnoresUsIsKilled(t *testing.T) {
	p, err := start([]string{"sh", "-c", "trap '' TERM; echo; sleep 60 & wait"})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = p.lines.ReadByte()
	if p.stop(0); !p.endsWithin(time.Millisecond) {
		t.Error("it still runs")
	}
}

func TestTheAgentTellsTheTimeAndEndsWithItsInput(t *testing.T) {
	var out strings.Builder
	if err := ServeAgent(strings.NewReader("{}\n{}\n{\"probe\":"), &out); err != nil || strings.Count(out.String(), `{"now":`) != 2 {
		t.Errorf("it said %q: %v", out.String(), err)
	}
	if err := ServeAgent(strings.NewReader("nonsense"), io.Discard); err != nil {
		t.Error(err)
	}
}

func TestTheKernelEndsUsBeforeARank(t *testing.T) {
	c, _ := testCall(t, "", `[ "$1" = __hello ] || cat /proc/self/oom_score_adj`)
	if got := firstLine(t, c); got != "1000" {
		t.Errorf("oom_score_adj is %q", got)
	}
}

func TestWeStayOutOfAJobAtItsMemoryLimit(t *testing.T) {
	const limit, used, cache = "8589934592", "8547991552", "file 4294967296" // 40 MiB apart
	v2 := func(limit, stat string) []string {
		return []string{"memory.max", limit, "memory.current", used, "memory.stat", stat}
	}
	v1 := func(limit, stat string) []string {
		return []string{"memory/memory.limit_in_bytes", limit, "memory/memory.usage_in_bytes", used, "memory/memory.stat", stat}
	}
	for name, test := range map[string]struct {
		files []string
		tight bool
	}{
		"full":              {v2(limit, cache+"\ninactive_file 0"), true}, // "file" counts /dev/shm too
		"full of cache":     {v2(limit, "inactive_"+cache), false},
		"no limit":          {v2("max", ""), false},
		"v1, full":          {v1(limit, "total_active_file 0"), true},
		"v1, full of cache": {v1(limit, "total_active_"+cache), false},
		"v1, no limit":      {v1("9223372036854771712", ""), false},
	} {
		c, folder := testCall(t, "", standInBinary(hello()))
		c.cgroups = folder + "/cgroup"
		if err := os.MkdirAll(c.cgroups+"/memory", 0o700); err != nil {
			t.Fatal(err)
		}
		for file := range slices.Chunk(test.files, 2) {
			writeFile(t, filepath.Join(c.cgroups, file[0]), file[1]+"\n")
		}
		err := c.dial(t.Context(), "n", "__job")
		if err == nil {
			c.end()
		}
		if (err != nil) != test.tight || test.tight && !strings.HasPrefix(c.contact.Detail, "only 40 MiB are left") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
