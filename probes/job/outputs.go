package job

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// maxPipeHops covers "train | ts | tee log".
const maxPipeHops = 3

// outputFinder works from the targets of descriptors alone. It opens nothing, since a log's mount may be hung.
type outputFinder struct {
	*table
	found []facts.Output
	stdin map[*process]string // each pipe is looked for among all processes
}

func (t *table) outputs(ranks []*process) []facts.Output {
	f := outputFinder{table: t, stdin: map[*process]string{}}
	for _, rank := range ranks {
		f.addDebugFile(rank)
		f.addStreams(rank, maxPipeHops)
	}
	if slices.ContainsFunc(f.found, func(o facts.Output) bool { return o.Kind == facts.OutputPipe }) {
		f.addLaunchers(ranks[0])
	}
	return f.found
}

func (f *outputFinder) add(output facts.Output) {
	output.Name = facts.Path(facts.Clean(string(output.Name)))
	if !slices.ContainsFunc(f.found, func(o facts.Output) bool { return o.Name == output.Name }) {
		f.found = append(f.found, output)
	}
}

func (f *outputFinder) addFile(p *process, fd int, target string) {
	f.add(facts.Output{Kind: facts.OutputFile, Name: facts.Path(target), Via: facts.Path(f.machine.Proc(p.pid(), "fd", strconv.Itoa(fd)))})
}

func (f *outputFinder) target(p *process, fd int) string {
	target, _ := os.Readlink(f.machine.Proc(p.pid(), "fd", strconv.Itoa(fd)))
	return target
}

func (f *outputFinder) inputOf(p *process) string {
	if _, known := f.stdin[p]; !known {
		f.stdin[p] = f.target(p, 0)
	}
	return f.stdin[p]
}

func (f *outputFinder) addStreams(p *process, hops int) {
	for fd := 1; fd <= 2; fd++ {
		switch target := f.target(p, fd); {
		case target == "", target == "/dev/null":
		case strings.HasPrefix(target, "/dev/pts/"), strings.HasPrefix(target, "/dev/tty"), target == "/dev/console":
			f.add(facts.Output{Kind: facts.OutputTerminal, Name: facts.Path(target)})
		case strings.HasPrefix(target, "/"):
			f.addFile(p, fd, target)
		default:
			f.addPipe(p, target, hops)
		}
	}
}

// addPipe looks for the file at the other end, as in "train | tee log".
func (f *outputFinder) addPipe(writer *process, pipe string, hops int) {
	before := len(f.found)
	if f.add(facts.Output{Kind: facts.OutputPipe, Name: facts.Path(pipe)}); hops == 0 || len(f.found) == before {
		return
	}
	for _, reader := range f.processes {
		if reader.uid != writer.uid || reader.stat.Session != writer.stat.Session && reader.stat.Comm != "tee" || f.inputOf(reader) != pipe {
			continue
		}
		f.addStreams(reader, hops-1)
		if reader.stat.Comm == "tee" {
			for fd := 3; strings.HasPrefix(f.target(reader, fd), "/"); fd++ {
				f.addFile(reader, fd, f.target(reader, fd))
			}
		}
	}
}

// addLaunchers finds where forwarded output ends up: the launcher's own streams, or those of the batch script's srun.
func (f *outputFinder) addLaunchers(rank *process) {
	for ancestor := range rank.above {
		if ancestor.uid != rank.uid || slices.Contains(shells, ancestor.stat.Comm) && ancestor.placement != rank.placement {
			break
		}
		f.addStreams(ancestor, maxPipeHops)
	}
	for _, p := range f.processes {
		if id := rank.env["SLURM_JOB_ID"]; id != "" && p.stat.Comm == "srun" && p.env["SLURM_JOB_ID"] == id {
			f.addStreams(p, maxPipeHops)
		}
	}
}

var libraryLog = regexp.MustCompile(`(?i)nccl|^cufile.*\.log$`)

// addDebugFile goes by open descriptors, which are right whatever the host name and working directory were.
// The environment does not show an NCCL_DEBUG_FILE from nccl.conf or from the program itself, so any file that is
// open for writing and has "nccl" in its name is taken too, and so is cuFile's log.
func (f *outputFinder) addDebugFile(p *process) {
	expand := strings.NewReplacer("%%", "%", "%h", "[^/]*", "%p", `\d+`)
	named := regexp.MustCompile("/" + expand.Replace(regexp.QuoteMeta(path.Base(p.env["NCCL_DEBUG_FILE"]))) + "$")
	for _, fd := range slices.Sorted(maps.Keys(p.files)) {
		target := p.files[fd]
		special := !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "/dev/") || strings.HasPrefix(target, "/memfd:")
		name := path.Base(target)
		isLog := named.MatchString(target) || name == path.Base(p.env["CUFILE_LOGFILE_PATH"]) || libraryLog.MatchString(name)
		if !special && isLog && f.writesOnly(p, fd) {
			f.addFile(p, fd, target)
		}
	}
}

// writesOnly reads the mode of the descriptor's link, which mirrors how the file was opened.
func (f *outputFinder) writesOnly(p *process, fd int) bool {
	info, err := os.Lstat(f.machine.Proc(p.pid(), "fd", strconv.Itoa(fd)))
	return err == nil && info.Mode().Perm()&0o600 == 0o200
}
