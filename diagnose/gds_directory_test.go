package diagnose

import (
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const hgxFarDrive = "0000:ab:00.0"

func localDrive(name, busID string) facts.Drive {
	return facts.Drive{
		Name: name + "n1", BusID: busID, Transport: facts.LocalNVMe, Integrity: "none",
		Controllers: []facts.Controller{{Name: name, State: "live", Temperature: 41, Warning: 80}},
	}
}

// withScratch gives the job a directory on XFS on a local drive.
func (s *scene) withScratch() {
	s.Nodes[0].Storage = facts.Read("the directory", s.Now, facts.Storage{Directories: []facts.Directory{{
		Path: "/scratch", Named: true, Reach: facts.OK, Reached: "/scratch", QuotaState: facts.OK, FileState: facts.OK,
		Mount:     facts.Mount{Point: "/scratch", Type: "xfs", Source: "/dev/nvme0n1", Options: []string{"rw", "rw"}},
		Transport: facts.LocalNVMe, Device: "nvme0n1", Drives: []facts.Drive{localDrive("nvme0", hgxDrive)},
		Permission: &facts.Permission{User: "trainer", UID: 1000, Sure: true, Mode: 0o755, Owner: 1000},
		Space:      &facts.DiskSpace{Size: 3.84e12, Available: 2e12, Inodes: 1e8, FreeInodes: 9e7},
	}}}, nil)
}

type directory = facts.Directory

// inScratch makes a scene's change from changes to its directory.
func inScratch(changes ...func(*directory)) func(*scene) {
	return func(s *scene) {
		for _, change := range changes {
			change(&s.Nodes[0].Storage.Latest().Directories[0])
		}
	}
}

func mountedAs(kind string, transport facts.Transport) func(*directory) {
	return func(d *directory) {
		d.Mount.Type, d.Mount.Source, d.Transport, d.Device, d.Drives = kind, "server:/export", transport, "", nil
	}
}

func ext4With(journal *facts.Journal, options ...string) func(*directory) {
	return func(d *directory) {
		d.Mount.Type, d.Mount.OnHost, d.Journal, d.Mount.Options = "ext4", "/raid", journal, append(d.Mount.Options, options...)
	}
}

func below(layers ...facts.Layer) func(*directory) {
	return func(d *directory) {
		d.Layers, d.RAID, d.Drives = layers, layers[0].Level, append(d.Drives, localDrive("nvme1", hgxFarDrive))
	}
}

func overFabric(transport facts.Transport, states ...string) func(*directory) {
	return func(d *directory) {
		d.Transport, d.Drives[0] = transport, facts.Drive{Name: "nvme4n1", Transport: transport}
		for _, state := range states {
			d.Drives[0].Controllers = append(d.Drives[0].Controllers, facts.Controller{Name: "nvme4", State: state})
		}
	}
}

func holdingOpen(file facts.OpenFile) func(*directory) {
	file.Path = "/scratch/model.pt"
	return func(d *directory) { d.Files = append(d.Files, file) }
}

func awaitedBy(waiter facts.FreezeWaiter) func(*directory) {
	return func(d *directory) { d.Freeze.Waiters = append(d.Freeze.Waiters, waiter) }
}

func limitedTo(quota facts.DiskQuota) func(*directory) {
	return func(d *directory) { d.Quotas = append(d.Quotas, quota) }
}

func closedToTheJob(d *directory) { d.Permission.Refused, d.Permission.Owner = true, 0 }

func onTheFarDrive(s *scene) {
	s.firstGPUOnly()
	inScratch(func(d *directory) { d.Drives[0] = localDrive("nvme2", hgxFarDrive) })(s)
}

var (
	striped  = facts.Layer{Name: "md0", Kind: facts.RAIDArray, Level: "raid0"}
	mirrored = facts.Layer{Name: "md1", Kind: facts.RAIDArray, Level: "raid1"}
	volume   = facts.Layer{Name: "dm-0", Kind: facts.LVMVolume}
)

// A look-alike may want another driver than the scene's, so directoryLookAlikes judge only their own cause.
var directoryLookAlikes = []gdsCase{
	{"NFS over RDMA", inScratch(mountedAs("nfs", facts.NFSOverRDMA)), "not gds.fs-unsupported", ""},
	{"Lustre", inScratch(mountedAs("lustre", facts.Lustre)), "not gds.fs-unsupported", ""},
	{"Weka", inScratch(mountedAs("wekafs", facts.Weka)), "not gds.fs-unsupported", ""},
	{"GPFS", inScratch(mountedAs("gpfs", facts.GPFS)), "not gds.fs-unsupported", ""},
	{"an automount", inScratch(mountedAs("autofs", "")), "not gds.fs-unsupported", ""},
	{"NVMe over RDMA", inScratch(overFabric(facts.NVMeOverRDMA, "live")), "not gds.device-unsupported", ""},
	{"one path of two is down", inScratch(overFabric(facts.NVMeOverRDMA, "connecting", "live")), "not storage.hung", ""},
	{"a mirror without one drive", inScratch(below(mirrored), func(d *directory) { d.Drives[0].Controllers[0].State = "dead" }), "not storage.hung", ""},
}

func TestDirectoryLookAlikes(t *testing.T) {
	for _, test := range directoryLookAlikes {
		s := gdsScene(t)
		test.change(s)
		if result := s.walk(t); !meets(result, test.want) {
			t.Errorf("%s: got %s, want %s", test.name, outline(result), test.want)
		}
	}
}

func init() {
	ordered := &facts.Journal{Mode: "ordered"}
	gdsCases = append(gdsCases, []gdsCase{
		{"XFS on a local drive", inScratch(), "not gds.fs-unsupported", ""},
		{"overlayfs", inScratch(mountedAs("overlay", "")), "confirmed gds.fs-unsupported", "container's own layer"},
		{"ZFS", inScratch(mountedAs("zfs", "")), "confirmed gds.fs-unsupported", "zfs"},
		{"CephFS", inScratch(mountedAs("ceph", "")), "likely gds.fs-unsupported", "ceph"},
		{"NFS over TCP", inScratch(mountedAs("nfs4", facts.NFSOverTCP)), "confirmed gds.fs-unsupported", "only over RDMA"},

		{"ext4 by default", inScratch(ext4With(ordered)), "confirmed gds.ext4-journal-mode", "those very words|/proc/fs/ext4/nvme0n1/options"},
		{"ext4 by the table alone", inScratch(ext4With(nil)), "confirmed gds.ext4-journal-mode", "no data=ordered"},
		{"ext4 with the option", inScratch(ext4With(ordered, "data=ordered")), "not gds.ext4-journal-mode", ""},
		{"ext4 by default on LVM", inScratch(ext4With(ordered), below(volume)), "confirmed gds.device-unsupported", "LVM device dm-0"},

		{"RAID 0", inScratch(below(striped, facts.Layer{Name: "nvme0n1p1", Kind: facts.Partition})), "not gds.device-unsupported", ""},
		{"RAID 1", inScratch(below(mirrored)), "confirmed gds.device-unsupported", "raid1|nvme0n1 and nvme1n1"},
		{"RAID 0 of mirrors", inScratch(below(striped, mirrored)), "confirmed gds.device-unsupported", "md1"},
		{"NVMe over TCP", inScratch(overFabric(facts.NVMeOverTCP, "live")), "confirmed gds.device-unsupported", "NVMe over TCP"},
		{"virtio", inScratch(func(d *directory) { d.Transport, d.Drives = "", []facts.Drive{{Name: "vda"}} }), "confirmed gds.device-unsupported", "vda"},
		{"protection", inScratch(func(d *directory) { d.Drives[0].Integrity = "T10-DIF-TYPE1-CRC" }), "confirmed gds.block-integrity", "integrity/format"},
		{"metadata alone", inScratch(func(d *directory) { d.Drives[0].Integrity = "nop" }), "confirmed gds.block-integrity", "metadata"},
		{"a kernel without integrity", inScratch(func(d *directory) { d.Drives[0].Integrity = "" }), "not gds.block-integrity", ""},

		{"full", inScratch(func(d *directory) { d.Space.Available = 20e3 }), "confirmed storage.full", "20 kB left of 3.84 TB"},
		{"all but full", inScratch(func(d *directory) { d.Space.Available = 300e6 }), "likely storage.full", "300 MB"},
		{"a large disk, 99.5% full", inScratch(func(d *directory) { d.Space.Size, d.Space.Available = 1e15, 5e12 }), "not storage.full", ""},
		{"no inodes", inScratch(func(d *directory) { d.Space.FreeInodes = 0 }), "confirmed storage.full", "inodes"},
		{"nothing is counted", inScratch(func(d *directory) { d.Space = &facts.DiskSpace{} }), "not storage.full", ""},
		{"over quota", inScratch(limitedTo(facts.DiskQuota{ID: 1000, Bytes: 6e9, MaxBytes: 5e9})), "confirmed storage.full", "user 1000|6 GB of 5 GB"},
		{"too many files", inScratch(limitedTo(facts.DiskQuota{Group: true, ID: 50, Inodes: 9, MaxInodes: 9})), "confirmed storage.full", "group 50|9 of 9 files"},
		{"within quota", inScratch(limitedTo(facts.DiskQuota{ID: 1000, Bytes: 1e9, MaxBytes: 5e9, Inodes: 9})), "not storage.full", ""},

		{"another's directory", inScratch(closedToTheJob), "confirmed storage.permission", "User trainer may not write"},
		{"a server may know better", inScratch(closedToTheJob, func(d *directory) { d.Permission.Doubtful = true }), "not storage.permission", ""},
		{"it only loads from there", inScratch(closedToTheJob, holdingOpen(facts.OpenFile{Direct: true})), "not storage.permission", ""},
		{"read-only", inScratch(func(d *directory) { d.Mount.Options = []string{"ro", "rw"} }), "confirmed storage.permission", "mounted read-only"},
		{"read-only after errors", inScratch(func(d *directory) { d.Mount.Options = []string{"rw", "ro"} }), "confirmed storage.permission", "I/O errors"},

		{"no answer", inScratch(func(d *directory) { d.Reach = facts.TimedOut }), "likely storage.hung", "does not answer"},
		{"closed to us", inScratch(func(d *directory) { d.Reach, d.Space, d.Permission = facts.Denied, nil, nil }), "not storage.hung", ""},
		{"a loop of links", inScratch(func(d *directory) { d.Reach, d.Invalid = facts.Failed, true }), "not storage.hung", ""},
		{"frozen", inScratch(awaitedBy(facts.FreezeWaiter{PID: 9, Name: "python", Writes: true})), "confirmed storage.hung", "is frozen|/proc/9/wchan"},
		{"something else is frozen", inScratch(awaitedBy(facts.FreezeWaiter{PID: 9})), "not storage.hung", ""},
		{"a dead controller", inScratch(func(d *directory) { d.Drives[0].Controllers[0].State = "dead" }), "confirmed storage.hung", "has stopped"},
		{"hot", inScratch(func(d *directory) { d.Drives[0].Controllers[0].Temperature = 83 }), "likely storage.slow", "83 °C"},
		{"warm", inScratch(func(d *directory) { d.Drives[0].Controllers[0].Temperature = 72 }), "not storage.slow", ""},

		{"O_APPEND", inScratch(holdingOpen(facts.OpenFile{Direct: true, Writes: true, Flags: []string{"O_APPEND"}})), "likely gds.open-flags", "O_APPEND"},
		{"encrypted", inScratch(holdingOpen(facts.OpenFile{Direct: true, Attributes: []string{"encrypted"}})), "likely gds.open-flags", "is encrypted"},
		{"O_DIRECT alone", inScratch(holdingOpen(facts.OpenFile{Direct: true, Writes: true})), "not gds.open-flags", ""},
		{"an ordinary append", inScratch(holdingOpen(facts.OpenFile{Writes: true, Flags: []string{"O_APPEND"}})), "not gds.open-flags", ""},

		{"the far drive", onTheFarDrive, "likely gds.topology", "GPU0 reaches|across CPU sockets|nearer"},
		{"the near drive", (*scene).firstGPUOnly, "not gds.topology", ""},
		{"two NUMA nodes of one socket", func(s *scene) { onTheFarDrive(s); s.pci().Sockets = map[int]int{0: 0, 1: 0} }, "not gds.topology", ""},
		{"ACS before the drive", func(s *scene) { s.moveBeside(hgxDrive, hgxNIC0); s.acsOn() }, "likely gds.topology", "ACS is on"},
	}...)
}

func TestExt4Cures(t *testing.T) {
	on := func(point facts.Path) func(*directory) { return func(d *directory) { d.Mount.OnHost = point } }
	for _, test := range []struct {
		change func(*scene)
		first  string
	}{
		{inScratch(ext4With(&facts.Journal{Mode: "writeback"}, "noatime", "data=writeback")), "mount -o noatime,data=ordered /dev/nvme0n1 /raid"},
		{inScratch(ext4With(&facts.Journal{Mode: "ordered"}), on("/")), "needs a reboot"},
		{inScratch(ext4With(&facts.Journal{}), on("/")), "would not boot"},
		{inScratch(ext4With(&facts.Journal{Mode: "ordered"}), on("")), "Have the host mount it"},
	} {
		s := gdsScene(t)
		test.change(s)
		causes := s.walk(t).Causes
		i := slices.IndexFunc(causes, func(c verdict.Cause) bool { return c.ID == "gds.ext4-journal-mode" })
		if i < 0 || !strings.Contains(causes[i].Advice[0].Text+causes[i].Advice[0].Command, test.first) {
			t.Errorf("%q is not the first advice in %+v", test.first, causes)
		}
	}
}
