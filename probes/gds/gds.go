// Package gds reads the software that GPUDirect Storage needs: PyTorch, libcufile, its configuration and the drivers.
package gds

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"unstick/probes/cufile"
	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// stallLimit leaves time for two samples, even if a mount that holds the job's software hangs in both.
	stallLimit = 1200 * time.Millisecond
	// maxConfig is a hundred times NVIDIA's own cufile.json, with all its comments.
	maxConfig = 1 << 20
)

// viewer looks at files as the job does, or without one as this shell does.
type viewer struct {
	m, seen host.Machine
	job     *facts.Job
	pid     int
	env     map[string]string // nil when unknown
	whole   bool              // it is no capture, so a file that is not there does not exist
}

// Read takes the job's view. job is nil when the node runs none.
func Read(m host.Machine, job *facts.Job) (facts.GDS, error) {
	v := viewer{m: m, seen: m, job: job, whole: m.Live()}
	if job != nil {
		v.pid, v.env = job.Lead().PID, job.Lead().Env
		v.seen = m.SeenBy(v.pid)
	} else {
		v.env = shellVariables(m)
	}
	var found facts.GDS
	var reading sync.WaitGroup
	if job == nil || !job.Denied {
		reading.Go(func() { found.Software = bounded(v.readSoftware) })
		reading.Go(func() { found.View = bounded(v.readView) })
		found.Config = bounded(v.readConfig)
	}
	reading.Wait()
	asked := false
	if found.Config != nil {
		cufile.ApplyVariables(found.Config, v.env, cmp.Or(found.Software, &facts.GDSSoftware{}).Version)
		asked = found.Config.Switches[facts.CuFileP2PDMA].On
	}
	found.Host = bounded(func() facts.GDSHost { return v.readHost(asked) })
	return found, nil
}

func bounded[T any](read func() T) *T {
	value, _ := host.Within(stallLimit, func() (*T, error) { return new(read()), nil })
	return value
}

// shellVariables gives none below a root, where a job would start with other variables than ours.
func shellVariables(m host.Machine) map[string]string {
	env := map[string]string{}
	for _, name := range append([]string{"LD_LIBRARY_PATH"}, facts.CuFileVariables...) {
		if value, set := os.LookupEnv(name); set && m.Root == "" {
			env[name] = facts.Clean(value)
		}
	}
	return env
}

// locate gives our way to a file that the job names.
func (v viewer) locate(name string) string {
	switch {
	case path.IsAbs(name):
		return v.seen.Resolve(name)
	case v.job != nil:
		return v.m.Proc(v.pid, "cwd") + "/" + name
	}
	return name
}

func (v viewer) has(name string) bool {
	_, err := os.Stat(v.locate(name))
	return err == nil
}

func (v viewer) lacks(name string, directory bool) bool {
	if !v.whole {
		return false
	}
	// A path that does not answer is not missing, and should not cost us the rest of the file.
	info, err := host.Within(stallLimit/4, func() (fs.FileInfo, error) { return os.Stat(v.locate(name)) })
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && directory && !info.IsDir()
}

func (v viewer) readConfig() (config facts.CuFileConfig) {
	name, chosen := v.env["CUFILE_ENV_PATH_JSON"]
	if !chosen || name == "" {
		name, chosen = cufile.DefaultPath, false
	}
	text, err := host.Head(v.locate(name), maxConfig+1)
	info, _ := os.Stat(v.locate(name))
	switch {
	case info != nil && info.IsDir():
		err = nil
		config.Fault = &facts.CuFileFlaw{Problem: "it is a directory", Correction: "put the file in place of that directory, which a mount of a missing file leaves"}
	case len(text) > maxConfig:
		err = syscall.EFBIG
	case err == nil:
		config = cufile.ParseConfig(string(text), v.lacks)
	}
	if info != nil && v.whole {
		config.Modified = info.ModTime()
	}
	config.Path, config.Chosen, config.State, config.NoEnv = facts.Path(name), chosen, facts.StateOf(err), v.env == nil
	return config
}

func (v viewer) readView() facts.GDSView {
	view := facts.GDSView{
		HostUdev: knowsDisks(v.m), HostNodes: len(deviceNodes(v.m)), RDMACM: v.has("/dev/infiniband/rdma_cm"),
		Contained: v.has("/.dockerenv") || v.has("/run/.containerenv") || v.has("/run/secrets/kubernetes.io") ||
			v.job != nil && (v.job.Container != "" || v.job.Pod != ""),
	}
	if v.whole || v.has("/run") {
		view.Udev = new(knowsDisks(v.seen))
	}
	if nodes := deviceNodes(v.seen); v.whole || len(nodes) > 0 || v.has("/dev/nvidiactl") {
		view.Nodes = new(len(nodes))
		for _, node := range nodes {
			if v.whole && !v.mayOpen(node) {
				view.ClosedNodes++
			}
		}
	}
	return view
}

func knowsDisks(m host.Machine) bool {
	records, _ := host.Names(m.Resolve("run/udev/data"))
	return slices.ContainsFunc(records, func(name string) bool { return strings.HasPrefix(name, "b") })
}

func deviceNodes(m host.Machine) []string {
	nodes, _ := filepath.Glob(m.Path("dev/nvidia-fs[0-9]*"))
	return nodes
}

// mayOpen gives a node that is open to some group the benefit of the doubt.
func (v viewer) mayOpen(node string) bool {
	uid := uint32(os.Geteuid())
	if v.job != nil {
		uid = v.job.UID
	}
	info, err := os.Stat(node)
	if err != nil {
		return true
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	mode := info.Mode().Perm()
	if !ok || uid == 0 || uid == stat.Uid {
		return true
	}
	const toAll, toGroup = 0o006, 0o060
	return mode&toAll == toAll || mode&toGroup == toGroup && stat.Gid != 0
}
