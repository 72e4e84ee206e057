package facts

import (
	"slices"
	"strings"
	"time"
)

// Unknown stands for a rank that nothing has numbered.
const Unknown = -1

// MaxRanks is the largest size that is believed. Rules list ranks, so a wild number would cost memory.
const MaxRanks = 4 << 20

// Launcher is what started the job, which decides the syntax of advice.
type Launcher string

// The launchers that advice is written for.
const (
	Shell      Launcher = "shell"
	Slurm      Launcher = "slurm"
	MPI        Launcher = "mpi"
	Docker     Launcher = "docker"
	Kubernetes Launcher = "kubernetes"
)

// Launchers lists every launcher.
var Launchers = []Launcher{Shell, Slurm, MPI, Docker, Kubernetes}

// Jobs is what a node's process table says about GPU jobs.
type Jobs struct {
	List      []Job  `json:"list,omitempty"`
	Chosen    int    `json:"chosen,omitempty"`    // the PID of the job to diagnose; 0 when there is none, or a choice
	AskedPID  int    `json:"asked_pid,omitempty"` // the process that the user named
	Namespace uint64 `json:"namespace,omitempty"` // the network namespace that unstick ran in
	Root      bool   `json:"root,omitempty"`      // whether unstick ran as root
	Denied    int    `json:"denied,omitempty"`    // processes that could not be examined
	Blocked   []int  `json:"blocked,omitempty"`   // processes whose /proc files did not answer
	Hiding    Hiding `json:"hiding,omitempty"`
}

// Hiding is whom /proc leaves out, when it is mounted with hidepid.
type Hiding string

// The kinds of hiding.
const (
	HidesOthers Hiding = "others" // other users' processes
	HidesOwn    Hiding = "own"    // also one of this user's, which listens on a port as a rank would
)

// MayLackRanks reports whether a rank of this user's job could be running, and yet not be listed.
func (j *Jobs) MayLackRanks() bool { return len(j.Blocked) > 0 || j.Hiding == HidesOwn }

// Job returns the chosen job, or nil.
func (j *Jobs) Job() *Job {
	if j == nil {
		return nil
	}
	if i := slices.IndexFunc(j.List, func(job Job) bool { return job.PID == j.Chosen }); i >= 0 {
		return &j.List[i]
	}
	return nil
}

// Job is the part of one job that runs in one network namespace of a node.
type Job struct {
	PID       int       `json:"pid"` // of its first rank
	UID       uint32    `json:"uid"`
	User      User      `json:"user"`
	Command   string    `json:"command"`
	Launcher  Launcher  `json:"launcher"`
	SlurmJob  string    `json:"slurm_job,omitempty"`
	Container string    `json:"container,omitempty"`
	Pod       Host      `json:"pod,omitempty"`
	Namespace uint64    `json:"namespace,omitempty"` // an inode that stands for the network namespace
	Ranks     []Process `json:"ranks"`
	Outputs   []Output  `json:"outputs,omitempty"`
	// Denied marks another user's job, of which only what is open to all could be read.
	Denied bool `json:"denied,omitempty"`
}

// Lead is the rank that stands for the job's libraries: the first that has loaded NCCL, or else the first.
func (j *Job) Lead() Process {
	return j.Ranks[max(0, slices.IndexFunc(j.Ranks, func(p Process) bool { return p.Library != "" }))]
}

// View is the process through which to look at the job's files and namespaces. It is 0 without a job.
func (j *Job) View() int {
	if j == nil {
		return 0
	}
	return j.PID
}

// Process is one rank, and the work of the helpers below it.
type Process struct {
	PID      int       `json:"pid"`
	InnerPID int       `json:"inner_pid"` // in its own PID namespace, as its log lines give it
	Name     string    `json:"name"`
	State    string    `json:"state"` // the letter in /proc/PID/stat
	Waits    string    `json:"waits,omitempty"`
	Sleeps   uint64    `json:"sleeps,omitempty"` // how often its main thread has gone to sleep
	Started  time.Time `json:"started"`
	Placement
	// Env holds only the variables that rules need. It is nil when unknown: denied, or wiped by setproctitle.
	Env       map[string]string `json:"env"`
	GPUs      []int             `json:"gpus,omitempty"`    // the minor numbers that it holds open
	Library   Path              `json:"library,omitempty"` // the mapped file that holds NCCL
	Sockets   []uint64          `json:"sockets,omitempty"` // inodes
	GlooLoops int               `json:"gloo_loops,omitempty"`
	Bypasses  []Path            `json:"bypasses,omitempty"` // mapped libraries that move data between GPUs without NCCL
	IO
	Helpers   IO         `json:"helpers,omitzero"`
	Compilers []Compiler `json:"compilers,omitempty"`
}

// IO counts bytes of files and pipes, but not of sockets.
type IO struct {
	Read    uint64 `json:"read"`
	Written uint64 `json:"written"`
}

// Placement is a rank's place in the job, as its launcher numbered it. Sizes are 0 when unknown.
type Placement struct {
	Rank       int `json:"rank"`
	LocalRank  int `json:"local_rank"`
	World      int `json:"world,omitempty"`
	LocalWorld int `json:"local_world,omitempty"`
	Nodes      int `json:"nodes,omitempty"`
}

// Compiler is a build tool that runs below a rank.
type Compiler struct {
	PID      int    `json:"pid"`
	Name     string `json:"name"`
	CPUTicks uint64 `json:"cpu_ticks"`
}

// OutputKind says what lies behind a job's output.
type OutputKind string

// Only files are ever opened: reading a pipe or a terminal would take text away from the job.
const (
	OutputFile     OutputKind = "file"
	OutputPipe     OutputKind = "pipe"
	OutputTerminal OutputKind = "terminal"
)

// Output is somewhere that the job's text goes.
type Output struct {
	Kind OutputKind `json:"kind"`
	Name Path       `json:"name"`          // as the job knows it
	Via  Path       `json:"via,omitempty"` // the same file, from any mount namespace
}

// Settings is what a job's NCCL reads from files.
type Settings struct {
	Version Version    `json:"version,omitzero"` // of the mapped library
	Files   []ConfFile `json:"files,omitempty"`  // those that exist, in NCCL's order of precedence
	// Unreadable lists files that may exist and hold settings.
	Unreadable []Path `json:"unreadable,omitempty"`
}

// ConfFile is an nccl.conf, parsed as NCCL parses it.
type ConfFile struct {
	Path   Path              `json:"path"`
	Values map[string]string `json:"values"`
	// Ignored holds the lines that were meant to set a variable, and in NCCL's reading do not.
	Ignored []string `json:"ignored,omitempty"`
}

// MeantForNCCL is true of NCCL's variables, and of the usual slips in their prefix.
func MeantForNCCL(name string) bool {
	prefix, _, _ := strings.Cut(strings.ToUpper(name), "_")
	return len(name) > len(prefix) && slices.Contains([]string{"NCCL", "NCLL", "NCL", "NCC", "NNCL", "NCCCL"}, prefix)
}
