package cluster

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// grace is how long a launcher has to leave by itself, and then again after SIGTERM.
	grace = time.Second
	// lastOutput is how long a helper that outlives a program may keep its output open.
	lastOutput = 200 * time.Millisecond
	// maxStderr keeps the end of a launcher's words, where a banner has passed and the reason stands.
	maxStderr = 4 << 10
)

// process is a launcher that runs. Reading and writing reach the script at its other end.
type process struct {
	in, out *os.File
	lines   *bufio.Reader
	stderr  tail
	pid     int
	ended   chan struct{}
	exit    int // once it has ended
	once    sync.Once
}

func start(args []string) (*process, error) {
	theirIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		in.Close()
		return nil, err
	}
	defer theirOut.Close()
	p := &process{in: in, out: out, lines: bufio.NewReader(out), ended: make(chan struct{})}
	cmd := exec.Command(args[0], args[1:]...) //nolint:noctx // stop ends it, and more gently
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = theirIn, theirOut, &p.stderr, tiedToUs(), lastOutput
	// BatchMode does not reach a jump host's ssh, which without a terminal would open a window to ask in.
	cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	started := make(chan error)
	go func() {
		// The kernel ties a child to the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // the status says it all
			p.exit = cmd.ProcessState.ExitCode()
			close(p.ended)
		}
	}()
	if err := <-started; err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	p.pid = cmd.Process.Pid
	return p, nil
}

func (p *process) Read(b []byte) (int, error)  { return p.lines.Read(b) }
func (p *process) Write(b []byte) (int, error) { return p.in.Write(b) }

// allow bounds the reads and writes to come.
func (p *process) allow(patience time.Duration) {
	var deadline time.Time
	if patience > 0 {
		deadline = time.Now().Add(patience)
	}
	_, _ = p.in.SetWriteDeadline(deadline), p.out.SetReadDeadline(deadline) // they fail only once it is closed
}

// stop ends the node's input, which ends whatever runs there, and returns when the launcher has gone.
func (p *process) stop(patience time.Duration) {
	p.once.Do(func() {
		p.in.Close()
		defer p.out.Close()
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			if p.endsWithin(patience) {
				return
			}
			_ = syscall.Kill(-p.pid, signal) // with its helpers, such as a ProxyCommand
			patience = grace
		}
		p.endsWithin(grace)
	})
}

func (p *process) endsWithin(patience time.Duration) bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(patience):
		return false
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, b...)
	t.text = t.text[max(0, len(t.text)-maxStderr):]
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
