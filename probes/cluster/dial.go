package cluster

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"al.essio.dev/pkg/shellescape"

	"unstick/probes/facts"
)

//go:embed node.sh
var nodeScript string

// bootstrap takes node.sh from its input. It has no newline, backslash or "!", so csh and fish pass it on unchanged.
const bootstrap = `IFS= read -r unstick && eval "$(printf %b "$unstick")"`

const (
	// usualPatience is how long a node may take to say anything, or to take any more of the binary.
	usualPatience = 10 * time.Second
	// lookLimit is how long a node may search for its own unstick. Its file system may hang, and a copy needs none.
	lookLimit = 3 * time.Second
	// copyLimit is enough for half a megabit a second.
	copyLimit = 4 * time.Minute
	// firstPause comes before the second try of a call that was crowded out.
	firstPause = 200 * time.Millisecond
	// maxNoise bounds what a login may print.
	maxNoise = 1 << 20
	// neededMiB is room for the copy, the agent and its workers, which take 55 on an idle node, and for their logs.
	neededMiB = 200
)

// Dial runs unstick with one hidden command on a target, and sends the binary first if it must. The connection is the
// command's standard input and output. Closing it, or the end of ctx, leaves nothing running and no file behind.
// progress hears each change of the contact, a failure included. The command must exit when its input ends.
func Dial(ctx context.Context, launcher Launcher, target facts.Host, command string, progress func(facts.Contact)) (io.ReadWriteCloser, error) {
	c := &call{launcher: launcher, binary: self(), patience: usualPatience, progress: progress}
	if err := c.dial(ctx, target, command); err != nil {
		return nil, err
	}
	return c, nil
}

// call is one connection to one node.
type call struct {
	launcher Launcher
	binary   *binary
	patience time.Duration
	progress func(facts.Contact)
	cgroups  string // where the node mounts them, if not in the usual place

	*process
	contact  facts.Contact
	began    time.Time
	mark     string
	noise    tail // what it printed besides our lines
	heard    int  // bytes
	answered atomic.Bool
	release  func() bool
}

func (c *call) report(state facts.ContactState) {
	c.contact.State = state
	if state == facts.ContactDone || state == facts.ContactFailed {
		c.contact.Took = time.Since(c.began).Round(time.Millisecond)
	}
	if c.progress != nil {
		c.progress(c.contact)
	}
}

func (c *call) dial(ctx context.Context, target facts.Host, command string) error {
	c.began, c.mark = time.Now(), rand.Text()
	// srun gives up on a node after 12 s. If it is killed sooner, Slurm lists its step until the job ends.
	if _, slurm := c.launcher.(*Slurm); slurm {
		c.patience = max(c.patience, 15*time.Second)
	}
	c.report(facts.ContactConnecting)
	err := c.try(ctx, target, command)
	for pause := firstPause; err != nil && time.Since(c.began)+2*pause < c.patience && c.crowdedOut(); pause *= 2 {
		c.end()
		select {
		case <-ctx.Done():
		case <-time.After(pause + mathrand.N(pause)):
		}
		err = c.try(ctx, target, command)
	}
	if err != nil {
		return c.fail(ctx, err)
	}
	c.allow(0)
	c.report(facts.ContactProbing)
	return nil
}

func (c *call) try(ctx context.Context, target facts.Host, command string) (err error) {
	c.process, err = nil, ctx.Err()
	if err == nil {
		c.process, err = start(c.launcher.Command(target, bootstrap))
	}
	if err != nil {
		return failure(facts.OtherProblem, "%v", err)
	}
	started := c.process
	c.release = context.AfterFunc(ctx, func() { c.hangUp(started) })
	return c.launch(command)
}

// crowdedOut reports whether a server on the way, such as a jump host, has shed the call because it had too many.
func (c *call) crowdedOut() bool {
	launcher, can := c.launcher.(interface{ crowded(stderr string) bool })
	return can && c.process != nil && !c.answered.Load() && c.endsWithin(grace) && launcher.crowded(c.stderr.String())
}

// Close returns when the launcher has gone.
func (c *call) Close() error {
	c.end()
	return nil
}

func (c *call) end() {
	c.release()
	c.hangUp(c.process)
}

// hangUp lets a node that has answered leave by itself.
func (c *call) hangUp(p *process) {
	if c.answered.Load() {
		p.stop(grace)
	} else {
		p.stop(0)
	}
}

var comments = regexp.MustCompile(`(?m)^\s*#.*\n|^\t+`)

// launch is our side of node.sh.
func (c *call) launch(command string) error {
	script := fmt.Sprintf("mark=%s command=%s ours=%s owners='%s' cgroups=%s need=%d looking=\n%s",
		c.mark, shellescape.Quote(command), shellescape.Quote(c.binary.path), c.binary.owners,
		shellescape.Quote(cmp.Or(c.cgroups, "/sys/fs/cgroup")), neededMiB, comments.ReplaceAllString(nodeScript, ""))
	c.allow(c.patience)
	// A launcher that has failed already is explained by the read.
	_, _ = fmt.Fprintln(c, strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(script))
	uname, err := c.await("hello")
	if err != nil {
		return err
	}
	c.answered.Store(true)
	if left, tight := strings.CutPrefix(uname, "tight "); tight {
		return failure(facts.OtherProblem, "only %d MiB are left under its memory limit, so unstick stayed out: it could have pushed the job over",
			leadingNumber(left))
	}
	path, same, err := c.look()
	if err != nil {
		return err
	}
	// Another release reads other facts, which would set its node apart. It serves only where ours cannot.
	if !same {
		err := c.copy(platformOf(uname))
		if _, refused := errors.AsType[*Failure](err); err == nil {
			path, c.contact.Copied = "/proc/self/fd/4", true
		} else if !refused || path == "" {
			return err
		}
	}
	c.allow(c.patience)
	if _, err := fmt.Fprintln(c, "run", path); err != nil {
		return err
	}
	_, err = c.await("started")
	return err
}

// hear gives the script's next line.
func (c *call) hear() (word, rest string, err error) {
	for c.heard < maxNoise {
		line, err := c.lines.ReadSlice('\n')
		c.heard += len(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			_, _ = c.noise.Write(line)
			return "", "", err
		}
		if _, ours, is := strings.Cut(string(line), c.mark+" "); is {
			word, rest, _ = strings.Cut(strings.TrimRight(ours, "\r\n"), " ")
			return word, rest, nil
		}
		_, _ = c.noise.Write(line)
	}
	return "", "", failure(facts.OtherProblem, "its login printed more than %d MiB", maxNoise>>20)
}

func (c *call) await(wanted string) (string, error) {
	for {
		if word, rest, err := c.hear(); word == wanted || err != nil {
			return rest, err
		}
	}
}

// look gives the path of an unstick on the node that speaks our protocol, and whether it is of our release.
func (c *call) look() (path string, same bool, err error) {
	c.allow(min(lookLimit, c.patience))
	for {
		word, rest, err := c.hear()
		switch found := strings.SplitN(rest, " ", 3); {
		case word == "looked", errors.Is(err, os.ErrDeadlineExceeded):
			return path, false, nil
		case err != nil:
			return "", false, err
		case word == "found" && len(found) == 3 && found[0] == protocol:
			path = found[2]
			if found[0]+" "+found[1] == hello() {
				return path, true, nil
			}
		}
	}
}
