package rdma

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

var (
	verbsName     = regexp.MustCompile(`^libibverbs[.-]`)
	providerName  = regexp.MustCompile(`^lib(mlx[45]|efa|mana|hns|ionic)[.-]|-rdmav\d+\.so`)
	pluginName    = regexp.MustCompile(`^libnccl-net`)
	libfabricName = regexp.MustCompile(`^libfabric[.-]`)

	systemDirs = []string{"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib", "/lib64"}
)

// readLibraries lets one rank stand for the job.
func readLibraries(m host.Machine, job *facts.Job) (*facts.RDMALibraries, error) {
	rank := job.Lead()
	loaded, err := mappedLibraries(m.Proc(rank.PID, "maps"))
	if err != nil {
		return nil, err
	}
	installed := installedLibraries(m.SeenBy(rank.PID), rank)
	find := func(name *regexp.Regexp, installed []string) facts.Library {
		for i, file := range slices.Concat(loaded, installed) {
			if name.MatchString(path.Base(file)) {
				return facts.Library{Path: facts.Path(facts.Printable(file)), Loaded: i < len(loaded)}
			}
		}
		return facts.Library{}
	}
	plugin := pluginName
	if own := rank.Env["NCCL_NET_PLUGIN"]; strings.Contains(own, ".so") {
		if named, err := regexp.Compile(pluginName.String() + "|^" + regexp.QuoteMeta(path.Base(own))); err == nil {
			plugin = named
		}
	}
	return &facts.RDMALibraries{
		Verbs: find(verbsName, installed), Provider: find(providerName, nil),
		Plugin: find(plugin, installed), Libfabric: find(libfabricName, installed),
	}, nil
}

func mappedLibraries(maps string) ([]string, error) {
	file, err := os.Open(maps)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var files []string
	for mapped, err := range host.MappedFiles(file) {
		if err != nil {
			return nil, err
		}
		if strings.Contains(mapped, ".so") {
			files = append(files, strings.TrimSuffix(mapped, host.Deleted))
		}
	}
	return slices.Compact(files), nil
}

// installedLibraries lists what dlopen could find: on the search path, beside NCCL, in the loader's cache and in its own folders.
func installedLibraries(view host.Machine, rank facts.Process) []string {
	var files []string
	if plugin := rank.Env["NCCL_NET_PLUGIN"]; path.IsAbs(plugin) && exists(view.Path(path.Clean(plugin))) {
		files = append(files, plugin)
	}
	for _, dir := range slices.Concat(strings.Split(rank.Env["LD_LIBRARY_PATH"], ":"), []string{path.Dir(string(rank.Library))}, systemDirs) {
		if !path.IsAbs(dir) {
			continue
		}
		// ReadDir opens nothing but a directory, whatever the variable names.
		entries, _ := os.ReadDir(view.Path(path.Clean(dir)))
		for _, entry := range entries {
			if strings.Contains(entry.Name(), ".so") {
				files = append(files, path.Join(dir, entry.Name()))
			}
		}
	}
	return append(files, view.CachedLibraries()...)
}
