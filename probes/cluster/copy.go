package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"unstick/probes/facts"
)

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
