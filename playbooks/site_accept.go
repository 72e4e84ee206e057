package playbooks

import (
	"slices"
	"strings"
	"time"
)

// Acceptance is a finding that a site has chosen to live with.
type Acceptance struct {
	Reason string
	Until  string // the last day, as YYYY-MM-DD, if there is one
	Source string

	causes []string
	hosts  hostPatterns
	texts  []string // as written, and with aliases
}

// Expired goes by UTC.
func (a *Acceptance) Expired(now time.Time) bool {
	return a.Until != "" && now.UTC().Format(time.DateOnly) > a.Until
}

// Accepts finds the entry that covers a finding on all of its hosts, and an expired one only if there is no other.
// The first of the texts is the finding's summary, or its line.
func (s *Site) Accepts(cause string, hosts, texts []string, now time.Time) (found *Acceptance) {
	for i := range s.acceptances {
		a := &s.acceptances[i]
		onHosts := a.hosts == nil || len(hosts) > 0 && !slices.ContainsFunc(hosts, func(host string) bool { return !a.hosts.match(host) })
		if slices.Contains(a.causes, cause) && onHosts && a.isAbout(texts) && (found == nil || !a.Expired(now)) {
			found = a
		}
	}
	return found
}

func (a *Acceptance) isAbout(texts []string) bool {
	return a.texts == nil || slices.ContainsFunc(a.texts, func(wanted string) bool {
		// To accept mlx5_3 is not to accept a finding that has since grown to mlx5_4.
		stem := strings.TrimRight(wanted, "0123456789")
		if stem != "" && strings.Count(texts[0], stem) > strings.Count(texts[0], wanted) {
			return false
		}
		return slices.ContainsFunc(texts, func(text string) bool { return holdsWord(text, wanted) })
	})
}

// MayAccept reports whether any entry names the cause.
func (s *Site) MayAccept(cause string) bool {
	return slices.ContainsFunc(s.acceptances, func(a Acceptance) bool { return slices.Contains(a.causes, cause) })
}
