package usage

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
)

type files map[string]string

func readFrom(t testing.TB, tree files) facts.Usage {
	t.Helper()
	root := t.TempDir()
	for name, text := range tree {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	usage, err := Read(host.At(root), &facts.Job{PID: 7, Ranks: []facts.Process{{PID: 7}, {PID: 20}, {PID: 30}}})
	if err != nil {
		t.Fatal(err)
	}
	return usage
}

func TestRanks(t *testing.T) {
	const cpu = "sys/devices/system/cpu/"
	got := readFrom(t, files{
		cpu + "online": "0-7\n", cpu + "cpu0/topology/physical_package_id": "0\n", cpu + "cpu2/topology/physical_package_id": "1\n",
		cpu + "cpu2/topology/thread_siblings_list": "2,6\n", "sys/devices/system/node/node2/cpulist": "\n",
		"sys/devices/system/node/node0/cpulist": "0-1,4-5\n", "sys/devices/system/node/node1/cpulist": "2-3,6-7\n",

		"proc/7/io": "rchar: 1\nwchar: 55\n", "proc/7/stat": "7 (python) R 10",
		"proc/7/task/7/status": "State:\tR (running)\nCpus_allowed_list:\t0\n", "proc/7/task/7/schedstat": "100 10 3\n",
		"proc/7/task/8/status": "State:\tD (disk sleep)\nCpus_allowed_list:\t1,4-5\n", "proc/7/task/8/schedstat": "200 20 3\n", "proc/7/task/8/wchan": "os_acquire_rwlock_read",
		"proc/9/stat": "9 (a) D 1 (b) S 7", "proc/9/wchan": "do_poll",
		"proc/10/stat": "10 (pt_data_worker) D 9", "proc/10/wchan": "folio_wait_bit_common",
		"proc/11/stat": "11 (pt_data_worker) S 7", "proc/11/wchan": "request_wait_answer",
		"proc/12/stat": "12 (another job) D 1",

		"proc/20/stat": "20 (python) D 7", "proc/20/task/20/status": "State:\tD (disk sleep)\nCpus_allowed_list:\t2,6\n", "proc/20/task/20/wchan": "0",
	})
	want := facts.Usage{
		Online: "0-7", NUMA: map[int]facts.CPUSet{0: "0-1,4-5", 1: "2-3,6-7"}, Sockets: map[int]int{0: 0, 1: 1}, QuotaHidden: true,
		Ranks: []facts.RankUsage{
			{PID: 7, CPUs: "0-1,4-5", Written: 55, Ran: 300, Queued: 30, Blocked: 2, BlockedIn: got.Ranks[0].BlockedIn},
			{PID: 20, CPUs: "2,6", OneCore: true, Blocked: 1},
		},
	}
	if !reflect.DeepEqual(got, want) || got.Ranks[0].BlockedIn != "request_wait_answer" {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestQuota(t *testing.T) {
	const own, fs, stat = "proc/7/cgroup", "sys/fs/cgroup/", "nr_periods 90\nnr_throttled 40\n"
	quota := func(group facts.Path) *facts.CPUQuota {
		return &facts.CPUQuota{Group: group, CPUs: 2.5, Periods: 90, Throttled: 40}
	}
	for name, test := range map[string]struct {
		tree   files
		want   *facts.CPUQuota
		hidden bool
	}{
		"none":            {tree: files{own: "0::/a\n", fs + "a/cpu.max": "max 100000\n"}},
		"none, version 1": {tree: files{own: "1:cpu:/\n", fs + "cpu/cpu.cfs_quota_us": "-1\n", fs + "cpu/cpu.cfs_period_us": "100000\n"}},
		"a tighter parent": {want: quota("/pod"), tree: files{
			own: "0::/pod/c\n", fs + "pod/c/cpu.max": "800000 100000\n", fs + "pod/cpu.max": "250000 100000\n", fs + "pod/cpu.stat": stat}},
		"the one of two that counts": {want: quota("/pod"), tree: files{
			own: "0::/pod/c\n", fs + "pod/c/cpu.max": "250000 100000\n", fs + "pod/cpu.max": "250000 100000\n", fs + "pod/cpu.stat": stat}},
		"inside a container, version 1": {want: quota("/docker/1f"), tree: files{
			own: "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f\n0::/\n", fs + "cpu/cgroup.procs": "1\n7\n",
			fs + "cpu/cpu.cfs_quota_us": "125000\n", fs + "cpu/cpu.cfs_period_us": "50000\n", fs + "cpu/cpu.stat": stat}},
		"from another container": {hidden: true, tree: files{own: "0::/../job\n", fs + "cgroup.procs": "70\n", fs + "cpu.max": "100000 100000\n"}},
	} {
		if got := readFrom(t, test.tree); !reflect.DeepEqual(got.Quota, test.want) || got.QuotaHidden != test.hidden {
			t.Errorf("%s: %+v, hidden %v", name, got.Quota, got.QuotaHidden)
		}
	}
}

const (
	sampleMounts = `22 1 8:1 / / rw - ext4 /dev/sda1 rw
40 22 0:50 / /my\040data rw shared:9 - nfs4 files:/export rw,vers=4.1,proto=rdma,clientaddr=192.0.2.11,addr=192.0.2.100
41 22 0:50 /sub /again rw - nfs4 files:/export/sub rw,vers=4.1,proto=rdma,clientaddr=192.0.2.11,addr=192.0.2.100
42 22 0:51 / /scratch rw - lustre 198.51.100.1@tcp:198.51.100.2@tcp:/work/team rw,flock
43 22 0:52 / /weka rw - wekafs default rw
`
	sampleStats = `no device mounted on /odd with fstype tmpfs
device files:/export mounted on /my\040data with fstype nfs4 statvers=1.1
	opts:	rw,vers=4.1
	bytes:	9000 8000 0 0 700 600 1 1
device /dev/sda1 mounted on / with fstype ext4
`
	sampleTarget = "snapshot_time 1.2 secs.nsecs\nread_bytes 4 samples [bytes] 1 90 100 9000\nwrite_bytes 1 samples [bytes] 7 7 7\n"
)

func TestMounts(t *testing.T) {
	const osc = "proc/fs/lustre/osc/"
	got := readFrom(t, files{
		"proc/7/mountinfo": sampleMounts, "proc/7/mountstats": sampleStats,
		osc + "work-OST0000-osc-ff01/stats": sampleTarget, osc + "work-OST0001-osc-ff01/stats": sampleTarget, osc + "work2-OST0000-osc-ff02/stats": sampleTarget,
	}).Mounts
	want := []facts.MountUsage{
		{Point: "/my data", Type: "nfs4", Server: facts.ParseAddress("192.0.2.100"), Client: facts.ParseAddress("192.0.2.11"), RDMA: true, Read: 700, Written: 600},
		{Point: "/scratch", Type: "lustre", Server: facts.ParseAddress("198.51.100.1"), Read: 200, Written: 14},
		{Point: "/weka", Type: "wekafs", Uncounted: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{sampleMounts, sampleStats, "0::/a/../..\n", "1:cpu://\n", "Cpus_allowed_list:\t5-2\n", "7 (x) D 9", "\xef\xbb\xbf0-3\r\n", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tree := files{}
		for _, name := range []string{"proc/7/mountinfo", "proc/7/mountstats", "proc/7/cgroup", "proc/7/task/7/status", "proc/9/stat", "proc/9/wchan", "sys/devices/system/node/node0/cpulist"} {
			tree[name] = text
		}
		rank := readFrom(t, tree).Ranks[0]
		if rank.CPUs != facts.CPUSetOf(rank.CPUs.List()) || rank.BlockedIn != facts.Printable(rank.BlockedIn) {
			t.Errorf("%+v", rank)
		}
	})
}
