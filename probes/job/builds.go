package job

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// maxBuildEntries bounds the listing of a folder, since TORCH_EXTENSIONS_DIR may name any.
const maxBuildEntries = 256

// ReadBuilds finds the locks of PyTorch's extension builds, as the job sees them. It blocks if their mount does.
func ReadBuilds(m host.Machine, job *facts.Job) (builds facts.Builds, err error) {
	if job.Denied {
		return builds, fs.ErrPermission
	}
	rank := job.Lead()
	locate := locator(m, rank)
	for _, dir := range buildFolders(rank, job.UID, locate) {
		info, err := os.Lstat(locate(dir) + "/lock")
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		lock := facts.BuildLock{Path: facts.Path(facts.Printable(path.Join(dir, "lock"))), Changed: info.ModTime()}
		for _, name := range someNames(locate(dir)) {
			if info, err := os.Lstat(path.Join(locate(dir), name)); err == nil && info.ModTime().After(lock.Changed) {
				lock.Changed = info.ModTime()
			}
		}
		builds.Locks = append(builds.Locks, lock)
	}
	if len(builds.Locks) == 0 {
		return builds, nil
	}
	t, err := readTable(m, true)
	if err != nil {
		return builds, err
	}
	for _, p := range t.processes {
		builds.Compiling = builds.Compiling || p.uid == job.UID && (p.stat.Comm == "ninja" || slices.Contains(compilers, p.stat.Comm))
		for target := range maps.Values(p.files) {
			for i, lock := range builds.Locks {
				// The folder may be reached through a link, so only the extension's name is compared.
				if path.Base(target) == "lock" && path.Base(path.Dir(target)) == path.Base(path.Dir(string(lock.Path))) {
					builds.Locks[i].Held = true
				}
			}
		}
	}
	return builds, nil
}

// buildFolders gives one for each extension. By default they are a level further down, below one such as py312_cu128.
func buildFolders(rank facts.Process, uid uint32, locate func(string) string) []string {
	below := func(dirs ...string) (found []string) {
		for _, dir := range dirs {
			for _, name := range someNames(locate(dir)) {
				found = append(found, path.Join(dir, name))
			}
		}
		return found
	}
	if root := rank.Env["TORCH_EXTENSIONS_DIR"]; root != "" {
		if !path.IsAbs(root) {
			cwd, _ := os.Readlink(path.Clean(locate(".")))
			root = path.Join(cwd, root)
		}
		return below(root)
	}
	cache, home := rank.Env["XDG_CACHE_HOME"], rank.Env["HOME"]
	if cache == "" && home == "" {
		account, err := lookUpUser(uid)
		if err != nil {
			return nil
		}
		home = account.HomeDir
	}
	if cache == "" {
		cache = path.Join(home, ".cache")
	}
	return below(below(path.Join(cache, "torch_extensions"))...)
}

func someNames(dir string) []string {
	// The trailing dot fails on anything but a folder, so a FIFO is never opened.
	file, err := os.Open(dir + "/.")
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(maxBuildEntries)
	slices.Sort(names)
	return names
}
