package job

import (
	"cmp"
	"fmt"
	"os/user"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

func (t *table) describe(ranks []*process) facts.Job {
	first := ranks[0]
	job := facts.Job{
		PID: first.pid(), UID: first.uid, User: userName(first.uid), Command: t.command(first),
		SlurmJob: first.env["SLURM_JOB_ID"], Namespace: t.machine.NetworkOf(first.pid()), Denied: first.denied,
		Outputs: t.outputs(ranks),
	}
	t.placeInContainer(&job, first)
	for i, placement := range placements(ranks) {
		job.Ranks = append(job.Ranks, t.describeRank(ranks[i], placement, ranks))
	}
	slices.SortStableFunc(job.Ranks, func(a, b facts.Process) int { return a.Rank - b.Rank })
	return job
}

// userHZ is the unit of times in /proc/PID/stat on every architecture that has GPUs.
const userHZ = 100

var compilers = []string{
	"nvcc", "cicc", "ptxas", "fatbinary", "nvlink", "cudafe++", "cc1", "cc1plus", "as", "ld", "ld.gold", "ld.lld",
	"clang", "clang++", "lto1", "hipcc",
}

func (t *table) describeRank(p *process, placement facts.Placement, ranks []*process) facts.Process {
	rank := facts.Process{
		PID: p.pid(), InnerPID: p.pid(), Name: facts.Printable(p.stat.Comm), State: p.stat.State,
		Started:   t.boot.Add(time.Duration(p.stat.StartTicks) * time.Second / userHZ),
		Placement: placement, Env: p.env, GPUs: p.gpus, Library: facts.Path(facts.Printable(p.library)), Sockets: p.sockets, Bypasses: p.bypasses,
		Waits: strings.TrimPrefix(host.Text(t.machine.Proc(p.pid(), "wchan")), "0"),
	}
	t.addStatus(&rank)
	if p.agent != nil {
		standInForRanks(&rank, *p.agent)
	}
	for _, name := range threadNames(t.machine, p.pid()) {
		if name == "gloo_tcp_loop" {
			rank.GlooLoops++
		}
	}
	t.addWork(&rank, p, ranks)
	return rank
}

// addWork counts a rank's helpers as working for it, unless they are ranks themselves.
func (t *table) addWork(rank *facts.Process, p *process, ranks []*process) {
	family := []*process{p}
	for i := 0; i < len(family); i++ {
		for _, child := range family[i].children {
			if !slices.Contains(ranks, child) {
				family = append(family, child)
			}
		}
	}
	moved := make([]facts.IO, len(family))
	sideBySide(len(family), func(i int) {
		moved[i], _ = host.Within(processLimit, func() (facts.IO, error) { return readIO(t.machine, family[i].pid()), nil })
	})
	rank.IO = moved[0]
	for i, member := range family {
		if slices.Contains(compilers, member.stat.Comm) {
			rank.Compilers = append(rank.Compilers, facts.Compiler{PID: member.pid(), Name: member.stat.Comm, CPUTicks: member.stat.CPUTicks})
		}
		if i > 0 {
			rank.Helpers.Read += moved[i].Read
			rank.Helpers.Written += moved[i].Written
		}
	}
}

// readIO adds up two counts for each direction, since only the second has the pages of mapped files.
func readIO(m host.Machine, pid int) (moved facts.IO) {
	for line := range strings.SplitSeq(host.Text(m.Proc(pid, "io")), "\n") {
		name, value, _ := strings.Cut(line, ": ")
		switch n, _ := strconv.ParseUint(value, 10, 64); name {
		case "rchar", "read_bytes":
			moved.Read += n
		case "wchar", "write_bytes":
			moved.Written += n
		}
	}
	return moved
}

func (t *table) addStatus(rank *facts.Process) {
	proc, err := t.procfs.Proc(rank.PID)
	if err != nil {
		return
	}
	status, _ := proc.NewStatus()
	if rank.Sleeps = status.VoluntaryCtxtSwitches; len(status.NSpids) > 0 {
		rank.InnerPID = int(status.NSpids[len(status.NSpids)-1])
	}
}

// command is the program and its script. Other arguments would help little, and may hold secrets.
func (t *table) command(p *process) string {
	line, _ := host.Within(processLimit, func() (string, error) { return host.Text(t.machine.Proc(p.pid(), "cmdline")), nil })
	args := strings.FieldsFunc(line, func(r rune) bool { return r == 0 || r == ' ' })
	command := p.stat.Comm
	for i, arg := range args {
		if i > 0 && (strings.HasSuffix(arg, ".py") || args[i-1] == "-m") {
			command += " " + path.Base(arg)
			break
		}
	}
	return facts.Clean(command)
}

var (
	containerInCgroup = regexp.MustCompile(`docker[-/]([0-9a-f]{12})`)
	slurmJobInCgroup  = regexp.MustCompile(`/job_(\d+)/`)
)

// placeInContainer names the launcher whose configuration holds the job's settings.
func (t *table) placeInContainer(job *facts.Job, p *process) {
	cgroup := host.Text(t.machine.Proc(p.pid(), "cgroup"))
	if match := containerInCgroup.FindStringSubmatch(cgroup); match != nil {
		job.Container = match[1]
	}
	if match := slurmJobInCgroup.FindStringSubmatch(cgroup); match != nil {
		job.SlurmJob = cmp.Or(job.SlurmJob, match[1])
	}
	switch {
	case job.SlurmJob != "":
		job.Launcher = facts.Slurm
	case p.env["KUBERNETES_SERVICE_PORT"] != "" || strings.Contains(cgroup, "kubepods"):
		job.Launcher, job.Pod = facts.Kubernetes, facts.Host(p.env["HOSTNAME"])
	case p.env["OMPI_COMM_WORLD_RANK"] != "":
		job.Launcher = facts.MPI
	case job.Container != "":
		job.Launcher = facts.Docker
	default:
		job.Launcher = facts.Shell
	}
}

func userName(uid uint32) facts.User {
	if account, err := lookUpUser(uid); err == nil {
		return facts.User(facts.Printable(account.Username))
	}
	return facts.User(fmt.Sprint(uid))
}

// lookUpUser gives up quickly, because it may go to a directory server that is part of the trouble.
func lookUpUser(uid uint32) (*user.User, error) {
	return host.Within(200*time.Millisecond, func() (*user.User, error) { return user.LookupId(fmt.Sprint(uid)) })
}
