package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// maxRereading bounds nodes times log entries. Past it, a node's walk sees only its own lines of the shared logs.
const maxRereading = 20_000

// sharedLogs gives, by the short name of each host that they are about, the logs that were read from elsewhere.
func sharedLogs(snapshot facts.Snapshot) map[facts.Host]facts.Fact[facts.Logs] {
	about, shared := map[facts.Host]facts.Fact[facts.Logs]{}, snapshot.Logs.Latest()
	if shared == nil {
		return nil
	}
	if len(snapshot.Nodes)*(len(shared.Processes)+len(shared.Matches)) <= maxRereading {
		for host := range shared.Hosts() {
			about[host] = snapshot.Logs
		}
		return about
	}
	for _, sample := range snapshot.Logs.Samples {
		for host, part := range sample.Value.ByHost() {
			about[host] = facts.Fact[facts.Logs]{Status: snapshot.Logs.Status, Samples: append(about[host].Samples, facts.Sample[facts.Logs]{At: sample.At, Value: *part})}
		}
	}
	return about
}

// joinLogs leaves out what a node can tell is older than its live ranks, as the joined Case cannot.
func (f *Fleet) joinLogs(borrows []bool) facts.Fact[facts.Logs] {
	stale := map[int]bool{}
	for i, c := range f.Nodes {
		stale[i] = !borrows[i] && c.Logs != nil && c.logsAreStale()
	}
	all, files := f.Snapshot.JoinLogs(stale)
	f.sharedFiles = files[0]
	old := map[place]bool{}
	for i, c := range f.Nodes {
		f.files[i] = files[1+i]
		if borrows[i] {
			f.files[i] = f.sharedFiles
		} else if c.Logs != nil {
			for _, m := range filter(c.Logs.Matches, c.predatesRanks) {
				old[place{f.files[i][m.Line.File], m.Line.Number}] = true
			}
		}
	}
	if joined := all.Latest(); len(old) > 0 { // a node had logs, so this is a copy
		joined.Matches = slices.DeleteFunc(joined.Matches, func(m facts.Match) bool { return old[placeOf(m)] })
	}
	return all
}

// From makes a node's evidence say whose it is, and point into Snapshot.AllLogs.
func (f *Fleet) From(node int, item verdict.Evidence) verdict.Evidence {
	c := f.Nodes[node]
	if item.Line > 0 && item.File < len(f.files[node]) {
		item.File = f.files[node][item.File]
		item.Source = fmt.Sprintf("%s:%d", f.Joined.Logs.Files[item.File].Name, item.Line)
	} else if host := string(c.Subject.Host); !strings.HasPrefix(item.Source, host) {
		item.Source = host + ": " + item.Source
	}
	return item
}

// Placed is From for a fleet rule's quote, which may have come from any Case. Many nodes have a file of the same name,
// so it takes the one that the evidence names, or else one of the suspects.
func (f *Fleet) Placed(item verdict.Evidence, suspects []string) verdict.Evidence {
	quotes := func(c *Case) bool {
		return c.Logs != nil && item.File < len(c.Logs.Files) && strings.Contains(item.Source, fmt.Sprintf("%s:%d", c.Logs.Files[item.File].Name, item.Line))
	}
	if item.Line == 0 || item.File < 0 || quotes(f.Joined) {
		return item
	}
	words := strings.FieldsFunc(item.Source+" "+item.Text, func(r rune) bool { return strings.ContainsRune(" :,()[]", r) })
	for _, name := range slices.Concat(words, suspects) {
		if i, answered := f.Find(name); answered && quotes(f.Nodes[i]) {
			return f.From(i, item)
		}
	}
	if i := slices.IndexFunc(f.Nodes, quotes); i >= 0 {
		return f.From(i, item)
	}
	return item
}
