package system

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readStack finds versions in files, and runs nothing: importing PyTorch takes seconds, and may touch the GPUs.
func readStack(m, seen host.Machine, job *facts.Job) facts.System {
	system := facts.System{
		OS:     capture(`(?m)^PRETTY_NAME="?([^"\n]+)`, cmp.Or(host.Text(seen.Resolve("etc/os-release")), host.Text(seen.Path("usr/lib/os-release")))),
		Kernel: capture(`^(?:Linux version )?(\S+)`, cmp.Or(host.Text(m.Path("proc/sys/kernel/osrelease")), host.Text(m.Path("proc/version")))),
	}
	for _, library := range glob(seen, "usr/lib/*-linux-gnu/libnccl.so.2.*", "usr/lib64/libnccl.so.2.*", "usr/local/lib/libnccl.so.2.*") {
		_, version, _ := strings.Cut(path.Base(library), ".so.")
		system.NCCL = facts.ParseVersion(version)
	}
	var maps string
	if job != nil {
		maps = host.Text(m.Proc(job.PID, "maps"))
		system.CUDA = capture(`/libcudart\.so\.(\d+\.\d+)`, maps)
	}
	if torch := FindTorch(seen, job, maps); torch != nil {
		system.PyTorch, system.CUDA = torch.Version, cmp.Or(system.CUDA, torch.CUDA)
	}
	// The first version in the toolkit's list is its own.
	system.CUDA = cmp.Or(system.CUDA, capture(`"version"\s*:\s*"(\d+\.\d+)`, host.Text(seen.Resolve("usr/local/cuda/version.json"))))
	return system
}

// FindTorch gives the PyTorch in the job's maps, or without a job the first that this shell has.
func FindTorch(seen host.Machine, job *facts.Job, maps string) *facts.Torch {
	var dirs []string
	if job == nil {
		for _, packages := range SitePackages(seen) {
			dirs = append(dirs, packages+"/torch")
		}
	} else if end := strings.Index(maps, "/torch/lib/libtorch"); end >= 0 {
		line := maps[strings.LastIndexByte(maps[:end], '\n')+1 : end+len("/torch")]
		dirs = []string{line[strings.IndexByte(line, '/'):]}
	}
	for _, dir := range dirs {
		text, _ := host.Head(seen.Resolve(dir+"/version.py"), maxVersionFile)
		if version := capture(`__version__ = ['"]([^'"]+)`, string(text)); version != "" {
			return &facts.Torch{Dir: facts.Path(facts.Clean(dir)), Version: version, CUDA: capture(`(?m)^cuda\b[^=\n]*= ['"]([\d.]+)`, string(text))}
		}
	}
	return nil
}

// maxVersionFile is far more than PyTorch's few lines.
const maxVersionFile = 16 << 10

// SitePackages lists the folders of packages beside each Python on the PATH, and then in the usual places.
func SitePackages(m host.Machine) (dirs []string) {
	prefixes := []string{"/usr/local", "/usr", "/opt/conda"}
	if m.Root == "" {
		var onPath []string
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			onPath = append(onPath, filepath.Dir(dir))
		}
		prefixes = append(onPath, prefixes...)
	}
	for _, prefix := range prefixes {
		for _, found := range glob(m, prefix+"/lib/python3*/*-packages") {
			if dir := path.Join("/", strings.TrimPrefix(found, m.Path())); !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func glob(m host.Machine, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(m.Path(pattern))
		paths = append(paths, found...)
	}
	return paths
}
