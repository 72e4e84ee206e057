package logs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// pollGap is between two looks at the files. Asking for events would miss what other nodes write to a shared mount.
	pollGap = 250 * time.Millisecond
	// tornWait is how long a last line may stay without its end before it is read as it stands.
	tornWait = 2 * time.Second
)

// Follower scans its inputs again as they change. It is for one goroutine at a time.
type Follower struct {
	scanner *Scanner
	paths   []string
	spools  map[string]*spool // of the paths that are pipes
	stall   time.Duration

	files   rotation       // as at the last look
	looking chan *rotation // the look under way, which a file system may never let end
	scanned string         // the signature of what the last scan saw
	torn    atomic.Bool    // it left a line for later
	last    []facts.LogProcess
}

// NewFollower begins to read those of the paths that are pipes, of which "-" is stdin.
func NewFollower(scanner *Scanner, paths []string, stdin io.Reader, stall time.Duration) *Follower {
	f := &Follower{scanner: scanner, paths: paths, stall: stall, spools: map[string]*spool{}}
	for _, path := range paths {
		switch {
		case f.spools[path] != nil:
		case path == "-":
			f.spools[path] = newSpool(func() (io.Reader, error) { return stdin, nil })
		case isPipe(path):
			f.spools[path] = newSpool(func() (io.Reader, error) { return os.Open(path) })
		}
	}
	return f
}

func isPipe(path string) bool {
	info, err := host.Within(pollGap, func() (fs.FileInfo, error) { return os.Stat(path) })
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// AwaitBacklog lets pipes hand over what their writers had already, so that the first verdict is not about half of it.
func (f *Follower) AwaitBacklog(ctx context.Context) {
	const trickle = 64 << 10
	progress := newMeter(ctx, nil)
	for len(f.spools) > 0 && sleep(ctx, pollGap) {
		before := progress.read.Bytes
		progress.read.Bytes = 0
		for _, pipe := range f.spools {
			progress.read.Bytes += pipe.state().bytes
		}
		if progress.read.Bytes-before < trickle || time.Since(progress.began) > 2*f.stall {
			return
		}
		if progress.report != nil {
			progress.tick(ctx)
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// Await returns true when another scan may find something else, and false when ctx or every input has ended.
func (f *Follower) Await(ctx context.Context) bool {
	const restPerLook = 20
	for began, pause := time.Now(), pollGap; sleep(ctx, pause); {
		open := slices.ContainsFunc(f.paths, func(path string) bool { return f.spools[path] == nil || !f.spools[path].state().ended })
		looked := time.Now()
		f.look(ctx)
		switch {
		case f.signature() != f.scanned, f.torn.Load() && time.Since(began) > tornWait:
			return true
		case !open:
			return false
		}
		pause = max(pollGap, min(restPerLook*time.Since(looked), f.stall))
	}
	return false
}

func (f *Follower) look(ctx context.Context) {
	if f.looking == nil {
		f.looking = make(chan *rotation, 1)
		go func(done chan<- *rotation, before rotation, last []facts.LogProcess) {
			done <- before.look(f.paths, last)
		}(f.looking, f.files, f.last)
	}
	select {
	case now := <-f.looking:
		f.files, f.looking = *now, nil
	case <-ctx.Done():
	case <-time.After(f.stall):
	}
}

func (f *Follower) signature() string {
	text := fmt.Sprint(f.files.changes, f.looking != nil)
	for _, path := range f.paths {
		if pipe := f.spools[path]; pipe != nil {
			state := pipe.state()
			text += fmt.Sprint(" ", state.bytes, state.ended)
		}
	}
	return text
}

// Scan reads the inputs as they are now, after the files that they have been rotated to.
func (f *Follower) Scan(ctx context.Context) (facts.Logs, error) {
	f.look(ctx)
	f.scanned = f.signature()
	for {
		found, err := f.scanOnce(ctx)
		if err != nil || ctx.Err() != nil {
			return found, err
		}
		if f.files.dropEarlierRuns(found) {
			continue
		}
		f.last = found.Processes
		f.describe(&found)
		return found, nil
	}
}

func (f *Follower) scanOnce(ctx context.Context) (facts.Logs, error) {
	var inputs []Input
	growing := map[facts.Path]bool{}
	for _, file := range f.files.marks {
		growing[nameOf(file.path)] = time.Since(file.grew) < tornWait
		if file.rotated {
			inputs = append(inputs, Input{Name: file.path, Path: file.path, Found: true})
		}
	}
	for _, path := range f.paths {
		if pipe := f.spools[path]; pipe != nil {
			state := pipe.state()
			growing[nameOf(path)] = !state.ended && time.Since(state.grew) < tornWait
			inputs = append(inputs, Input{Name: string(nameOf(path)), Stream: state.reader()})
		} else if !f.files.vanished(path) {
			inputs = append(inputs, Input{Name: path, Path: path})
		}
	}
	f.torn.Store(false)
	return f.scanner.Scan(ctx, inputs, Options{Stall: f.stall, growing: func(file facts.LogFile) bool {
		f.torn.CompareAndSwap(false, growing[file.Name])
		return growing[file.Name]
	}})
}

func nameOf(path string) facts.Path {
	if path == "-" {
		return "stdin"
	}
	return facts.Path(facts.Clean(path))
}

// describe names what is missing, so that nobody takes the rest for the whole.
func (f *Follower) describe(found *facts.Logs) {
	found.Following = fmt.Sprintf("Following %d files", len(found.Files))
	if len(found.Files) == 1 {
		found.Following = "Following " + string(found.Files[0].Name)
	}
	index := map[facts.Path]int{}
	for i, file := range found.Files {
		index[file.Name] = i
	}
	note := func(path string, whole bool, problem string) {
		i, read := index[nameOf(path)]
		if !read {
			i, found.Files = len(found.Files), append(found.Files, facts.LogFile{Name: nameOf(path)})
		}
		if file := &found.Files[i]; file.Problem == "" {
			file.Problem = problem
			if !whole {
				file.State = facts.Absent
			}
		}
	}
	for _, path := range f.files.replacedPaths() {
		switch was := f.files.replaced[path]; {
		case was.newRun:
			note(path, true, "a new run replaced the earlier one at "+was.at.Format(time.TimeOnly))
		case was.lost:
			note(path, false, "emptied or removed at "+was.at.Format(time.TimeOnly)+", with its earlier lines")
		}
	}
	for _, path := range f.paths {
		if pipe := f.spools[path]; pipe != nil && pipe.state().dropped {
			note(path, false, "only its start and its end fit in memory")
		}
	}
}

// Hold gives the logs of the round before to stand for the present ones, if a cited file has since lost its lines
// and no new run has begun in it.
func (f *Follower) Hold(earlier facts.Logs, cited []int) (held facts.Logs, lost bool) {
	earlier.Files = slices.Clone(earlier.Files)
	var holding []loss
	for _, gone := range f.files.losses {
		i := slices.IndexFunc(cited, func(file int) bool { return earlier.Files[file].Name == gone.name })
		if i >= 0 && !f.files.replaced[gone.origin].newRun && !slices.ContainsFunc(holding, func(l loss) bool { return l.name == gone.name }) {
			file := &earlier.Files[cited[i]]
			file.Via, file.Problem = "", "emptied or removed at "+gone.at.Format(time.TimeOnly)+", after this verdict"
			holding = append(holding, gone)
		}
	}
	f.files.losses = holding // the others will be older than the next round's verdict
	return earlier, holding != nil
}

// dropTornLine keeps half a line, such as "nranks 40" of "nranks 4096", from being read as a whole one.
func (c *chunk) dropTornLine(growing func(facts.LogFile) bool) {
	if growing != nil && c.file.State == facts.OK && len(c.data) > 0 && !bytes.HasSuffix(c.data, []byte{'\n'}) && growing(c.file) {
		c.data = c.data[:bytes.LastIndexAny(c.data, "\r\n")+1]
	}
}
