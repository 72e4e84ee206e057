package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logtime"
)

// maxEvents is as many as a person will read. Those nearest the start are kept.
const maxEvents = 40

// sighting is one line that belongs on the timeline.
type sighting struct {
	kind, detail string // lines that share both fold into an event
	line         facts.Line
	rank         int // global, or facts.Unknown
	host         facts.Host
	fault        bool
	waits        bool // it is a victim's, even if the cause quotes it
	// before is how long before the line's own time the event was.
	before time.Duration
	// what is called for only the first line of an event. Without it, kind and detail are the words.
	what func() string
}

func (s sighting) words() string {
	switch {
	case s.what != nil:
		return s.what()
	case s.detail != "":
		return s.kind + " in " + s.detail + "."
	}
	return s.kind + "."
}

// episode is an event while its lines are gathered.
type episode struct {
	first       sighting
	start, end  logtime.Stamp
	lines       int
	ranks       []int
	hosts       []string
	reading     *verdict.Evidence // instead of a line
	placeInTime time.Time         // zero unless it can be compared with the others
}

// Timeline tells a failure from its first fault to its effects.
func (c *Case) Timeline(cause verdict.Cause, ranks *verdict.RankMap) []verdict.Event {
	t := timeline{byKind: map[episodeKey]*episode{}, culprits: sortedSet(cause.Ranks), quoted: map[place]bool{}}
	t.seen = make(map[place]bool, len(c.matches))
	t.quotesFault = startsWithALine(cause)
	for _, item := range cause.Evidence {
		if item.Line > 0 {
			t.quoted[place{item.File, item.Line}] = true
		} else if at, known := c.timeOfReading(item); known {
			stamp := logtime.Stamp{Time: at, Clock: logtime.Zoned}
			first := sighting{fault: t.quotesFault, line: facts.Line{File: facts.Unknown}, what: func() string { return item.Text }}
			t.episodes = append(t.episodes, &episode{first: first, start: stamp, end: stamp, lines: 1, hosts: c.here(), reading: &item})
		}
	}
	if c.Logs != nil && !c.logsAreStale() {
		c.sightAlarms(&t)
		c.sightExits(&t)
		c.sightMatches(&t, cause)
		c.sightExceptions(&t)
		c.sightEvidence(&t, cause)
	}
	episodes := inOrder(t.episodes)
	var events []verdict.Event
	var origin time.Time
	for _, e := range episodes[:min(len(episodes), maxEvents)] {
		event := verdict.Event{
			Time: e.start.String(), Lasted: e.end.Time.Sub(e.start.Time).Round(time.Millisecond).Seconds(),
			Fault: e.first.fault, Who: e.who(ranks), What: e.first.words(), Lines: e.lines,
		}
		if !e.placeInTime.IsZero() {
			origin = cmp.Or(origin, e.placeInTime)
			offset := e.placeInTime.Sub(origin).Round(time.Millisecond).Seconds()
			event.Offset = &offset
		}
		if e.reading != nil {
			event.Evidence = *e.reading
		} else {
			event.Evidence = c.quote(e.first.line)
		}
		events = append(events, event)
	}
	return events
}

// episodeKey keeps a culprit's lines apart from the same lines of its victims.
type episodeKey struct {
	kind, detail string
	culprit      bool
}

type timeline struct {
	episodes     []*episode
	byKind       map[episodeKey]*episode
	culprits     []int
	quoted, seen map[place]bool
	quotesFault  bool // what the cause quotes is the fault itself
}

func (t *timeline) isCulprit(rank int) bool { return isListed(rank, t.culprits) }

func (t *timeline) add(s sighting) { t.addAt(s, logtime.Parse(s.line.Text)) }

func (t *timeline) addAt(s sighting, stamp logtime.Stamp) {
	at, culprit := place{s.line.File, s.line.Number}, t.isCulprit(s.rank)
	victim := s.waits || !culprit && s.rank != facts.Unknown && len(t.culprits) > 0
	t.seen[at], s.fault = true, s.fault || t.quotesFault && t.quoted[at] && !victim
	stamp.Time = stamp.Time.Add(-s.before)
	key := episodeKey{s.kind, s.detail, culprit}
	e := t.byKind[key]
	if e != nil {
		// A cause quotes only a few of its lines.
		s.fault = s.fault || e.first.fault
		e.first.fault = s.fault
		if stamp.Clock == e.start.Clock {
			stamp = stamp.Near(e.start)
		}
	}
	switch {
	case e == nil:
		e = &episode{first: s, start: stamp, end: stamp}
		t.byKind[key], t.episodes = e, append(t.episodes, e)
	case e.start.Clock == logtime.None && stamp.Clock != logtime.None:
		e.first, e.start, e.end = s, stamp, stamp
	case stamp.Clock != e.start.Clock || stamp.Clock == logtime.None || stamp.Clock == logtime.Uptime && s.line.File != e.first.line.File:
	case stamp.Time.Before(e.start.Time):
		e.first, e.start = s, stamp
	case stamp.Time.After(e.end.Time):
		e.end = stamp
	}
	e.lines++
	if s.rank != facts.Unknown {
		e.ranks = append(e.ranks, s.rank)
	}
	if s.host != "" {
		e.hosts = append(e.hosts, string(s.host))
	}
}

// sightMatches adds the errors that signatures know, and whatever else of theirs the cause quotes.
func (c *Case) sightMatches(t *timeline, cause verdict.Cause) {
	numbers := make(map[*facts.LogProcess]int, len(c.ranks))
	for _, r := range c.ranks {
		numbers[r.logged] = r.number
	}
	lines := c.foreground()
	for i, m := range lines {
		at := placeOf(m)
		if t.seen[at] || c.isRetold(m) || !t.quoted[at] && (!c.isError(m) || c.duringTeardown(m)) {
			continue
		}
		s := sighting{kind: m.Signature, line: m.Line, rank: labelledRank(m.Line.Text), host: m.Host, what: func() string { return c.happening(lines[i]) }}
		if m.Process != facts.Unknown {
			if number, known := numbers[&c.Logs.Processes[m.Process]]; known && number != facts.Unknown {
				s.rank = number
			}
		}
		signature := c.signatures[m.Signature]
		s.fault = cause.ID != "" && signature.Cause == cause.ID && (len(t.culprits) == 0 || t.quoted[at] || t.isCulprit(s.rank))
		s.waits = signature.Effect
		t.add(s)
	}
}

// isRetold is true of the lines that the readers of watchdogs and deaths tell better.
func (c *Case) isRetold(m facts.Match) bool {
	return slices.Contains(stallSignatures, m.Signature) && len(c.Logs.Watchdogs.Alarms) > 0 || slices.Contains(endSignatures, m.Signature) && c.Logs.Deaths.Any()
}

// happening is the first sentence of what a line means. The rest is advice.
func (c *Case) happening(m facts.Match) string {
	if meaning := c.meaning(m); meaning != "" {
		sentence, _, _ := strings.Cut(meaning, ". ")
		return strings.TrimSuffix(sentence, ".") + "."
	}
	return withoutPrefixes(m.Line.Text)
}

// sightEvidence adds the cause's other lines, if they have a time. Without one they say what is, not what happened.
func (c *Case) sightEvidence(t *timeline, cause verdict.Cause) {
	for _, item := range cause.Evidence {
		if at := (place{item.File, item.Line}); item.Line > 0 && !t.seen[at] && logtime.Parse(item.Text).Clock != logtime.None {
			t.add(sighting{
				kind: item.Source, line: facts.Line{File: item.File, Number: item.Line, Text: item.Text},
				rank: labelledRank(item.Text), what: func() string { return withoutPrefixes(item.Text) },
			})
		}
	}
}

// withoutPrefixes drops the prefixes of NCCL and PyTorch, whose rank and time the event shows itself.
func withoutPrefixes(line string) string {
	for _, level := range []string{" NCCL INFO ", " NCCL WARN "} {
		if _, rest, ok := strings.Cut(line, level); ok {
			return rest
		}
	}
	if end := strings.LastIndex(line[:min(len(line), longestPrefixes)], "] "); end >= 0 && end+2 < len(line) {
		line = line[end+2:]
	}
	return strings.TrimSpace(line)
}

// timeOfReading dates evidence that quotes the live kernel's log.
func (c *Case) timeOfReading(item verdict.Evidence) (time.Time, bool) {
	kernel := cmp.Or(c.Kernel, &facts.Kernel{})
	for _, event := range kernel.Events {
		if event.Text != "" && strings.Contains(item.Text, event.Text) {
			return event.Last, true
		}
	}
	for _, link := range kernel.Links {
		if link.Text != "" && len(link.Downs) > 0 && strings.Contains(item.Text, link.Text) {
			return link.Downs[len(link.Downs)-1], true
		}
	}
	return time.Time{}, false
}

// who names a few, and counts many.
func (e *episode) who(all *verdict.RankMap) string {
	const few = 3
	ranks, hosts := sortedSet(e.ranks), sortedSet(e.hosts)
	switch {
	case len(ranks) > few:
		return verdict.Count(len(ranks), "rank")
	case len(ranks) == 1 && all != nil:
		if i := slices.IndexFunc(all.Nodes, func(n verdict.Node) bool { return n.Host != "" && n.Spans.Holds(ranks[0]) }); i >= 0 {
			return verdict.NameRanks(ranks) + " on " + all.Nodes[i].Host
		}
		fallthrough
	case len(ranks) > 0:
		return verdict.NameRanks(ranks)
	case len(hosts) > few:
		return verdict.Count(len(hosts), "node")
	}
	return verdict.FoldHosts(hosts)
}
