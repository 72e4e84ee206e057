package playbooks

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"unstick/probes/facts"
)

// Addition is one entry of a site file, in words.
type Addition struct {
	File       string
	Line       int
	Kind, Text string
}

// Additions lists what the files that were not skipped add.
func (s *Site) Additions(now time.Time) (all []Addition) {
	list := func(words []string) string { return strings.Join(words, ", ") }
	for _, file := range s.files {
		add := func(at place, kind, text string) {
			all = append(all, Addition{facts.Printable(file.source.Name), at.line, kind, facts.Printable(text)})
		}
		each(file.Nodes, func(n siteNodes) { add(n.place, "nodes", n.words()) })
		each(file.Causes, func(c siteCause) { add(c.place, "cause", c.ID+": "+string(c.Title)) })
		each(file.Signatures, func(g siteSignature) { add(g.place, "signature", g.ID+": "+cmp.Or(g.Cause, "harmless")) })
		each(file.Questions, func(q siteQuestion) { add(q.place, "question", q.ID+": "+string(q.Text)) })
		each(file.Advice, func(a siteAdvice) { add(a.place, "advice", list(a.Causes)+": "+string(a.Text)) })
		each(file.Links, func(l siteLink) { add(l.place, "link", list(l.Causes)+": "+l.URL) })
		each(file.Contacts, func(c siteContact) {
			add(c.place, "contact", strings.Trim(list(c.Owners)+", "+list(c.Causes), ", ")+": "+string(c.Contact))
		})
		for _, a := range file.Accept {
			text := list(a.Causes) + phrase(" on %s", list(a.Hosts)) + phrase(" with %q", a.Text) + phrase(" until %s", a.Until)
			if (&Acceptance{Until: a.Until}).Expired(now) {
				text += " (EXPIRED)"
			}
			add(a.place, "accept", text+": "+string(a.Reason))
		}
		each(file.Drills, func(d siteDrill) { add(d.place, "drill", d.Name+": "+string(d.Title)) })
	}
	return all
}

// phrase is empty for a value that is left out.
func phrase[T comparable](format string, value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func (n siteNodes) words() string {
	has := phrase(", interface %s", strings.Join(n.Interface, " or ")) + phrase(", %d GPUs", n.GPUs)
	has += phrase(", %d RDMA ports", n.Ports) + phrase(", %g Gb/s", n.Gigabits)
	for key, texts := range n.Versions.all() {
		has += ", " + key + " " + strings.Join(texts, " or ")
	}
	has += phrase(", %g GB/s in a node", n.Floor.OneNode) + phrase(", %g GB/s across nodes", n.Floor.AcrossNodes)
	return cmp.Or(strings.Join(n.Hosts, ", "), "all") + phrase(" with %s", n.GPUModel) + ": " + cmp.Or(strings.TrimPrefix(has, ", "), "nothing")
}
