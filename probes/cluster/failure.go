package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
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

// fail ends the call, and reports why.
func (c *call) fail(ctx context.Context, err error) error {
	why := failure(facts.OtherProblem, "unstick stopped before it had answered")
	if ctx.Err() == nil {
		why = c.explain(err)
	}
	c.contact.Barrier, c.contact.Detail = why.Barrier, why.Detail
	c.report(facts.ContactFailed)
	if c.process != nil {
		c.end()
	}
	return cmp.Or(ctx.Err(), error(why))
}

func (c *call) explain(err error) *Failure {
	if known, is := errors.AsType[*Failure](err); is {
		return known
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		if c.answered.Load() {
			return failure(facts.Silent, "it let us in, and fell silent while %s", c.contact.State)
		}
		// A launcher that is still waiting may have said what for.
		return cmp.Or(c.classify(stillRunning), failure(facts.Silent, "no answer in %v", c.patience))
	}
	if !c.endsWithin(2 * grace) {
		return failure(facts.OtherProblem, "the connection broke: %v", err)
	}
	// A login that is refused by its shell, such as nologin, says so on standard output.
	words := cmp.Or(lastWords(c.stderr.String()), lastWords(c.noise.String()), fmt.Sprint("the connection ended with status ", c.exit))
	return cmp.Or(c.classify(c.exit), failure(facts.OtherProblem, "%s", words))
}

// stillRunning is the exit status of a launcher that has none.
const stillRunning = -1

// classify is nil unless the launcher knows the failure. It quotes the line that tells, and leaves a site's banner out.
func (c *call) classify(exit int) *Failure {
	stderr := c.stderr.String()
	barrier := c.launcher.Barrier(exit, stderr)
	if barrier == "" || barrier == facts.OtherProblem {
		return nil
	}
	for _, line := range slices.Backward(linesOf(stderr)) {
		if c.launcher.Barrier(exit, line) == barrier {
			return failure(barrier, "%s", line)
		}
	}
	return failure(barrier, "%s", cmp.Or(lastWords(stderr), string(barrier)))
}

func linesOf(text string) []string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Trim(line, " \t@*#=-") == "" })
}

// lastWords takes two lines, since the last is often only a summary of the one before.
func lastWords(text string) string {
	lines := linesOf(text)
	return strings.Join(lines[max(0, len(lines)-2):], " ")
}

// barrierSigns tell a launcher's failures by its words. They are tried in order.
type barrierSigns []struct {
	barrier facts.Barrier
	words   *regexp.Regexp
}

func (signs barrierSigns) find(stderr string) facts.Barrier {
	for _, sign := range signs {
		if sign.words.MatchString(stderr) {
			return sign.barrier
		}
	}
	return facts.OtherProblem
}
