package job

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// Flags of /proc/PID/stat.
const (
	flagForkedOnly   = 0x40
	flagKernelThread = 0x200000
)

// smallestCUDAProcess is far below what the CUDA libraries alone map, and spares reading the descriptors of shells.
const smallestCUDAProcess = 128 << 20

// process is one row of the process table.
type process struct {
	stat     host.Stat
	uid      uint32
	parent   *process
	children []*process
	private
	denied  bool
	blocked bool
}

// private is what only the owner may read. Most of these reads take the process's memory lock, and so can block.
type private struct {
	env       map[string]string
	placement facts.Placement
	files     map[int]string // descriptor targets, other than sockets
	sockets   []uint64
	gpus      []int
	library   string // the mapped file that holds NCCL
	bypasses  []facts.Path
	cudaHint  bool // for another user's process: a thread that CUDA or PyTorch's NCCL backend started
	cpuTorch  bool // it has loaded PyTorch and has a master to meet, which is all that shows of a job on Gloo
	agent     *facts.Agent
	mayWork   bool // it may be part of a job, so its descriptors matter
}

func (p *process) pid() int { return p.stat.PID }

func (p *process) forked() bool { return p.stat.Flags&flagForkedOnly != 0 }

// engaged reports whether the process shows signs of GPU work itself, not only a launcher's variables.
func (p *process) engaged() bool {
	return len(p.gpus) > 0 || p.library != "" || p.cudaHint || p.cpuTorch
}

func (p *private) numbered() bool {
	return p.placement.Rank != facts.Unknown || p.placement.LocalRank != facts.Unknown
}

// below yields every descendant.
func (p *process) below(yield func(*process) bool) {
	for queue := slices.Clone(p.children); len(queue) > 0; queue = append(queue[1:], queue[0].children...) {
		if !yield(queue[0]) {
			return
		}
	}
}

// above yields every ancestor, nearest first.
func (p *process) above(yield func(*process) bool) {
	for ancestor := p.parent; ancestor != nil; ancestor = ancestor.parent {
		if !yield(ancestor) {
			return
		}
	}
}

func ownerOf(dir string) uint32 {
	if info, err := os.Stat(dir); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			return stat.Uid
		}
	}
	return 0
}

// isOurs recognises unstick's hidden commands. Under srun they have a rank's variables, and one holds the GPUs open.
func isOurs(m host.Machine, pid int) bool {
	args := strings.Split(strings.TrimRight(host.Text(m.Proc(pid, "cmdline")), "\x00"), "\x00")
	return len(args) == 2 && (args[1] == "__worker" || args[1] == "__agent")
}

func readEnvironment(m host.Machine, stat host.Stat) (private, error) {
	got := private{placement: placementOf(nil)}
	large := stat.VirtualBytes >= smallestCUDAProcess
	environ, err := host.ReadFile(m.Proc(stat.PID, "environ"))
	if errors.Is(err, fs.ErrPermission) && large && stat.Threads > 1 {
		got.cudaHint = slices.ContainsFunc(threadNames(m, stat.PID), func(name string) bool {
			return strings.HasPrefix(name, "pt_nccl_") || name == "cuda-EvtHandlr"
		})
	}
	if err != nil {
		return got, err
	}
	got.env = parseEnviron(environ)
	got.placement = placementOf(got.env)
	if stat.Flags&flagForkedOnly == 0 { // what an agent forks has its command line
		if got.numbered() && isOurs(m, stat.PID) {
			return private{placement: placementOf(nil)}, nil
		}
		got.agent = readAgent(m, stat.PID, stat.Comm, environ)
	}
	got.mayWork = large || got.numbered() || got.agent != nil
	return got, nil
}

// fewDescriptors take about as long to read as a list of mappings.
const fewDescriptors = 64

// readOpenFiles adds the descriptors and libraries, except those of a busy server that has nothing to do with GPUs.
// Descriptors take no lock and get no time limit, so that a rank with very many is not taken to be blocked.
func (p *process) readOpenFiles(m host.Machine) {
	p.readDescriptors(m, p.pid(), func() bool {
		if p.numbered() || p.agent != nil {
			return true
		}
		uses, err := host.Within(processLimit, func() (bool, error) { return mapsGPUSoftware(m, p.pid()), nil })
		return uses || err != nil
	})
	if len(p.gpus) > 0 || p.stat.VirtualBytes >= smallestCUDAProcess && p.numbered() {
		p.readPrivate(func(got private) (private, error) {
			got.readMaps(m, p.pid())
			return got, nil
		})
	}
}

// mapsGPUSoftware is also true when the mappings cannot be read.
func mapsGPUSoftware(m host.Machine, pid int) bool {
	maps, err := host.ReadFile(m.Proc(pid, "maps"))
	return err != nil || slices.ContainsFunc([]string{"nvidia", "/libcuda", "/libnccl", "/libtorch"}, func(name string) bool {
		return bytes.Contains(maps, []byte(name))
	})
}

// readDescriptors reads none if there are many and wanted says no.
func (p *private) readDescriptors(m host.Machine, pid int, wanted func() bool) {
	dir, err := os.OpenFile(m.Proc(pid, "fd"), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(fewDescriptors)
	if len(names) == fewDescriptors {
		if !wanted() {
			return
		}
		rest, _ := dir.Readdirnames(-1)
		names = append(names, rest...)
	}
	p.files = map[int]string{}
	var buffer [unix.PathMax]byte
	dirFD := int(dir.Fd())
	for _, name := range names {
		length, err := unix.Readlinkat(dirFD, name, buffer[:])
		if err != nil {
			continue
		}
		target := string(buffer[:length])
		if inode, ok := strings.CutPrefix(target, "socket:["); ok {
			n, _ := strconv.ParseUint(strings.TrimSuffix(inode, "]"), 10, 64)
			p.sockets = append(p.sockets, n)
		} else if minor, err := strconv.Atoi(strings.TrimPrefix(target, "/dev/nvidia")); err == nil {
			p.gpus = append(p.gpus, minor)
		} else if fd, err := strconv.Atoi(name); err == nil {
			p.files[fd] = target
		}
	}
	slices.Sort(p.sockets)
	slices.Sort(p.gpus)
	p.gpus = slices.Compact(p.gpus)
}

// readMaps prefers libnccl itself. A PyTorch build without it has NCCL linked into libtorch_cuda.
func (p *private) readMaps(m host.Machine, pid int) {
	file, err := os.Open(m.Proc(pid, "maps"))
	if err != nil {
		return
	}
	defer file.Close()
	for mapped := range host.MappedFiles(file) {
		switch name := path.Base(mapped); {
		case strings.HasPrefix(name, "libnccl.so"):
			if !strings.HasPrefix(path.Base(p.library), "libnccl.so") {
				p.library = mapped
			}
		case name == "libtorch_cuda.so" && p.library == "":
			p.library = mapped
		case bypassesNCCL(mapped):
			if library := facts.Path(facts.Printable(mapped)); !slices.Contains(p.bypasses, library) {
				p.bypasses = append(p.bypasses, library)
			}
		case name == "libtorch_cpu.so":
			p.cpuTorch = p.env["MASTER_PORT"] != ""
		}
	}
}

// bypassesNCCL goes by the plugins that NVSHMEM loads as it starts. PyTorch maps libnvshmem_host whether or not it is used.
func bypassesNCCL(mapped string) bool {
	name := path.Base(mapped)
	return strings.HasPrefix(name, "nvshmem_transport_") || strings.HasPrefix(name, "nvshmem_bootstrap_") || strings.Contains(mapped, "/vllm/_C.")
}

func threadNames(m host.Machine, pid int) []string {
	threads, _ := host.Names(m.Proc(pid, "task"))
	for i, thread := range threads {
		threads[i] = host.Text(m.Proc(pid, "task", thread, "comm"))
	}
	return threads
}
