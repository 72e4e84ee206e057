package logs

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

const (
	// maxAlike is for the reports of one kind and code in a file. Past it they are a whole job's, and name nobody.
	maxAlike = 128
	maxExits = 1 << 16
)

// exitForm is a way to report an end. Its pattern's groups are named after the fields of an Exit; "code" is a status,
// or minus a signal.
type exitForm struct {
	kind     facts.ExitKind
	literals []string
	pattern  func() *regexp.Regexp
}

func reportOf(kind facts.ExitKind, pattern string, literals ...string) exitForm {
	return exitForm{kind, literals, lazyPattern(pattern)}
}

const (
	syslogHost  = `(?:(?P<host>[\w.-]+) kernel: .*?)?`
	srunTask    = `srun: error: (?P<host>[\w.-]+): (?:task (?P<label>\d+)|tasks [\d,-]+): `
	signalWords = `(?P<signal>Killed|Segmentation fault|Aborted|Bus error|Illegal instruction|Floating[ -]point exception)`
)

var exitForms = []exitForm{
	// torchrun, DeepSpeed, torch.multiprocessing, Lightning, Accelerate and vLLM.
	reportOf(facts.Exited, `failed \(exitcode: (?P<code>-?\d+)\) local_rank: \d+ \(pid: (?P<pid>\d+)`, "failed (exitcode: "),
	reportOf(facts.Exited, `exits with return code = (?P<code>-?\d+)`, "exits with return code = "),
	reportOf(facts.Exited, `process \d+ terminated with (?:signal (?P<signal>SIG\w+)|exit code (?P<code>\d+))`, " terminated with signal ", " terminated with exit code "),
	reportOf(facts.Exited, `\[rank: (?P<rank>\d+)\] Child process with PID (?P<pid>\d+) terminated with code (?P<code>-?\d+)`, "Child process with PID "),
	reportOf(facts.Exited, `died with <Signals\.(?P<signal>SIG\w+)`, "died with <Signals."),
	reportOf(facts.Exited, `pid (?P<pid>\d+) died, exit code: (?P<code>-?\d+)`, " died, exit code: "),
	// Open MPI, Intel MPI, MPICH, srun and the shell.
	reportOf(facts.Exited, `process rank (?P<label>\d+) with PID (?P<pid>\d+) on node (?P<host>[\w.-]+) exited on(?: signal (?P<signal>\d+))?`, "noticed that process rank "),
	reportOf(facts.Exited, `KILLED BY SIGNAL: (?P<signal>\d+)`, "KILLED BY SIGNAL: "),
	reportOf(facts.Exited, `EXIT STRING: .*\(signal (?P<signal>\d+)\)`, "WITH THE EXIT STRING: "),
	reportOf(facts.JobOOM, srunTask+`Out Of Memory`, ": Out Of Memory"),
	reportOf(facts.NodeFailed, `Node failure on (?P<host>[\w.-]+)`, "Node failure on "),
	reportOf(facts.Exited, srunTask+`(?:Exited with exit code (?P<code>\d+)|`+signalWords+`)`, "srun: error: "),
	reportOf(facts.Exited, `line \d+: +(?P<pid>\d+) `+signalWords+` .*(?:python|torchrun|deepspeed|accelerate|train)`, " Killed      ", "Segmentation fault  ", "Illegal instruction  "),
	// A process's own last words, from Python, UCX and Open MPI.
	reportOf(facts.Exited, `Fatal Python error: `+signalWords, "Fatal Python error: "),
	reportOf(facts.Exited, `\[(?P<host>[\w.-]+):(?P<pid>\d+) *:\d+:\d+\] Caught signal (?P<signal>\d+)`, "] Caught signal "),
	reportOf(facts.Exited, `\[(?P<host>[\w.-]+):(?P<pid>\d+)\] Signal: `+signalWords, "] Signal: Segm", "] Signal: Bus ", "] Signal: Ille", "] Signal: Floa"),
	reportOf(facts.Exited, `^(?P<signal>Segmentation fault)(?: \(core dumped\))?\s*$`, "Segmentation fault"),

	reportOf(facts.Segfaulted, syslogHost+`(?P<name>[\w.:-]+)\[(?P<pid>\d+)\]: segfault at `, "]: segfault at "),
	reportOf(facts.KernelOOM, syslogHost+`(?:(?P<reason>cgroup) o|O)ut of memory[^:]*: Kill(?:ed)? process (?P<pid>\d+) \((?P<name>[^)]*)`, "Killed process ", ": Kill process "),
	reportOf(facts.JobOOM, `slurmstepd(?:-(?P<host>[\w.-]+))?: .*(?:Detected [1-9]\d* oom.kill event|(?i:exceeded) (?:job |step )?memory limit)|error: Detected [1-9]\d* oom.kill event`,
		"oom-kill event", "oom_kill event", "xceeded job memory limit", "xceeded step memory limit", "exceeded memory limit"),
	reportOf(facts.JobOOM, `(?i:reason)"?: +"?OOMKilled|\d/\d+ +OOMKilled|"OOMKilled": true`, ": OOMKilled", "  OOMKilled", `"OOMKilled"`),
	reportOf(facts.JobOOM, `PBS: job killed: v?mem \d`, "job killed: mem ", "job killed: vmem "),
	reportOf(facts.JobOOM, `killed due to (?:the node running low on memory|memory pressure)`, "node running low on memory", "killed due to memory pressure"),

	reportOf(facts.Signalled, `Received (?:Signals\.)?(?P<signal>\w+) death signal`, " death signal"),
	reportOf(facts.Signalled, `SignalException: Process \d+ got signal: (?P<signal>\d+)`, "SignalException: Process "),
	reportOf(facts.Signalled, `Main process received (?P<signal>SIG\w+)`, "Main process received SIG"),
	reportOf(facts.Descheduled, `\*\*\* (?P<name>JOB|STEP) .*CANCELLED AT \S+(?: DUE (?:TO|to) (?P<reason>[A-Z ]*[A-Z]))?`, " CANCELLED AT "),
	reportOf(facts.Descheduled, `PBS: job killed: (?P<reason>walltime)`, "job killed: walltime"),
	reportOf(facts.Descheduled, `TERM_(?P<reason>RUNLIMIT|PREEMPT): job killed`, "TERM_RUNLIMIT", "TERM_PREEMPT"),
}

// signalNumbers are Linux's, whatever machine reads the log.
var signalNumbers = map[string]int{
	"SIGHUP": 1, "SIGINT": 2, "SIGQUIT": 3, "SIGILL": 4, "SIGABRT": 6, "SIGBUS": 7, "SIGFPE": 8, "SIGKILL": 9, "SIGSEGV": 11, "SIGTERM": 15,
	"Illegal instruction": 4, "Aborted": 6, "Bus error": 7, "Floating point exception": 8, "Floating-point exception": 8, "Killed": 9, "Segmentation fault": 11,
}

// SignalName gives "SIGKILL" for 9.
func SignalName(signal int) string {
	for name, number := range signalNumbers {
		if number == signal && strings.HasPrefix(name, "SIG") {
			return name
		}
	}
	return "signal " + strconv.Itoa(signal)
}

const (
	summaryHost = "host      : "
	summaryRank = " (local_rank: "
	summaryCode = "exitcode  : "
	summaryRoot = "Root Cause (first observed"
)

var (
	// A web page leaves one space of several.
	summaryLiterals = []string{summaryHost, summaryRank, summaryCode, "exitcode : ", summaryRoot}
	stoppedBy       = []string{"Sending process ", "Killing subprocess "}
)

// summaryEntry is the part of torchrun's summary that is being read. Every rank may have one.
type summaryEntry struct {
	host string
	rank *int
	root bool
}

type exitKey struct {
	kind           facts.ExitKind
	signal, status int
}

type exitReader struct {
	exits   []facts.Exit
	stopped []int

	entries map[int]summaryEntry // by srun's label
	alike   map[exitKey]int
	byPID   map[[2]int]int // label and PID to an index of exits
}

func (r *exitReader) endFile() {
	clear(r.entries)
	clear(r.alike)
	clear(r.byPID)
}

// read calls before for the text that leads up to the line.
func (r *exitReader) read(line []byte, at facts.LinePlace, before func() []byte) {
	if r.entries == nil {
		r.entries, r.alike, r.byPID = map[int]summaryEntry{}, map[exitKey]int{}, map[[2]int]int{}
	}
	for _, words := range stoppedBy {
		if pid := numberAfter(line, words); pid > 0 {
			if len(r.stopped) < maxExits {
				r.stopped = append(r.stopped, pid)
			}
			return
		}
	}
	if r.readSummary(line, at) {
		return
	}
	for _, form := range exitForms {
		if !holdsAny(line, form.literals) {
			continue
		}
		if groups := form.pattern().FindSubmatch(line); groups != nil {
			exit := form.exit(groups, labelOf(line))
			if exit.Kind == facts.Descheduled && r.alike[exitKey{kind: exit.Kind}] < maxAlike {
				exit.Before = lastOwnLines(before())
			}
			r.keep(exit, line, at)
			return
		}
	}
}

// lastOwnLines passes over what the scheduler and the launcher say as they stop a job.
func lastOwnLines(text []byte) (lines []string) {
	const enough = 4 // a time further back may be that of a rare line
	for _, line := range slices.Backward(bytes.Split(text, []byte{'\n'})) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && len(lines) < enough && !holdsAny(line, []string{"slurmstepd", "srun: ", " CANCELLED AT ", "closing signal", "death signal"}) {
			lines = append(lines, displayed(line))
		}
	}
	return lines
}

func (form exitForm) exit(groups [][]byte, label int) facts.Exit {
	exit := facts.Exit{Kind: form.kind, Rank: facts.Unknown, Label: label, PID: facts.Unknown}
	for i, name := range form.pattern().SubexpNames() {
		if name == "" || len(groups[i]) == 0 {
			continue
		}
		value := string(groups[i])
		number, _ := strconv.Atoi(value)
		switch name {
		case "code":
			exit.Signal, exit.Status = max(0, -number), max(0, number)
		case "signal":
			exit.Signal = max(number, signalNumbers[value])
		case "host":
			exit.Host = facts.Host(value)
		case "rank":
			exit.Rank = min(number, facts.MaxRanks)
		case "label":
			exit.Label = number
		case "pid":
			exit.PID = number
		case "name":
			exit.Name = facts.Clean(value)
		case "reason":
			exit.Reason = value
		}
	}
	return exit
}

func (r *exitReader) keep(exit facts.Exit, line []byte, at facts.LinePlace) {
	key := exitKey{exit.Kind, exit.Signal, exit.Status}
	if r.alike[key]++; r.alike[key] <= maxAlike && len(r.exits) < maxExits {
		exit.Line = lineAt(at, line)
		r.byPID[[2]int{exit.Label, exit.PID}], r.exits = len(r.exits), append(r.exits, exit)
	}
}

// readSummary gives its rank and host to a process whose end torchrun has reported, and adds those that it has not.
func (r *exitReader) readSummary(line []byte, at facts.LinePlace) bool {
	if !holdsAny(line, summaryLiterals) {
		return false
	}
	label := labelOf(line)
	entry := r.entries[label]
	before, _, isRank := bytes.Cut(line, []byte(summaryRank))
	_, host, isHost := bytes.Cut(line, []byte(summaryHost))
	_, code, isCode := bytes.Cut(line, []byte("exitcode "))
	switch {
	case isHost:
		entry.host = string(bytes.TrimSpace(host))
	case isRank:
		if rank, _ := leadingNumber(before[bytes.LastIndexByte(before, ' ')+1:]); rank >= 0 && rank < facts.MaxRanks {
			entry.rank = &rank
		}
	case !isCode:
		entry = summaryEntry{root: true}
	case entry.rank != nil:
		code, signalled := bytes.CutPrefix(bytes.TrimLeft(code, " :"), []byte("-"))
		number, _ := leadingNumber(code)
		exit := facts.Exit{Kind: facts.Exited, Status: max(0, number), Rank: *entry.rank, Label: label, PID: numberAfter(code, "pid: ")}
		exit.Host = facts.Host(facts.Clean(entry.host))
		if signalled {
			exit.Signal, exit.Status = exit.Status, 0
		}
		stopped := exit.Signal == signalNumbers["SIGTERM"] || slices.Contains(r.stopped[max(0, len(r.stopped)-maxAlike):], exit.PID)
		if i, known := r.byPID[[2]int{label, exit.PID}]; known && exit.PID != facts.Unknown {
			r.exits[i].Rank, r.exits[i].Host = exit.Rank, exit.Host
		} else if entry.root || !stopped {
			r.keep(exit, line, at)
		}
		entry.root = false
	}
	r.entries[label] = entry
	return true
}
