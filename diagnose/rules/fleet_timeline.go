package rules

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Timeline is that of the joined logs, with what the cause quotes of the first culprit's kernel.
func (f *Fleet) Timeline(cause verdict.Cause, ranks *verdict.RankMap) []verdict.Event {
	all := *f.Joined
	if len(cause.Hosts) > 0 {
		if i, answered := f.Find(cause.Hosts[0]); answered {
			all.Subject, all.Kernel = f.Nodes[i].Subject, f.Nodes[i].Kernel
		}
	}
	events := all.Timeline(cause, ranks)
	if leads := f.clockLeads(); len(leads) > 0 {
		setToOneClock(events, func(event verdict.Event) time.Duration {
			if event.Line == 0 {
				return leads[all.Subject.Host]
			}
			return leads[f.writerOf(event.Evidence, ranks)]
		})
	}
	return events
}

// clockLeads gives how far each node's clock is ahead of the median node's, where that is more than the measurement's doubt.
// Our own clock is no standard: it may be a laptop's.
func (f *Fleet) clockLeads() map[facts.Host]time.Duration {
	var measured []facts.Contact
	for _, contact := range f.Snapshot.Contacts {
		if contact.State == facts.ContactDone && contact.Doubt > 0 {
			measured = append(measured, contact)
		}
	}
	slices.SortFunc(measured, func(a, b facts.Contact) int {
		return cmp.Or(cmp.Compare(a.Ahead, b.Ahead), cmp.Compare(a.Doubt, b.Doubt))
	})
	leads := map[facts.Host]time.Duration{}
	for _, contact := range measured {
		median := measured[len(measured)/2]
		if lead := contact.Ahead - median.Ahead; lead.Abs() > contact.Doubt+median.Doubt {
			leads[contact.Host] = lead
		}
	}
	return leads
}

// writerOf gives the node that wrote a line of the joined logs: its rank's, the one that it names, or else the only one
// that has its file. It is empty if that is not known.
func (f *Fleet) writerOf(line verdict.Evidence, ranks *verdict.RankMap) facts.Host {
	var names []string
	rank := labelledRank(line.Text)
	for _, node := range cmp.Or(ranks, &verdict.RankMap{}).Nodes {
		if node.Spans.Holds(rank) {
			names = append(names, node.Host)
		}
	}
	for _, m := range f.Joined.matches {
		if placeOf(m) == (place{line.File, line.Line}) {
			names = append(names, string(m.Host))
		}
	}
	for _, name := range names {
		if i, answered := f.Find(name); answered {
			return f.Nodes[i].Subject.Host
		}
	}
	reads := func(files []int) bool { return slices.Contains(files, line.File) }
	if i := slices.IndexFunc(f.files, reads); i >= 0 && !slices.ContainsFunc(f.files[i+1:], reads) && !reads(f.sharedFiles) {
		return f.Nodes[i].Subject.Host
	}
	return ""
}

// setToOneClock takes each event's lead off its offset, and sorts those that have one again. The rest keep their places.
func setToOneClock(events []verdict.Event, leadOf func(verdict.Event) time.Duration) {
	var places []int
	var timed []verdict.Event
	for i, event := range events {
		// A time since boot is not read off the clock that was compared.
		if event.Offset != nil && !strings.HasPrefix(event.Time, "boot") {
			event.Offset = new(*event.Offset - leadOf(event).Seconds())
			places, timed = append(places, i), append(timed, event)
		}
	}
	slices.SortStableFunc(timed, func(a, b verdict.Event) int { return cmp.Compare(*a.Offset, *b.Offset) })
	for i, event := range timed {
		event.Offset = new(math.Round(1000*(*event.Offset-*timed[0].Offset)) / 1000)
		events[places[i]] = event
	}
}
