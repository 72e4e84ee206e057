package drill

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/prose"
	"unstick/probes/facts"
)

var jobTools = []tool{
	{facts.KindJobs, "ps", "job gds-subject start-up-activity activity ranks progress started deaths processes straggler", (*node).processes},
	{facts.KindJobs, "the job's command", "job gds-subject bypass", (*node).command},
	{facts.KindJobs, "/proc/PID/io, read twice", "start-up-activity activity processes storage gds-traffic", (*node).activity},
	{facts.KindJobs, "/proc/PID/environ", "ranks agreement settings costly-settings", (*node).environment},
	{facts.KindSettings, "nccl.conf", "", (*node).conf},
	{facts.KindSystem, "versions", "stack", (*node).versions},
	{facts.KindSystem, "df /dev/shm", "shared-memory", (*node).sharedMemory},
	{facts.KindSystem, "/proc/PID/limits", "limits", (*node).limits},
	{facts.KindUsage, "taskset, and each rank's CPU time", "", (*node).usage},
	{facts.KindUsage, "network mounts", "storage", (*node).mounts},
	{facts.KindBuilds, "locks of extension builds", "", (*node).locks},
	{facts.KindRAS, "ncclras, asked twice", "ras activity", (*node).ras},
}

func (n *node) ranks() []facts.Process { return value(n.Job).Ranks }

func (n *node) processes(t *table) {
	t.head = "PID\tRANK\tWORLD\tSTAT\tELAPSED\tGPU\tWCHAN\tCOMMAND"
	for _, p := range n.ranks() {
		t.row("%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s", p.PID, number(p.Rank), number(p.World), p.State, n.ago(p.Started), list(p.GPUs), text(p.Waits), p.Name)
		for _, compiler := range p.Compilers {
			t.row("%d\t\t\t\t\t\t\t\\_ %s", compiler.PID, compiler.Name)
		}
	}
}

func (n *node) command(t *table) {
	if job := n.Job; job != nil {
		t.row("user\t%s\nlauncher\t%s\ncommand\t%s", job.User, text(job.Launcher), job.Command)
		t.row("libraries\t%s", list(append([]facts.Path{job.Lead().Library}, job.Lead().Bypasses...)))
	}
}

func (n *node) activity(t *table) {
	t.head = "PID\tREADS\tWRITES\tHELPERS READ\tWAKE-UPS"
	elapsed := n.all.Jobs.Interval()
	for _, p := range n.ranks() {
		old := earlier(value(n.all.Jobs.Previous().Job()).Ranks, p, func(o facts.Process) bool { return o.PID == p.PID })
		t.row("%d\t%s\t%s\t%s\t+%d", p.PID, rate(old.Read, p.Read, elapsed), rate(old.Written, p.Written, elapsed),
			rate(old.Helpers.Read, p.Helpers.Read, elapsed), facts.Growth(old.Sleeps, p.Sleeps))
	}
	for _, file := range value(n.Logs).Files[:min(len(value(n.Logs).Files), mostLines)] {
		t.row("%s: %s, written %s ago", file.Name, size(file.Bytes), n.ago(file.Modified))
	}
}

// environment gives a value that all ranks share once, and otherwise each rank's.
func (n *node) environment(t *table) {
	names := map[string]string{}
	for _, p := range n.ranks() {
		maps.Copy(names, p.Env)
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		var values []string
		for _, p := range n.ranks() {
			values = append(values, cmp.Or(p.Env[name], "(unset)"))
		}
		if len(slices.Compact(slices.Clone(values))) == 1 {
			values = values[:1]
		}
		t.row("%s=%s", name, strings.Join(values, " | "))
	}
}

func (n *node) conf(t *table) {
	for _, file := range value(n.Settings).Files {
		t.row("# %s", file.Path)
		for _, name := range slices.Sorted(maps.Keys(file.Values)) {
			t.row("%s=%s", name, file.Values[name])
		}
		t.rows = append(t.rows, file.Ignored...)
	}
}

func (n *node) versions(t *table) {
	s := value(n.System)
	t.row("OS\t%s\nkernel\t%s\nCUDA\t%s\nNCCL\t%s\nPyTorch\t%s", text(s.OS), text(s.Kernel), text(s.CUDA), version(s.NCCL), text(s.PyTorch))
}

func (n *node) sharedMemory(t *table) {
	t.head = "SIZE\tUSED\tAVAIL\tMOUNTED ON"
	if space := value(n.System).SharedMemory; space != nil {
		t.row("%s\t%s\t%s\t/dev/shm", size(space.Total), size(facts.Growth(space.Free, space.Total)), size(space.Free))
	}
}

func (n *node) limits(t *table) {
	t.head = "PID\tOPEN FILES\tSOFT\tHARD"
	system := value(n.System)
	for _, d := range system.Descriptors {
		t.row("%d\t%d\t%d\t%d", d.PID, d.Open, d.Soft, d.Hard)
	}
	t.row("/sys/class/pci_bus hidden: %s\nseccomp without CAP_SYS_NICE: %s", yesNo(system.SysfsHidden), yesNo(system.NUMAFiltered))
}

func (n *node) usage(t *table) {
	t.head = "PID\tCPUS\tRUNNING\tQUEUED\tIN I/O WAIT"
	first, _, elapsed := n.all.Usage.Span()
	share := func(d time.Duration) string {
		return prose.Either(elapsed > 0, number(int(100*max(0, d)/max(1, elapsed)))+"%", "-")
	}
	now := value(n.all.Usage.Latest())
	for _, r := range now.Ranks {
		old := earlier(value(first).Ranks, r, func(o facts.RankUsage) bool { return o.PID == r.PID })
		t.row("%d\t%s\t%s\t%s\t%d %s", r.PID, text(r.CPUs), share(r.Ran-old.Ran), share(r.Queued-old.Queued), r.Blocked, r.BlockedIn)
	}
	t.row("online CPUs: %s", text(now.Online))
	for _, numa := range slices.Sorted(maps.Keys(now.NUMA)) {
		t.row("NUMA node %d: %s", numa, now.NUMA[numa])
	}
	if quota := now.Quota; quota != nil {
		t.row("cpu.max: %g CPUs, nr_periods %d, nr_throttled %d", quota.CPUs, quota.Periods, quota.Throttled)
	}
}

func (n *node) mounts(t *table) {
	t.head = "TARGET\tTYPE\tSERVER\tREADS\tWRITES"
	first, _, elapsed := n.all.Usage.Span()
	for _, m := range value(n.all.Usage.Latest()).Mounts {
		old := earlier(value(first).Mounts, m, func(o facts.MountUsage) bool { return o.Point == m.Point })
		t.row("%s\t%s\t%s\t%s\t%s", m.Point, m.Type, address(m.Server), rate(old.Read, m.Read, elapsed), rate(old.Written, m.Written, elapsed))
	}
}

func (n *node) locks(t *table) {
	t.head = "AGE\tOPEN\tCOMPILER RUNS\tPATH"
	builds := value(n.all.Builds.Latest())
	for _, lock := range builds.Locks {
		t.row("%s\t%s\t%s\t%s", n.ago(lock.Changed), yesNo(lock.Held), yesNo(builds.Compiling), lock.Path)
	}
}

func (n *node) ras(t *table) {
	for _, sample := range n.all.RAS.Samples {
		t.row("at %s:", sample.At.UTC().Format("15:04:05.0"))
		if sample.Value.Report != nil {
			printRAS(*sample.Value.Report, t)
		} else {
			t.row("no report: %s", text(sample.Value.Obstacle))
		}
	}
}
