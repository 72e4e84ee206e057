package drill

import (
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/probes/facts"
)

var storageTools = []tool{
	{facts.KindGDS, "PyTorch and libcufile", "gds-torch gds-library", (*node).gdsSoftware},
	{facts.KindGDS, "cufile.json", "gds-config gds-path gds-buffers gds-traffic", (*node).cufile},
	{facts.KindGDS, "drivers", "gds-platform gds-path gds-transport", (*node).gdsDrivers},
	{facts.KindGDS, "/dev and /run/udev", "gds-container", (*node).gdsView},
	{facts.KindGDS, "/proc/driver/nvidia-fs/stats", "gds-buffers gds-traffic", (*node).gdsStats},
	{facts.KindStorage, "findmnt", "", eachDirectory(printMount)},
	{facts.KindStorage, "lsblk", "gds-drives gds-transport drive-health gds-topology", eachDirectory(printDrives)},
	{facts.KindStorage, "df, ls -ld, quota", "writable", eachDirectory(printSpace)},
	{facts.KindStorage, "lsof +fg", "open-flags gds-traffic", eachDirectory(printFiles)},
}

func (n *node) gdsSoftware(t *table) {
	software := value(value(n.GDS).Software)
	torch := value(software.Torch)
	t.row("torch\t%s, for CUDA %s\nbuilt with cuFile\t%s", text(torch.Version), text(torch.CUDA), maybe(torch.CuFile))
	t.row("libcufile\t%s\nits version\t%s\nother copies\t%s", libraryText(software.Library), version(software.Version), text(software.Stray))
}

func (n *node) cufile(t *table) {
	config := value(n.GDS).Config
	if config == nil {
		return
	}
	t.row("%s%s", config.Path, prose.Either(config.State == facts.OK, "", ": "+string(config.State)))
	var origins []facts.CuFileOrigin
	for _, name := range slices.Sorted(maps.Keys(config.Switches)) {
		origins = append(origins, config.Switches[name].CuFileOrigin)
	}
	for _, flaw := range append([]facts.CuFileFlaw{value(config.Fault)}, config.Ignored...) {
		origins = append(origins, flaw.CuFileOrigin)
	}
	for _, denied := range config.Denied {
		origins = append(origins, denied.CuFileOrigin)
	}
	slices.SortStableFunc(origins, func(a, b facts.CuFileOrigin) int { return a.Line - b.Line })
	for _, origin := range slices.Compact(origins) {
		if origin.Text != "" {
			t.row("%s\t%s", prose.Either(origin.Line > 0, number(origin.Line), "env"), strings.TrimSpace(origin.Text))
		}
	}
	if config.PinnedLimitKiB > 0 {
		t.row("\tmax_device_pinned_mem_size_kb: %d", config.PinnedLimitKiB)
	}
}

func (n *node) gdsDrivers(t *table) {
	host := value(value(n.GDS).Host)
	t.row("platform\t%s\nopen GPU driver\t%s", prose.Either(host.Unfit == "", "Linux", host.Unfit), maybe(host.OpenDriver))
	if nvfs := host.NVFS; nvfs != nil {
		t.row("nvidia_fs\tloaded, %s\nits modules\t%s", version(nvfs.Version), list(nvfs.Hooks))
	} else {
		t.row("nvidia_fs\tnot in lsmod\nmodinfo finds it\t%s", maybe(host.NVFSInstalled))
	}
	t.row("kallsyms\t%s\np2pmem devices\t%s\nNVMe multipath\t%s", list(host.Symbols), list(host.P2PMemory), yesNo(host.Multipath))
}

func (n *node) gdsView(t *table) {
	view := value(value(n.GDS).View)
	t.head = "\tTHE JOB\tTHE HOST"
	t.row("/dev/nvidia-fs*\t%s\t%d", prose.Either(view.Nodes == nil, "-", number(value(view.Nodes))), view.HostNodes)
	t.row("/run/udev/data\t%s\t%s\nin a container\t%s", maybe(view.Udev), yesNo(view.HostUdev), yesNo(view.Contained))
}

func (n *node) gdsStats(t *table) {
	statsOf := func(gds *facts.GDS) *facts.NVFSStats { return value(value(value(gds).Host).NVFS).Stats }
	stats, old := statsOf(n.GDS), statsOf(n.all.GDS.Previous())
	if stats == nil {
		return
	}
	if old == nil {
		old = stats
	}
	t.row("IO stats: %s, processes: %d", prose.Either(stats.Counting, "Enabled", "Disabled"), stats.Processes)
	count := func(name string, before, now facts.NVFSCount) {
		t.row("%s\tn=%d (+%d)\tok=%d\terr=%d\tMiB=%d", name, now.Begun, facts.Growth(before.Begun, now.Begun), now.Done, now.Failed, now.MiB)
	}
	count("Reads", old.Reads, stats.Reads)
	count("Writes", old.Writes, stats.Writes)
	count("Bar1-map", old.Pins, stats.Pins)
	for _, name := range slices.Sorted(maps.Keys(stats.Faults)) {
		t.row("%s=%d", name, stats.Faults[name])
	}
	for _, gpu := range stats.GPUs {
		t.row("GPU %s: Registered_MiB=%d Cache_MiB=%d", shortBus(gpu.Bus), gpu.RegisteredMiB, gpu.CacheMiB)
	}
}

func eachDirectory(write func(facts.Directory, *table)) func(*node, *table) {
	return func(n *node, t *table) {
		for _, directory := range value(n.Storage).Directories {
			write(directory, t)
		}
	}
}

func printMount(d facts.Directory, t *table) {
	t.row("directory\t%s\nTARGET\t%s\nSOURCE\t%s\nFSTYPE\t%s", d.Path, d.Mount.Point, d.Mount.Source, d.Mount.Type)
	t.row("OPTIONS\t%s", text(strings.Join(d.Mount.Options, ",")))
	if d.Journal != nil {
		t.row("journal in force\t%s", text(d.Journal.Mode))
	}
	if d.Reach != facts.OK && d.Reach != facts.NotCollected {
		t.row("stat\t%s %s", d.Reach, d.Problem)
	}
}

func printDrives(d facts.Directory, t *table) {
	t.head = "NAME\tTYPE\tBUS\tINTEGRITY\tSTATE"
	for _, layer := range d.Layers {
		t.row("%s\t%s %s\t-\t-\t%s", layer.Name, layer.Kind, layer.Level, prose.Either(layer.Suspended, "suspended", "-"))
	}
	for _, drive := range d.Drives {
		var states []string
		for _, c := range drive.Controllers {
			states = append(states, c.State+prose.Either(c.Temperature > 0, " "+number(c.Temperature)+"C", ""))
		}
		t.row("%s\t%s\t%s\t%s\t%s", drive.Name, text(drive.Transport), shortBus(drive.BusID), text(drive.Integrity), list(states))
	}
}

func printSpace(d facts.Directory, t *table) {
	if s := d.Space; s != nil {
		t.row("space\t%s available of %s\ninodes\t%d free of %d", size(s.Available), size(s.Size), s.FreeInodes, s.Inodes)
	}
	if p := d.Permission; p != nil {
		t.row("mode\t%s, owner %d, group %d\nthe job's uid\t%d", p.Mode, p.Owner, p.Group, p.UID)
	}
	for _, q := range d.Quotas {
		t.row("quota of %d\t%s of %s, %d of %d inodes", q.ID, size(q.Bytes), size(q.MaxBytes), q.Inodes, q.MaxInodes)
	}
	if d.Freeze.Known {
		t.row("frozen\t%s", yesNo(d.Freeze.Frozen))
	}
	for _, w := range d.Freeze.Waiters {
		t.row("pid %d\t%s, in %s", w.PID, w.Name, w.Waits)
	}
}

func printFiles(d facts.Directory, t *table) {
	t.head = "PID\tFD\tFLAGS\tNAME"
	for _, f := range d.Files {
		flags := prose.Either(f.Writes, "W", "R") + prose.Either(f.Direct, ",O_DIRECT", "")
		t.row("%d\t%d\t%s\t%s", f.PID, f.FD, strings.Join(slices.Concat([]string{flags}, f.Flags, f.Attributes), ","), f.Path)
	}
}
