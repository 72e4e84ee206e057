package facts

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
)

// sourcedLogs were read on one node, or here if host is empty.
type sourcedLogs struct {
	host  Host
	fact  Fact[Logs]
	stale bool
}

// joinFacts joins the newest samples, and those before them if any source has two.
func joinFacts(sources []sourcedLogs) (all Fact[Logs], files [][]int) {
	var latest, previous Sample[Logs]
	newest, older := make([]*part, len(sources)), make([]*part, len(sources))
	var read []int
	for i, source := range sources {
		empty := part{host: source.host, stale: source.stale, Logs: &Logs{}}
		newest[i], older[i] = new(empty), new(empty)
		if all.State == NotCollected || source.fact.State == Pending || source.fact.State == OK && all.State != Pending {
			all.Status = source.fact.Status
		}
		samples := source.fact.Samples
		if n := len(samples); n > 0 && (len(samples[n-1].Value.Files) > 0 || samples[n-1].Value.Supplied || samples[n-1].Value.Recognised()) {
			read = append(read, i)
			newest[i].Logs, older[i].Logs = &samples[n-1].Value, &samples[max(0, n-2)].Value
			if samples[n-1].At.After(latest.At) {
				latest.At = samples[n-1].At
			}
			if n > 1 && samples[n-2].At.After(previous.At) {
				previous.At = samples[n-2].At
			}
		}
	}
	files = make([][]int, len(sources))
	switch {
	case len(read) == 0:
		return all, files
	case len(read) == 1 && sources[read[0]].host == "":
		all.Samples = sources[read[0]].fact.Samples
		for i := range all.Latest().Files {
			files[read[0]] = append(files[read[0]], i)
		}
		return all, files
	}
	if !previous.At.IsZero() {
		previous.Value = joinParts(older)
		all.Samples = append(all.Samples, previous)
	}
	latest.Value = joinParts(newest)
	all.Samples = append(all.Samples, latest)
	for i, p := range newest {
		files[i] = p.files
	}
	return all, files
}

// part is one source's Logs, and where its files and processes go in the joined one.
type part struct {
	*Logs
	host      Host
	stale     bool
	files     []int
	counts    []bool // by file: no other source has read more of it
	processes []int
}

// fileKey is the same for a file wherever it was read. A name would not do: every node may have its own /tmp/train.log.
type fileKey struct {
	writer          processKey // the first, which stays so as the file grows
	line            int        // at which that chose its interface
	name            string
	bytes, modified int64
}

type processKey struct {
	host        Host
	pid, device int
	address     Address
}

func (p *LogProcess) key() processKey {
	key := processKey{host: p.Host, pid: p.PID, device: p.Device}
	if p.Bootstrap != nil {
		key.address = p.Bootstrap.Address
	}
	return key
}

func (p *part) fileKeys() []fileKey {
	keys := make([]fileKey, len(p.Files))
	for i, file := range p.Files {
		keys[i] = fileKey{name: path.Base(string(file.Name)), bytes: file.Bytes, modified: file.Modified.UnixNano()}
		if file.Modified.IsZero() || file.Bytes == 0 {
			keys[i].name, keys[i].writer.host = string(file.Name), p.host
		}
	}
	for i := len(p.Processes) - 1; i >= 0; i-- {
		if process := &p.Processes[i]; process.Bootstrap != nil && p.has(process.Bootstrap.Line.File) {
			keys[process.Bootstrap.Line.File] = fileKey{writer: process.key(), line: process.Bootstrap.Line.Number}
		}
	}
	return keys
}

func (p *part) has(file int) bool  { return file >= 0 && file < len(p.Files) }
func (p *part) owns(file int) bool { return p.has(file) && p.counts[file] }

// joiner keeps once what several sources say.
type joiner struct {
	Logs
	processes     map[processKey]int
	remarks       map[remarkKey]int
	communicators map[string]int
	exceptions    map[string]int
	groups        map[string]int
	operations    map[Operation]int
	recorded      map[string]int
	dumped        map[string]int
}

type remarkKey struct {
	kind   RemarkKind
	detail string
	direct bool
}

func joinParts(parts []*part) Logs {
	j := joiner{
		processes: map[processKey]int{}, remarks: map[remarkKey]int{}, communicators: map[string]int{}, exceptions: map[string]int{},
		groups: map[string]int{}, operations: map[Operation]int{}, recorded: map[string]int{}, dumped: map[string]int{},
	}
	j.addFiles(parts)
	for _, p := range parts {
		if !p.stale {
			j.addProcesses(p)
		}
	}
	for _, p := range parts {
		j.Supplied, j.Deduplicated, j.Following = j.Supplied || p.Supplied, j.Deduplicated || p.Deduplicated, cmp.Or(j.Following, p.Following)
		if slices.Contains(p.counts, true) {
			j.addNCCL(p)
			j.addCommunicators(p)
			j.addTools(p)
			j.addGDS(p)
			j.addWatchdogs(p)
			j.addDumps(p)
			j.addDeaths(p)
		}
	}
	slices.Sort(j.Deaths.Stopped)
	slices.SortFunc(j.Deaths.Ignored, LinePlace.Compare)
	return j.Logs
}

// addFiles names a file after its node, unless it was seen from elsewhere too.
func (j *joiner) addFiles(parts []*part) {
	type reader struct {
		*part
		file int
	}
	places, best := map[fileKey]int{}, []reader{}
	for _, p := range parts {
		p.files, p.counts = make([]int, len(p.Files)), make([]bool, len(p.Files))
		for i, key := range p.fileKeys() {
			file := p.Files[i]
			at, known := places[key]
			if !known || best[at].part == p {
				if p.host != "" {
					file.Name, file.Via = Path(p.host)+":"+file.Name, ""
				}
				at, places[key] = len(best), len(best)
				j.Files, best = append(j.Files, file), append(best, reader{p, i})
			} else {
				kept := &j.Files[at]
				if best[at].host != "" && best[at].Files[best[at].file].Name == file.Name {
					kept.Name = file.Name
				}
				if !p.stale && (file.Bytes > kept.Bytes || best[at].stale) {
					file.Name, file.Via, file.Member = kept.Name, kept.Via, kept.Member
					*kept, best[at] = file, reader{p, i}
				}
			}
			p.files[i] = at
		}
	}
	for _, r := range best {
		r.counts[r.file] = !r.stale
	}
}

// addProcesses keeps the account that goes furthest of a process whose output went to two places.
func (j *joiner) addProcesses(p *part) {
	first := len(j.Processes)
	p.processes = make([]int, len(p.Processes))
	for i := range p.Processes {
		process := &p.Processes[i]
		at, known := j.processes[process.key()]
		switch {
		case !known || at >= first:
			at, j.processes[process.key()] = len(j.Processes), len(j.Processes)
			j.Processes = append(j.Processes, p.movedProcess(*process))
		case p.owns(process.PhaseLine.File) && process.Phase >= j.Processes[at].Phase:
			j.Processes[at] = p.movedProcess(*process)
		}
		p.processes[i] = at
	}
}

func (p *part) movedProcess(process LogProcess) LogProcess {
	p.move(&process.PhaseLine)
	if process.Bootstrap != nil {
		process.Bootstrap = new(*process.Bootstrap)
		p.move(&process.Bootstrap.Line)
	}
	process.Sockets = changed(process.Sockets, func(s *LoggedInterface) { p.move(&s.Line) })
	return process
}

// move renumbers the lines' files, and reports whether this source is the one that counts for the first.
func (p *part) move(lines ...*Line) bool {
	counts := p.owns(lines[0].File)
	for _, line := range lines {
		if *line != (Line{}) {
			p.moveFile(&line.File)
		}
	}
	return counts
}

func (p *part) moveFile(file *int) bool {
	counts := p.owns(*file)
	if p.has(*file) {
		*file = p.files[*file]
	}
	return counts
}

func (p *part) moveProcess(process *int) {
	if *process >= 0 && *process < len(p.processes) {
		*process = p.processes[*process]
	}
}

// appendMoved appends a copy of each item for which move is true. move may change the copy.
func appendMoved[T any](to, items []T, move func(*T) bool) []T {
	for _, item := range items {
		if to = append(to, item); !move(&to[len(to)-1]) {
			to = to[:len(to)-1]
		}
	}
	return to
}

func changed[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}

// intern gives the place of the item with that key, which it adds if there is none.
func intern[K comparable, T any](places map[K]int, list *[]T, key K, item T) int {
	at, known := places[key]
	if !known {
		at, places[key], *list = len(*list), len(*list), append(*list, item)
	}
	return at
}

func (j *joiner) addNCCL(p *part) {
	j.Matches = appendMoved(j.Matches, p.Matches, func(m *Match) bool {
		p.moveProcess(&m.Process)
		return p.move(&m.Line)
	})
	j.Excerpts = appendMoved(j.Excerpts, p.Excerpts, func(e *Excerpt) bool { return p.moveFile(&e.File) })
	for _, remark := range p.Remarks {
		processes := changed(remark.Processes, p.moveProcess)
		p.move(&remark.Line)
		remark.Processes = nil
		at := intern(j.remarks, &j.Remarks, remarkKey{remark.Kind, remark.Detail, remark.Direct}, remark)
		j.Remarks[at].Processes = append(j.Remarks[at].Processes, processes...)
	}
	if more, all := p.Collectives, &j.Collectives; more.Sampled > 0 && p.move(&more.Line) {
		if more.Largest > all.Largest || all.Sampled == 0 {
			all.Largest, all.Line = more.Largest, more.Line
		}
		all.Sampled, all.Bytes, all.Ranks = all.Sampled+more.Sampled, all.Bytes+more.Bytes, max(all.Ranks, more.Ranks)
	}
}

func (j *joiner) addCommunicators(p *part) {
	for _, comm := range p.Communicators {
		at := intern(j.communicators, &j.Communicators, comm.ID, Communicator{ID: comm.ID, Size: comm.Size})
		j.Communicators[at].Members = appendMoved(j.Communicators[at].Members, comm.Members, func(c *Caller) bool {
			if c.Process < 0 || c.Process >= len(p.Processes) || !p.owns(p.Processes[c.Process].PhaseLine.File) {
				return false
			}
			p.moveProcess(&c.Process)
			if c.Line != nil {
				c.Line = new(*c.Line)
				p.move(c.Line)
			}
			return true
		})
	}
}

// addTools takes the reports of RAS from one source alone, since rules read two of them as before and after.
func (j *joiner) addTools(p *part) {
	j.Benchmarks = appendMoved(j.Benchmarks, p.Benchmarks, func(b *Benchmark) bool {
		b.Rows = changed(b.Rows, func(row *BenchmarkRow) { p.move(&row.Line) })
		if b.Check != nil {
			b.Check = new(*b.Check)
			p.move(&b.Check.Line)
		}
		if b.Footer != nil {
			b.Footer = new(*b.Footer)
			p.move(&b.Footer.Line)
		}
		return p.move(&b.Start)
	})
	j.RAS.Dead = appendMoved(j.RAS.Dead, p.RAS.Dead, func(dead *RASProcess) bool {
		return p.move(&dead.Line) && !slices.ContainsFunc(j.RAS.Dead, func(d RASProcess) bool { return d.Address == dead.Address })
	})
	if len(j.RAS.Reports) > 0 {
		return
	}
	tally := func(t *RASTally) { p.move(&t.Line) }
	j.RAS.Reports = appendMoved(nil, p.RAS.Reports, func(report *RASReport) bool {
		report.Lost = changed(report.Lost, func(lost *RASProcess) { p.move(&lost.Line) })
		report.Comms = changed(report.Comms, func(c *RASComm) {
			c.Members = changed(c.Members, func(m *RASMember) { p.move(&m.Line) })
			c.Launches, c.Statuses, c.Errors = changed(c.Launches, tally), changed(c.Statuses, tally), changed(c.Errors, tally)
			tally(&c.Missing)
		})
		return p.move(&report.Line)
	})
}

func (j *joiner) addGDS(p *part) {
	j.Checkpoints = appendMoved(j.Checkpoints, p.Checkpoints, func(c *Checkpoint) bool { return p.moveFile(&c.File) })
	all, row := &j.GDS, func(r *CheckRow) { p.move(&r.Line) }
	all.Lines, all.Processes, all.Earlier = all.Lines+p.GDS.Lines, all.Processes+p.GDS.Processes, all.Earlier+p.GDS.Earlier
	all.Checks = append(all.Checks, changed(p.GDS.Checks, func(c *GDSCheck) {
		c.Storage, c.GPUs = changed(c.Storage, row), changed(c.GPUs, row)
		p.move(&c.Release, &c.Versions, &c.ForcedCompat, &c.WantsP2PDMA, &c.ClosedDriver, &c.IOMMU, &c.ACS)
	})...)
	all.Stats = append(all.Stats, changed(p.GDS.Stats, func(s *PastedStats) {
		s.Rows = changed(s.Rows, func(line *Line) { p.move(line) })
	})...)
}

func (j *joiner) addWatchdogs(p *part) {
	all, more := &j.Watchdogs, p.Watchdogs
	all.Alarms = appendMoved(all.Alarms, more.Alarms, func(a *Alarm) bool { return p.move(&a.Line) })
	all.RollCalls = appendMoved(all.RollCalls, more.RollCalls, func(r *RollCall) bool { return p.move(&r.Line) })
	all.Fingerprints = appendMoved(all.Fingerprints, more.Fingerprints, func(f *Fingerprint) bool { return p.move(&f.Line) })
	all.GlooWorld = max(all.GlooWorld, more.GlooWorld)
	if all.Horovod.Line.Number == 0 && more.Horovod.Line.Number > 0 && p.move(&more.Horovod.Line) {
		all.Horovod = more.Horovod
	}
}

// renumbered interns a source's table, and gives a function that turns an index into it into one into the joined table.
func renumbered[K comparable, T any](places map[K]int, to *[]T, items []T, key func(T) K) func(int) int {
	at := make([]int, len(items))
	for i, item := range items {
		at[i] = intern(places, to, key(item), item)
	}
	return func(i int) int {
		if i < 0 || i >= len(at) {
			return i
		}
		return at[i]
	}
}

func printed[T any](item T) string { return fmt.Sprint(item) }

func (j *joiner) addDumps(p *part) {
	all, more := &j.Recorders, p.Recorders
	group, stack := renumbered(j.groups, &all.Groups, more.Groups, printed), renumbered(j.recorded, &all.Stacks, more.Stacks, printed)
	operation := renumbered(j.operations, &all.Operations, more.Operations, func(o Operation) Operation { return o })
	all.Unread += more.Unread
	all.Dumps = appendMoved(all.Dumps, more.Dumps, func(dump *Dump) bool {
		dump.Stack = stack(dump.Stack)
		dump.Places = changed(dump.Places, func(place *DumpPlace) {
			place.Group = group(place.Group)
			place.Calls = changed(place.Calls, func(call *RecordedCall) { call.Operation = int32(operation(int(call.Operation))) })
		})
		return p.moveFile(&dump.File)
	})
	distinct := renumbered(j.dumped, &j.Stacks.Distinct, p.Stacks.Distinct, printed)
	j.Stacks.Processes = appendMoved(j.Stacks.Processes, p.Stacks.Processes, func(d *DumpedProcess) bool {
		d.Stack, d.Host = distinct(d.Stack), cmp.Or(d.Host, p.host)
		return p.move(&d.Line)
	})
}

var numbers = regexp.MustCompile(`[0-9]+`)

func (j *joiner) addDeaths(p *part) {
	all, more := &j.Deaths, p.Deaths
	for _, e := range more.Exceptions {
		raisers := appendMoved(nil, e.Raisers, func(r *Raiser) bool { return p.moveFile(&r.File) })
		if len(raisers) > 0 {
			p.move(&e.Line, &e.Root.Line, &e.Frame)
			e.Raisers = nil
			at := intern(j.exceptions, &all.Exceptions, fmt.Sprintln(e.Type, e.Fate, e.Where, numbers.ReplaceAllString(e.Message, "")), e)
			all.Exceptions[at].Raisers = append(all.Exceptions[at].Raisers, raisers...)
		}
	}
	all.Exits = appendMoved(all.Exits, more.Exits, func(e *Exit) bool { return p.move(&e.Line) })
	all.Ignored = appendMoved(all.Ignored, more.Ignored, func(place *LinePlace) bool { return p.moveFile(&place.File) })
	all.Stopped, all.GPUs = append(all.Stopped, more.Stopped...), append(all.GPUs, more.GPUs...)
}
