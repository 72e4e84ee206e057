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
	"os"
	"regexp"
	"slices"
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
	// maxNoise bounds what a login may print.
	maxNoise = 1 << 20
)

// Failure is why a node could not be reached. It is the error of Dial, unless its context has ended.
type Failure struct {
	Barrier facts.Barrier
	Detail  string
}

func (f *Failure) Error() string { return f.Detail }

func failure(barrier facts.Barrier, format string, args ...any) *Failure {
	return &Failure{barrier, facts.Clean(fmt.Sprintf(format, args...))}
}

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
	if c.contact.State = state; state == facts.ContactDone || state == facts.ContactFailed {
		c.contact.Took = time.Since(c.began).Round(time.Millisecond)
	}
	if c.progress != nil {
		c.progress(c.contact)
	}
}

func (c *call) dial(ctx context.Context, target facts.Host, command string) (err error) {
	c.began, c.mark = time.Now(), rand.Text()
	c.report(facts.ContactConnecting)
	if err = ctx.Err(); err == nil {
		c.process, err = start(c.launcher.Command(target, bootstrap))
	}
	if err != nil {
		return c.fail(ctx, failure(facts.OtherProblem, "%v", err))
	}
	c.release = context.AfterFunc(ctx, c.hangUp)
	if err := c.launch(command); err != nil {
		return c.fail(ctx, err)
	}
	c.allow(0)
	c.report(facts.ContactProbing)
	return nil
}

// Close returns when the launcher has gone.
func (c *call) Close() error {
	c.release()
	c.hangUp()
	return nil
}

// hangUp lets a node that has answered leave by itself.
func (c *call) hangUp() {
	if c.answered.Load() {
		c.stop(grace)
	}
	c.stop(0)
}

// fail ends the call, and reports why.
func (c *call) fail(ctx context.Context, err error) error {
	why := c.explain(err)
	if ctx.Err() != nil {
		why = failure(facts.OtherProblem, "unstick stopped before it had answered")
	}
	c.contact.Barrier, c.contact.Detail = why.Barrier, why.Detail
	c.report(facts.ContactFailed)
	if c.process != nil {
		c.Close()
	}
	return cmp.Or(ctx.Err(), error(why))
}

func (c *call) explain(err error) *Failure {
	if known, is := errors.AsType[*Failure](err); is {
		return known
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		detail := fmt.Sprint("no answer in ", time.Since(c.began).Round(time.Second))
		if c.answered.Load() {
			detail = fmt.Sprintf("it let us in, and fell silent while %s", c.contact.State)
		} else if words := lastWords(c.stderr.String()); words != "" {
			detail += ": " + words
		}
		return failure(facts.Silent, "%s", detail)
	}
	if !c.endsWithin(2 * grace) {
		return failure(facts.OtherProblem, "the connection broke: %v", err)
	}
	// A login that is refused by its shell, such as nologin, says so on standard output.
	words := cmp.Or(lastWords(c.stderr.String()), lastWords(c.noise.String()), fmt.Sprint("the connection ended with status ", c.exit))
	return failure(cmp.Or(c.launcher.Barrier(c.exit, c.stderr.String()), facts.OtherProblem), "%s", words)
}

// lastWords takes two lines, since the last is often only a summary of the one before.
func lastWords(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Trim(line, " \t@*#=-") == "" })
	return strings.Join(lines[max(0, len(lines)-2):], " ")
}

var comments = regexp.MustCompile(`(?m)^\s*#.*\n|^\t+`)

// launch is our side of node.sh.
func (c *call) launch(command string) error {
	script := fmt.Sprintf("mark=%s command=%s ours=%s owners='%s' looking=\n%s",
		c.mark, shellescape.Quote(command), shellescape.Quote(c.binary.path), c.binary.owners, comments.ReplaceAllString(nodeScript, ""))
	c.allow(c.patience)
	// A launcher that has failed already is explained by the read.
	_, _ = fmt.Fprintln(c, strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(script))
	uname, err := c.await("hello")
	if err != nil {
		return err
	}
	c.answered.Store(true)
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
		if c.heard += len(line); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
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
			if path = found[2]; found[0]+" "+found[1] == hello() {
				return path, true, nil
			}
		}
	}
}

func (c *call) copy(platform string) error {
	if platform != c.binary.platform || !strings.HasPrefix(platform, "linux/") {
		return failure(facts.Architecture, "it is %s, and this unstick is built for %s: put a build for it on its PATH", platform, c.binary.platform)
	}
	c.report(facts.ContactCopying)
	content, err := c.binary.content()
	if err != nil {
		return failure(facts.OtherProblem, "it lacks unstick, and ours cannot be read: %v", err)
	}
	c.allow(c.patience)
	if _, err := fmt.Fprintln(c, "copy", len(content.plain), content.sum); err != nil {
		return err
	}
	var refusals []string
	for deadline := time.Now().Add(copyLimit); ; {
		// What we have sent may still be on its way, in the launcher's buffers.
		c.allow(min(3*c.patience, max(time.Until(deadline), 1)))
		word, rest, err := c.hear()
		switch word {
		case "send":
			payload := content.plain
			if rest == "gzip" {
				payload = content.packed()
			}
			err = c.send(payload, deadline)
		case "refused":
			refusals = append(refusals, rest)
		case "nowhere":
			return noPlace(refusals)
		case "unfit":
			return unfit(rest)
		case "copied":
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (c *call) send(payload []byte, deadline time.Time) error {
	c.allow(c.patience)
	if _, err := fmt.Fprintln(c, len(payload)); err != nil {
		return err
	}
	if _, err := c.await("ready"); err != nil {
		return err
	}
	for chunk := range slices.Chunk(payload, 64<<10) {
		c.allow(min(c.patience, max(time.Until(deadline), 1)))
		if _, err := c.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

func noPlace(refusals []string) *Failure {
	places := cmp.Or(strings.Join(refusals, ", "), "it has no temporary folder")
	if strings.Contains(places, ": damaged") {
		return failure(facts.OtherProblem, "the copy of unstick did not arrive whole (%s): put unstick on its PATH", places)
	}
	return failure(facts.NoPlace, "no place to run a copy of unstick (%s): put unstick on its PATH", places)
}

var missingGlibc = regexp.MustCompile(`GLIBC_([\d.]+)' not found`)

func unfit(complaint string) *Failure {
	const remedy = "build unstick there, or with CGO_ENABLED=0"
	complaint = strings.ReplaceAll(complaint, "/proc/self/fd/4", "unstick")
	switch needed := missingGlibc.FindAllStringSubmatch(complaint, -1); {
	case needed != nil:
		newest := slices.MaxFunc(needed, func(a, b []string) int { return cmp.Or(len(a[1])-len(b[1]), cmp.Compare(a[1], b[1])) })
		return failure(facts.Architecture, "its glibc is older than %s, which this unstick needs: %s", newest[1], remedy)
	case strings.Contains(complaint, "not found"), strings.Contains(complaint, "No such file"):
		return failure(facts.Architecture, "it lacks the C library that this unstick needs: %s", remedy)
	case strings.Contains(complaint, "ermission denied"), strings.Contains(complaint, "not permitted"):
		return failure(facts.NoPlace, "it forbids running a copy of unstick: put unstick on its PATH")
	}
	return failure(facts.Architecture, "this unstick does not run there: %s", cmp.Or(complaint, "it ended without a word"))
}
