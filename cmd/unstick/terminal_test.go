package main

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"
)

// terminal is a pty that answers no query, like a serial console.
type terminal struct {
	master, slave *os.File
	cmd           *exec.Cmd
	before        *term.State

	mu      sync.Mutex
	seen    strings.Builder
	changed chan struct{}
}

func startInTerminal(t testing.TB, args ...string) *terminal {
	t.Helper()
	return onTerminal(t, exec.Command(binary, args...))
}

func onTerminal(t testing.TB, cmd *exec.Cmd) *terminal {
	t.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		t.Skip("needs a pty:", err)
	}
	_ = pty.Setsize(master, &pty.Winsize{Rows: 24, Cols: 80})
	tty := &terminal{master: master, slave: slave, cmd: cmd, changed: make(chan struct{}, 1)}
	tty.before, _ = term.GetState(slave.Fd())
	tty.cmd.Env, tty.cmd.Dir = slices.Concat(cmd.Env, []string{"TERM=xterm-256color", "LANG=C.UTF-8"}), cmp.Or(cmd.Dir, t.TempDir())
	tty.cmd.Stdin, tty.cmd.Stdout, tty.cmd.Stderr = slave, slave, slave
	tty.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := tty.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = tty.cmd.Process.Kill(), slave.Close(), master.Close() })
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := master.Read(buffer)
			if err != nil {
				return
			}
			tty.mu.Lock()
			tty.seen.Write(buffer[:n])
			tty.mu.Unlock()
			select {
			case tty.changed <- struct{}{}:
			default:
			}
		}
	}()
	return tty
}

func (tty *terminal) await(t testing.TB, text string) {
	t.Helper()
	for giveUp := time.After(20 * time.Second); ; {
		tty.mu.Lock()
		seen := tty.seen.String()
		tty.mu.Unlock()
		if strings.Contains(seen, text) {
			return
		}
		select {
		case <-tty.changed:
		case <-giveUp:
			t.Fatalf("never saw %q in %q", text, seen)
		}
	}
}

func (tty *terminal) press(keys string) { _, _ = tty.master.WriteString(keys) }

// forget makes await look only at what comes from now on, and gives what came before.
func (tty *terminal) forget() string {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	defer tty.seen.Reset()
	return tty.seen.String()
}

func TestCopyingReachesTheClipboard(t *testing.T) {
	tty := startInTerminal(t, "demo")
	tty.await(t, "nft insert")
	tty.press("c")
	tty.await(t, "\x1b]52;c;c3VkbyBuZnQg") // "sudo nft "
	tty.press("q")
	tty.await(t, "FAULT (confirmed)")
}
