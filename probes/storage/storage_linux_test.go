package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// capture holds files by name. A text that starts with "->" makes a link.
type capture map[string]string

func (c capture) write(t testing.TB) host.Machine {
	t.Helper()
	root := t.TempDir()
	for name, text := range c {
		name = filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, isLink := strings.CutPrefix(text, "->"); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return host.At(root)
}

const mountTable = `20 1 259:1 / / rw - ext4 /dev/nvme9n1p1 rw
21 20 0:30 / /raid/old rw - tmpfs - rw
22 20 9:0 / /raid rw,noatime shared:4 - ext4 /dev/md0 rw,data=ordered
23 20 0:41 / /mnt/my\040share rw - nfs4 files:/share rw,vers=4.1,proto=rdma,addr=192.0.2.9
24 20 0:42 / /home rw - nfs files:/home rw,proto=tcp
25 20 0:43 / /net rw - autofs -hosts rw
26 20 0:44 / /lustre rw - lustre 192.0.2.1@o2ib:/fs rw
27 20 9:0 /docker /var/lib/docker rw - ext4 /dev/md0 rw,data=ordered
28 20 0:45 / /dev/shm rw - tmpfs  rw
29 20 0:46 / /weka ro - wekafs default rw
`

func node() capture {
	const md, subsystem, local = "sys/devices/virtual/block/md0/", "sys/devices/subsys1/", "sys/devices/pci/nvme0/"
	return capture{
		"proc/1/mountinfo": mountTable, "proc/7/mountinfo": mountTable, "proc/fs/ext4/md0/options": "rw\ndata=ordered\n", "ckpt": "->/raid/run",
		"sys/dev/block/9:0": "->../../devices/virtual/block/md0", md + "md/level": "raid0\n",
		md + "slaves/nvme0n1p1": "->../../../../pci/nvme0/nvme0n1/nvme0n1p1", md + "slaves/nvme1n1": "->../../../../subsys1/nvme1n1",
		local + "nvme0n1/nvme0n1p1/partition": "1\n", local + "nvme0n1/device": "->..", local + "nvme0n1/integrity/format": "nop\n",
		local + "transport": "pcie\n", local + "address": "0000:2a:00.0\n", local + "state": "live\n", "sys/class/nvme/nvme0": "->../../devices/pci/nvme0",
		local + "hwmon3/temp1_input": "40850\n", local + "hwmon3/temp1_max": "65261850\n",
		subsystem + "nvme1n1/device": "->..", subsystem + "nvme1": "->../ctl/nvme1", "sys/devices/ctl/nvme1/transport": "rdma\n", "sys/devices/ctl/nvme1/state": "connecting\n",
	}
}

func directoryOf(t *testing.T, m host.Machine, job *facts.Job, named string) (d facts.Directory) {
	t.Helper()
	storage, err := Read(m, job, named)
	if err != nil {
		t.Fatal(err)
	}
	if len(storage.Directories) > 0 {
		d = storage.Directories[0]
	}
	return d
}

func TestFromALinkDownToTheDrives(t *testing.T) {
	want := facts.Directory{
		Path: "/ckpt", Named: true, Reached: "/raid/run", Transport: facts.NVMeOverRDMA, RAID: "raid0", Device: "md0", Journal: &facts.Journal{Mode: "ordered"},
		Mount:  facts.Mount{Point: "/raid", Type: "ext4", Source: "/dev/md0", Options: []string{"rw", "noatime", "rw", "data=ordered"}, OnHost: "/raid"},
		Layers: []facts.Layer{{Name: "md0", Kind: facts.RAIDArray, Level: "raid0"}, {Name: "nvme0n1p1", Kind: facts.Partition}},
		Drives: []facts.Drive{
			{Name: "nvme1n1", Transport: facts.NVMeOverRDMA, Controllers: []facts.Controller{{Name: "nvme1", State: "connecting"}}},
			{Name: "nvme0n1", BusID: "0000:2a:00.0", Transport: facts.LocalNVMe, Integrity: "nop", Controllers: []facts.Controller{{Name: "nvme0", State: "live", Temperature: 41}}},
		},
	}
	for _, saved := range []string{mountTable, "\ufeff" + strings.ReplaceAll(mountTable, "\n", "\r\n\r\n") + "30 20 0:4"} {
		files := node()
		files["proc/1/mountinfo"] = saved
		if got := directoryOf(t, files.write(t), nil, "/ckpt/"); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestMountOfAPath(t *testing.T) {
	m := node().write(t)
	for name, want := range map[string]string{
		"/raid/old/x": "/raid nvme-rdma", "/raider": "/ ", "/mnt/my share/a": "/mnt/my share nfs-rdma", "/home/a": "/home nfs-tcp",
		"/lustre": "/lustre lustre", "/weka/a": "/weka weka", "/dev/shm/a": "/dev/shm ", "/ckpt/../../home": "/home nfs-tcp",
	} {
		d := directoryOf(t, m, nil, name)
		if got := fmt.Sprint(d.Mount.Point, " ", d.Transport); got != want || d.Mount.Option("addr") != "" {
			t.Errorf("%s: got %q with %q, want %q", name, got, d.Mount.Options, want)
		}
	}
}

func TestCandidates(t *testing.T) {
	got, err := Read(node().write(t), nil, "")
	if want := []facts.Path{"/raid", "/lustre", "/mnt/my share", "/", "/home", "/weka"}; err != nil || !slices.Equal(got.Candidates, want) {
		t.Errorf("got %q, %v", got.Candidates, err)
	}
}

func TestDirectoryOfTheOpenFiles(t *testing.T) {
	const reads, writes, direct = syscall.O_RDONLY, syscall.O_WRONLY, syscall.O_RDWR | syscall.O_DIRECT
	for _, test := range []struct {
		open map[string]int
		want facts.Path
	}{
		{map[string]int{"/raid/a/model.pt": writes, "/raid/b/blocks": direct}, "/raid/b"},
		{map[string]int{"/raid/a/__0_0.distcp": writes, "/raid/b/sample.pt": reads}, "/raid/a"},
		{map[string]int{"/raid/checkpoints/step9/state.bin.tmp": writes}, "/raid/checkpoints/step9"},
		{map[string]int{"/raid/data/sample.pt": reads, "/raid/data/shard.tar": reads, "/raid/out.bin": writes}, ""},
		{map[string]int{"/raid/ckpt/train.log": writes, "/raid/ckpt/events.out.tfevents.1": writes, "/raid/ckpt/stdout": writes}, ""},
		{map[string]int{"/raid/.cache/torch/hub/model.pth": writes, "/dev/shm/model.pt": writes}, ""},
		{map[string]int{"/net/unmounted/model.pt": direct}, ""},
	} {
		files, fd := node(), 2
		for name, flags := range test.open {
			fd++
			files[fmt.Sprint("proc/7/fd/", fd)], files[fmt.Sprint("proc/7/fdinfo/", fd)] = "->"+name, fmt.Sprintf("flags:\t0%o\nmnt_id:\t22\n", flags)
		}
		if got := directoryOf(t, files.write(t), &facts.Job{PID: 7, Ranks: []facts.Process{{PID: 7}}}, ""); got.Path != test.want {
			t.Errorf("%v: got %q, want %q", test.open, got.Path, test.want)
		}
	}
}

func TestNamesOnThisMachine(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(capture{"real/file": "", "link": "->real", "loop": "->loop"}.write(t).Root)
	t.Chdir(dir)
	for name, want := range map[string]struct {
		reach   facts.State
		reached string
	}{
		".": {facts.OK, ""}, "link/file": {facts.OK, "/real/file"}, "link/new/newer": {facts.Absent, "/real"},
		"loop": {facts.Failed, "/loop"}, "real/file/below": {facts.Failed, "/real/file/below"},
	} {
		d := directoryOf(t, host.Machine{}, nil, name)
		if bad := want.reach == facts.Failed; d.Reach != want.reach || string(d.Reached) != dir+want.reached || d.Invalid != bad || !bad && d.Permission.Refused {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func BenchmarkFiveThousandMounts(b *testing.B) {
	var more strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&more, "%d 20 0:%d / /projects/p%d rw,relatime shared:%d - nfs4 files:/p%d rw,vers=4.1,proto=tcp\n", 100+i, 100+i, i, i, i)
	}
	files := node()
	files["proc/1/mountinfo"] += more.String()
	m := files.write(b)
	for name, named := range map[string]string{"named": "/ckpt", "candidates": ""} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Read(m, nil, named); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
