package job

import (
	"debug/elf"
	"os"
	"path"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// LoadedVersions gives the release of every copy of NCCL that a rank has mapped, and the zero Version for one that
// cannot be told. A process may have two: PyTorch's, and one that vLLM or a plugin loads.
func LoadedVersions(m host.Machine, job facts.Job) (versions []facts.Version) {
	type file struct{ mounts, name string }
	seen := map[file]bool{}
	for _, rank := range job.Ranks {
		mounts, _ := os.Readlink(m.Proc(rank.PID, "ns/mnt"))
		libraries, err := ncclHolders(m, rank.PID)
		if err != nil || len(libraries) == 0 && len(rank.GPUs) > 0 {
			versions = append(versions, facts.Version{})
		}
		for _, library := range libraries {
			if seen[file{mounts, library}] {
				continue
			}
			seen[file{mounts, library}] = true
			locate := locator(m, rank)
			if strings.HasPrefix(path.Base(library), "libnccl.so") || !linksNCCL(locate(library)) {
				versions = append(versions, libraryVersion(library, locate))
			}
		}
	}
	return versions
}

func ncclHolders(m host.Machine, pid int) (libraries []string, err error) {
	maps, err := os.Open(m.Proc(pid, "maps"))
	if err != nil {
		return nil, err
	}
	defer maps.Close()
	for mapped, err := range host.MappedFiles(maps) {
		if err != nil {
			return nil, err
		}
		if name := path.Base(mapped); (strings.HasPrefix(name, "libnccl.so") || strings.HasPrefix(name, "libtorch_cuda.so")) && !slices.Contains(libraries, mapped) {
			libraries = append(libraries, mapped)
		}
	}
	return libraries, nil
}

// linksNCCL reports whether a library uses libnccl.so, and so has no copy of its own.
func linksNCCL(library string) bool {
	file, err := host.OpenRegular(library)
	if err != nil {
		return false
	}
	defer file.Close()
	object, err := elf.NewFile(file)
	if err != nil {
		return false
	}
	needed, _ := object.ImportedLibraries()
	return slices.ContainsFunc(needed, func(name string) bool { return strings.HasPrefix(name, "libnccl.so") })
}
