package gds

import (
	"bytes"
	"debug/elf"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/system"
)

const (
	soname = "libcufile.so.0"
	// maxList is far more than any list of modules, or the constants of PyTorch's bindings.
	maxList = 16 << 20
)

// callers are known by their folder among Python's packages, or by their library.
var callers = []struct{ name, folder, library string }{
	{"KvikIO", "kvikio", "libkvikio"}, {"DALI", "nvidia/dali", "libdali"}, {"NIXL", "nixl", "libnixl"}, {"fastsafetensors", "fastsafetensors", "fastsafetensors/"},
}

var (
	libraryName = regexp.MustCompile(`^libcufile(?:-\w+)?\.so`) // a wheel that bundles it adds a hash
	inFileName  = regexp.MustCompile(`(?:\.so\.|^nvidia_cufile\w*-)(\d+\.\d+\.\d+)`)
)

func (v viewer) readSoftware() facts.GDSSoftware {
	var maps string
	var packages []string
	if v.job != nil {
		maps = host.Text(v.m.Proc(v.pid, "maps"))
	}
	software := facts.GDSSoftware{Torch: system.FindTorch(v.seen, v.job, maps), Partial: !v.whole}
	if software.Torch != nil {
		packages = []string{path.Dir(string(software.Torch.Dir))}
	} else if v.job == nil {
		packages = system.SitePackages(v.seen)
	}
	library := ""
	for file := range host.MappedFiles(strings.NewReader(maps)) {
		if strings.Contains(file, "libcufile") && libraryName.MatchString(path.Base(file)) {
			library, software.Library.Loaded = strings.TrimSuffix(file, host.Deleted), true
		}
		if dir, _, ok := strings.Cut(file, "-packages/"); ok && !slices.Contains(packages, dir+"-packages") {
			packages = append(packages, dir+"-packages")
		}
	}
	for _, caller := range callers {
		installed := func(dir string) bool { return v.has(dir + "/" + caller.folder) }
		if strings.Contains(maps, "/"+caller.library) || v.job == nil && slices.ContainsFunc(packages, installed) {
			software.Callers = append(software.Callers, caller.name)
		}
	}
	if library == "" {
		library = v.firstLibrary(v.searchPath(packages)...)
	}
	if library == "" {
		software.Stray = facts.Path(facts.Clean(v.firstLibrary("/usr/local/cuda/lib64", "/usr/local/cuda*/targets/*/lib")))
	} else {
		software.Library.Path, software.Version = facts.Path(facts.Clean(library)), v.versionOf(library)
	}
	if torch := software.Torch; torch != nil && torch.CUDA != "" && !software.Library.Loaded {
		torch.CuFile = v.callsCuFile(string(torch.Dir) + "/lib/libtorch_python.so")
	}
	return software
}

// searchPath lists folders in the loader's order: wheels, the variable, a conda environment, the cache, the system.
func (v viewer) searchPath(packages []string) (patterns []string) {
	var beside []string
	for _, dir := range packages {
		patterns = append(patterns, dir+"/nvidia/cu*/lib", dir+"/torch/lib")
		beside = append(beside, path.Dir(path.Dir(dir)))
	}
	patterns = slices.Concat(patterns, filepath.SplitList(v.env["LD_LIBRARY_PATH"]), beside)
	for _, name := range v.seen.CachedLibraries() {
		if path.Base(name) == soname {
			patterns = append(patterns, path.Dir(name))
		}
	}
	return append(patterns, "/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib")
}

func (v viewer) firstLibrary(patterns ...string) string {
	for _, pattern := range patterns {
		dirs := []string{pattern}
		if strings.Contains(pattern, "*") {
			dirs, _ = filepath.Glob(v.seen.Path(pattern))
			for i := range dirs {
				dirs[i] = path.Join("/", strings.TrimPrefix(dirs[i], v.seen.Path()))
			}
		}
		for _, dir := range dirs {
			if name := path.Join(dir, soname); path.IsAbs(name) && v.has(name) {
				return name
			}
		}
	}
	return ""
}

// versionOf reads the file's own name. A wheel has only the soname, and its version in the name of its record.
func (v viewer) versionOf(library string) facts.Version {
	names := []string{library, v.locate(library)}
	if packages, _, wheel := strings.Cut(library, "-packages/nvidia/"); wheel {
		records, _ := os.ReadDir(v.locate(packages + "-packages"))
		// CUDA 12's wheel has a folder of its own, and may be installed beside CUDA 13's.
		forCUDA12 := strings.Contains(library, "/nvidia/cufile/")
		for _, record := range records {
			if name := record.Name(); strings.HasPrefix(name, "nvidia_cufile") && strings.Contains(name, "_cu12") == forCUDA12 {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if match := inFileName.FindStringSubmatch(path.Base(name)); match != nil {
			return facts.ParseVersion(match[1])
		}
	}
	return facts.Version{}
}

// callsCuFile looks for the text of an error that is only compiled in with cuFile, however that is linked.
func (v viewer) callsCuFile(bindings string) *bool {
	file, err := host.OpenRegular(v.locate(bindings))
	if err != nil {
		return nil
	}
	defer file.Close()
	object, err := elf.NewFile(file)
	if err != nil {
		return nil
	}
	for _, name := range []string{".dynstr", ".rodata"} {
		section := object.Section(name)
		if section == nil || section.Size > maxList {
			return nil
		}
		data, err := io.ReadAll(section.Open())
		if err != nil {
			return nil
		}
		if bytes.Contains(data, []byte("cuFileHandleRegister")) {
			return new(true)
		}
	}
	return new(false)
}
