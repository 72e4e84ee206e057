package system

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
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
	var torch []string
	if job == nil {
		torch = glob(m, torchPatterns(m)...)
	} else {
		maps := host.Text(m.Proc(job.PID, "maps"))
		system.CUDA = capture(`/libcudart\.so\.(\d+\.\d+)`, maps)
		if dir := capture(`(/\S*/torch)/lib/libtorch`, maps); dir != "" {
			torch = []string{seen.Path(dir, "version.py")}
		}
	}
	if len(torch) > 0 {
		text := host.Text(torch[0])
		system.PyTorch = capture(`__version__ = '([^']+)'`, text)
		system.CUDA = cmp.Or(system.CUDA, capture(`(?m)^cuda\b[^=\n]*= '([\d.]+)'`, text))
	}
	// The first version in the toolkit's list is its own.
	system.CUDA = cmp.Or(system.CUDA, capture(`"version"\s*:\s*"(\d+\.\d+)`, host.Text(seen.Resolve("usr/local/cuda/version.json"))))
	return system
}

// torchPatterns looks beside each Python on the PATH, and then in the usual places.
func torchPatterns(m host.Machine) (patterns []string) {
	prefixes := []string{"/usr/local", "/usr", "/opt/conda"}
	if m.Root == "" {
		var onPath []string
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			onPath = append(onPath, filepath.Dir(dir))
		}
		prefixes = append(onPath, prefixes...)
	}
	for _, prefix := range prefixes {
		patterns = append(patterns, prefix+"/lib/python3*/*-packages/torch/version.py")
	}
	return patterns
}

func glob(m host.Machine, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(m.Path(pattern))
		paths = append(paths, found...)
	}
	return paths
}
