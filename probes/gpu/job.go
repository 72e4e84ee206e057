package gpu

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readJob lets one rank stand for all, since they run one program.
func readJob(m host.Machine, job *facts.Job) (cuda facts.JobCUDA) {
	if job == nil || job.Denied || len(job.Ranks) == 0 {
		return cuda
	}
	pid := job.Lead().PID
	if maps, err := host.OpenRegular(m.Proc(pid, "maps")); err == nil {
		cuda = mappedCUDA(maps)
		maps.Close()
	}
	if _, err := host.Names(m.Proc(pid, "root", "dev")); err == nil {
		channels, err := host.Names(m.Proc(pid, "root", "dev", "nvidia-caps-imex-channels"))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			cuda.IMEXChannels = new(len(channels))
		}
	}
	return cuda
}

// mappedCUDA reads versions from the names of libraries. Of several runtimes it takes the oldest, which asks least.
func mappedCUDA(maps io.Reader) (cuda facts.JobCUDA) {
	for file := range host.MappedFiles(maps) {
		file = strings.TrimSuffix(file, host.Deleted)
		library, version, _ := strings.Cut(path.Base(file), ".so")
		switch version = strings.TrimPrefix(version, "."); {
		case library == "libcuda":
			cuda.DriverFile = facts.Path(facts.Clean(file))
			if isRelease(version) {
				cuda.Driver = version
			}
		case library == "libcudart", strings.HasPrefix(library, "libcudart-"): // a wheel adds a hash
			if runtime := runtimeVersion(version); runtime.Major > 0 && (cuda.Runtime.Major == 0 || runtime.Before(cuda.Runtime)) {
				cuda.Runtime, cuda.RuntimeFile = runtime, facts.Path(facts.Clean(file))
			}
		}
	}
	return cuda
}

// runtimeVersion reads "12.4.127". A wheel has only the soname: "12", or "11.0" for every release of CUDA 11.
func runtimeVersion(suffix string) facts.CUDAVersion {
	parts := strings.Split(suffix, ".")
	major, err := strconv.ParseUint(parts[0], 10, 8)
	if err != nil {
		return facts.CUDAVersion{}
	}
	version := facts.CUDAVersion{Major: int(major), Minor: facts.Unknown}
	if len(parts) > 2 {
		if minor, err := strconv.ParseUint(parts[1], 10, 8); err == nil {
			version.Minor = int(minor)
		}
	}
	return version
}
