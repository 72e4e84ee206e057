package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"
)

const enterAltScreen, leaveAltScreen = "\x1b[?1049h", "\x1b[?1049l"

// session is an interactive command, a word that shows it to be ready, and its exit status when it is then left.
type session struct {
	args, ready string
	statuses    []int
}

var sessions = []session{
	{"demo", "nft insert", []int{0}},
	{"learn", "help", []int{0}},
	{"model", "help", []int{0}},
	{"demo --plain", "1.1> ", []int{0}},
	{"--timeout 1m", "probing", []int{0, 1, 3}}, // with its workers under way
}

// start runs the session through a shell script, in a folder that is also its home and has its temporary files.
func (s session) start(t *testing.T, script string) *terminal {
	t.Helper()
	cmd := exec.Command("sh", slices.Concat([]string{"-c", script, binary}, strings.Fields(s.args))...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "PATH=" + os.Getenv("PATH"), "UNSTICK_SITE_PATH="}
	tty := onTerminal(t, cmd)
	tty.await(t, s.ready)
	return tty
}

const directly = `exec "$0" "$@"`

// eachSession takes only the first in a plain go test.
func eachSession(t *testing.T, test func(*testing.T, session)) {
	for i, s := range sessions {
		t.Run(s.args, func(t *testing.T) {
			if i > 0 && os.Getenv("UNSTICK_LAB") == "" {
				t.Skip("set UNSTICK_LAB=1")
			}
			t.Parallel()
			test(t, s)
		})
	}
}

func (s session) fullScreen() bool { return !strings.Contains(s.args, "--plain") }

func (tty *terminal) isRestored(t *testing.T, fullScreen bool) {
	t.Helper()
	if fullScreen {
		tty.await(t, leaveAltScreen)
	}
	seen := tty.forget()
	for on, off := range map[string]string{enterAltScreen: leaveAltScreen, "\x1b[?25l": "\x1b[?25h", "\x1b[?2004h": "\x1b[?2004l", "\x1b[?1002h": "\x1b[?1002l"} {
		if strings.LastIndex(seen, on) > strings.LastIndex(seen, off) {
			t.Errorf("%q was never undone", on)
		}
	}
	if after, _ := term.GetState(tty.master.Fd()); !reflect.DeepEqual(after, tty.before) || strings.Contains(seen, "goroutine ") {
		t.Errorf("the modes are %v, after %q", after, seen)
	}
}

// leavesNothing knows the program and its workers by their working directory.
func (tty *terminal) leavesNothing(t *testing.T) {
	t.Helper()
	for giveUp := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		left := slices.DeleteFunc(links, func(link string) bool {
			dir, _ := os.Readlink(link)
			return dir != tty.cmd.Dir
		})
		if len(left) == 0 {
			break
		}
		if time.Now().After(giveUp) {
			t.Fatalf("still running: %q, after %q", left, tty.forget())
		}
	}
	if _ = tty.cmd.Wait(); t.Failed() {
		return
	}
	if files, _ := os.ReadDir(tty.cmd.Dir); len(files) > 0 {
		t.Errorf("left behind: %v", files)
	}
}

func TestTheTerminalIsRestored(t *testing.T) {
	eachSession(t, func(t *testing.T, s session) {
		ends := []os.Signal{nil, syscall.SIGINT, syscall.SIGTERM}
		if s.fullScreen() { // the plain walk changes no mode, and leaves these two as they are
			ends = append(ends, syscall.SIGHUP, syscall.SIGQUIT)
		}
		for _, end := range ends {
			tty := s.start(t, directly)
			if end == nil {
				tty.press("\x03")
			} else {
				_ = tty.cmd.Process.Signal(end)
			}
			tty.leavesNothing(t)
			if tty.isRestored(t, s.fullScreen()); !slices.Contains(s.statuses, tty.cmd.ProcessState.ExitCode()) {
				t.Errorf("after %v: %v", end, tty.cmd.ProcessState)
			}
		}
	})
}

func TestALostTerminalEndsTheProgram(t *testing.T) {
	eachSession(t, func(t *testing.T, s session) {
		// In the last, the shell leads the session and keeps SIGHUP to itself.
		for _, script := range []string{directly, `trap "" HUP; ` + directly, `trap "" HUP; "$0" "$@"; exit`} {
			tty := s.start(t, script)
			_ = tty.master.Close()
			_, _ = tty.slave.WriteString("\n") // ends the read that holds the master open
			tty.leavesNothing(t)
		}
	})
}

func TestSuspendingAndResuming(t *testing.T) {
	eachSession(t, func(t *testing.T, s session) {
		tty := s.start(t, `set -m; "$0" "$@"; echo in the shell; read line; fg; exit`)
		tty.press("\x1a")
		tty.await(t, "in the shell")
		tty.isRestored(t, s.fullScreen())
		if tty.press("\n"); s.fullScreen() {
			tty.await(t, enterAltScreen)
			tty.await(t, "help")
		}
		tty.press("q\n")
		tty.leavesNothing(t)
		if tty.isRestored(t, s.fullScreen()); !s.fullScreen() {
			return
		}
		tty = s.start(t, directly)
		tty.press("\x1a")
		tty.await(t, "shell")
		tty.press("q")
		tty.leavesNothing(t)
	})
}

func TestEveryScreenOutlivesATinyWindow(t *testing.T) {
	tours := map[string][]string{
		"demo":  {"\r", "E", "t", "o", "?", "m", "p", "e", "l", "/"},
		"learn": {"\r", "\r", "\r", "?"},
		"model": {"a", "a", "5"},
	}
	eachSession(t, func(t *testing.T, s session) {
		if !s.fullScreen() {
			t.Skip("it does not look at the window")
		}
		tty := s.start(t, directly)
		// Each size is awaited by what only it draws, since a signal may stand for several changes.
		resize := func(columns, rows uint16, shows string) {
			tty.forget()
			_ = pty.Setsize(tty.master, &pty.Winsize{Cols: columns, Rows: rows})
			tty.await(t, shows)
		}
		for _, key := range append(tours[s.args], "") {
			resize(20, 5, "enlarge")
			tty.press(key)
			resize(1, 1, "…")
			resize(0, 0, "unstick") // as on a serial console, which is taken to be 80x24
		}
		resize(20, 5, "enlarge")
		tty.press("q")
		tty.leavesNothing(t)
		if tty.isRestored(t, true); !slices.Contains(s.statuses, tty.cmd.ProcessState.ExitCode()) {
			t.Error(tty.cmd.ProcessState)
		}
	})
}

func TestTheTopologyFitsATinyWindow(t *testing.T) {
	root := t.TempDir()
	xml := `<system version="1"><cpu numaid="0"><pci busid="0000:01:00.0" class="0x030200" link_speed="16 GT/s" link_width="16"><gpu dev="0"/></pci></cpu></system>`
	if err := os.WriteFile(root+"/topo.xml", []byte(xml), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, size := range []string{"cols 20 rows 5", "cols 1 rows 1", "cols 0 rows 0"} {
		tty := session{args: "topology " + root + "/topo.xml", ready: "status "}.start(t, "stty "+size+`; "$0" "$@"; echo status $?`)
		tty.await(t, "status 0")
		tty.isRestored(t, false)
	}
}

func TestSavingWhereNothingCanBeWritten(t *testing.T) {
	if err := exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run(); err != nil {
		t.Skip("needs a mount namespace:", err)
	}
	for prepare, reason := range map[string]string{"head -c 4096 /dev/zero >full": "space", ": >full; mount --options-mode ignore -o remount,ro .": "read-only"} {
		tty := sessions[0].start(t, `exec unshare -Urm sh -c 'mount -t tmpfs -o size=4k none "$PWD"; cd "$PWD"; `+prepare+`; "$0" "$@"; echo "files: $(ls -A)."' "$0" "$@"`)
		tty.await(t, "demo:")
		for _, key := range []string{"s", "B"} {
			tty.forget()
			tty.press(key)
			tty.await(t, reason)
			tty.press("j")
			tty.await(t, "help")
		}
		tty.press("q")
		tty.await(t, "files: full.")
	}
}

func TestLeavingWaitsForAFileThatIsBeingSaved(t *testing.T) {
	tty := sessions[0].start(t, directly)
	tty.await(t, "demo:")
	tty.press("sBq")
	_ = tty.cmd.Wait()
	files, _ := filepath.Glob(tty.cmd.Dir + "/*")
	if len(files) != 2 || filepath.Ext(files[0]) != ".unstick" || filepath.Ext(files[1]) != ".md" {
		t.Errorf("it left %q", files)
	}
}
