package logs

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// rotation is what a look at the followed files found. A look makes a new one, so that a stalled look can be left behind.
type rotation struct {
	marks    []mark                 // oldest first
	replaced map[string]replacement // by origin
	losses   []loss
	changes  int
}

// loss is of the lines that were read under a name.
type loss struct {
	name   facts.Path
	origin string
	at     time.Time
}

// mark knows a file by its last bytes and where they are. Unlike an inode, that tells growth from truncation and
// regrowth, and finds the copy that copytruncate makes.
type mark struct {
	path, origin string // where it is, and where it was first seen
	rotated      bool   // to a path that is not among the inputs
	info         fs.FileInfo
	tail         []byte
	grew         time.Time
}

// replacement says that a path no longer has the lines that it had.
type replacement struct {
	at           time.Time
	lost, newRun bool
	before       func() earlierRun
}

func tailOf(path string, size int64) []byte {
	const tailSize = 512
	file, err := host.OpenRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	tail := make([]byte, min(size, tailSize))
	n, _ := file.ReadAt(tail, size-int64(len(tail)))
	return tail[:n]
}

// at gives the mark as it is now, if the file at the path still has its bytes.
func (m mark) at(path string) (now mark, holds bool) {
	info, err := os.Stat(path)
	switch {
	case err != nil || !info.Mode().IsRegular() || info.Size() < m.info.Size():
		return m, false
	case path == m.path && info.Size() == m.info.Size() && info.ModTime().Equal(m.info.ModTime()) && os.SameFile(info, m.info):
		return m, true
	case len(m.tail) > 0 && !bytes.Equal(tailOf(path, m.info.Size()), m.tail):
		return m, false
	case info.Size() > m.info.Size():
		m.grew = time.Now()
	}
	m.path, m.info, m.tail = path, info, tailOf(path, info.Size())
	return m, true
}

// find looks beside the file's first place, for names such as job.log.1, job.log-20270102 and job.1.log.
func (m mark) find(folders map[string][]string) (now mark, found bool) {
	dir, name := filepath.Split(m.origin)
	if _, listed := folders[dir]; !listed {
		folders[dir], _ = host.Names(filepath.Clean(dir))
		slices.Sort(folders[dir])
	}
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	first, _ := slices.BinarySearch(folders[dir], stem)
	for _, other := range folders[dir][first:] {
		rest, related := strings.CutPrefix(other, stem)
		if !related {
			break
		}
		// rank1 is not rotated to rank10, however alike their lines are.
		if rest != "" && !isDigit(rest[0]) {
			if now, found = m.at(dir + other); found {
				return now, true
			}
		}
	}
	return m, false
}

func (r rotation) look(paths []string, processes []facts.LogProcess) *rotation {
	now := &rotation{replaced: map[string]replacement{}, losses: slices.Clip(r.losses), changes: r.changes}
	maps.Copy(now.replaced, r.replaced)
	before, folders := sync.OnceValue(func() earlierRun { return newEarlierRun(processes) }), map[string][]string{}
	marked := map[string]int{}
	for _, old := range r.marks {
		m, holds := old.at(old.path)
		if !holds && len(old.tail) > 0 {
			m, holds = old.find(folders)
			was := now.replaced[old.origin]
			if was.before == nil || was.newRun {
				was = replacement{at: time.Now(), before: before}
			}
			if !holds {
				was.lost, now.losses = true, append(now.losses, loss{nameOf(old.path), old.origin, time.Now()})
			}
			now.replaced[old.origin] = was
		}
		if !holds || m.info != old.info {
			now.changes++
		}
		if _, taken := marked[m.path]; holds && !taken {
			m.rotated = true
			marked[m.path], now.marks = len(now.marks), append(now.marks, m)
		}
	}
	for _, root := range paths {
		for path, info := range filesAt(context.Background(), root) {
			if i, known := marked[path]; known {
				now.marks[i].rotated = false
			} else if root != "-" {
				m := mark{path: path, origin: path, info: info, tail: tailOf(path, info.Size()), grew: info.ModTime()}
				if m.grew.After(time.Now()) { // by a file server's clock
					m.grew = time.Now()
				}
				marked[path], now.marks, now.changes = len(now.marks), append(now.marks, m), now.changes+1
			}
		}
	}
	return now
}

// vanished is true between the renaming of a log and the making of the next.
func (r rotation) vanished(path string) bool {
	_, replaced := r.replaced[path]
	return replaced && !slices.ContainsFunc(r.marks, func(m mark) bool { return m.path == path })
}

func (r rotation) replacedPaths() []string { return slices.Sorted(maps.Keys(r.replaced)) }

// dropEarlierRuns forgets the files that were rotated away from a path in which a new run has begun, and says if
// there were any.
func (r *rotation) dropEarlierRuns(found facts.Logs) bool {
	replaced := maps.Clone(r.replaced)
	for _, process := range found.Processes {
		path := string(found.Files[process.PhaseLine.File].Via)
		if was, ok := replaced[path]; ok && !was.newRun && was.before().precedes(process) {
			was.newRun, was.at = true, time.Now()
			replaced[path] = was
		}
	}
	count := len(r.marks)
	r.replaced, r.marks = replaced, slices.DeleteFunc(slices.Clone(r.marks), func(m mark) bool { return m.rotated && replaced[m.origin].newRun })
	return len(r.marks) < count
}

// earlierRun is who had been seen when a file was replaced.
type earlierRun struct {
	bootstrapped map[processID]bool
	ranks        map[int]bool
	started      bool
}

type processID struct {
	host facts.Host
	pid  int
}

func newEarlierRun(processes []facts.LogProcess) earlierRun {
	run := earlierRun{map[processID]bool{}, map[int]bool{}, false}
	for _, p := range processes {
		id := processID{p.Host, p.PID}
		run.bootstrapped[id] = run.bootstrapped[id] || p.Bootstrap != nil
		run.started = run.started || p.Completed > 0
		if p.Rank != facts.Unknown {
			run.ranks[p.Rank] = true
		}
	}
	return run
}

// precedes must not mistake a log that was rotated in the middle of start-up. NCCL chooses its interface only once, so
// a second choice is a restarted container with the same PID.
func (run earlierRun) precedes(p facts.LogProcess) bool {
	if bootstrapped, known := run.bootstrapped[processID{p.Host, p.PID}]; known {
		return bootstrapped && p.Bootstrap != nil
	}
	return p.Phase > facts.PhaseNone && (len(run.bootstrapped) == 0 || run.ranks[p.Rank] || run.started && p.Bootstrap != nil)
}
