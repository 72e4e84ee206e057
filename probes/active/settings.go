package active

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/job"
)

// Model is what a test imitates: a running job, a log, or this shell.
type Model struct {
	Name     string
	Settings map[string]string
	// Foreign is set unless the settings are the caller's own and name files as the caller sees them.
	Foreign     bool
	Nodes, GPUs int // GPUs in each node; 0 when unknown
	Hosts       []facts.Host
}

func isSetting(name string) bool {
	return strings.HasPrefix(name, "NCCL_") || strings.HasPrefix(name, "FI_") || strings.HasPrefix(name, "OFI_NCCL_")
}

// FromShell takes the settings in environ, and in the file that it names, if that answers within limit.
func FromShell(environ []string, limit time.Duration) Model {
	m := Model{Name: "this shell", Settings: map[string]string{}}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); isSetting(name) {
			m.Settings[name] = value
		}
	}
	if named := m.Settings[confFile]; named != "" {
		files, _ := host.Within(limit, func() ([]facts.ConfFile, error) { return readFiles(named), nil })
		for _, file := range files {
			fromFile := maps.Clone(file.Values)
			maps.Copy(fromFile, m.Settings)
			m.Settings = fromFile
		}
	}
	return m
}

// FromLog takes what NCCL said it read, or else only the size of a benchmark in the log.
func FromLog(logs *facts.Logs) (Model, error) {
	m := Model{Name: "the log", Settings: map[string]string{}, Foreign: true}
	world, inHost := 0, map[facts.Host]int{}
	for _, p := range slices.Backward(logs.Processes) {
		maps.Copy(m.Settings, p.Settings)
		world, m.Nodes, inHost[p.Host] = max(world, p.World), max(m.Nodes, p.Nodes), inHost[p.Host]+1
		m.GPUs = max(m.GPUs, inHost[p.Host])
	}
	m.Hosts = slices.Sorted(maps.Keys(inHost))
	if n := len(logs.Benchmarks); n > 0 && logs.Benchmarks[n-1].Devices.Nodes > 0 {
		d := logs.Benchmarks[n-1].Devices
		world, m.Nodes, m.Hosts = d.Ranks, d.Nodes, d.Hosts
	} else if len(logs.Processes) == 0 {
		return m, errors.New("the log has no line of NCCL's, so it shows no settings: that takes NCCL_DEBUG=INFO")
	}
	// One node's log of an older NCCL gives away the others only by the number of ranks.
	if m.Nodes == 0 && m.GPUs > 1 {
		m.Nodes = world / m.GPUs
	}
	m.Nodes = max(m.Nodes, len(m.Hosts))
	if world >= m.Nodes {
		m.GPUs = world / m.Nodes
	}
	return m, nil
}

// FromJob takes the settings as the job's NCCL got them. files and logs may be nil.
func FromJob(j *facts.Job, files *facts.Settings, logs *facts.Logs, gpus *facts.GPUs) (Model, error) {
	lead := j.Lead()
	foreign := int(j.UID) != os.Geteuid() || j.Container != "" || j.Pod != ""
	m := Model{Name: fmt.Sprintf("job %d of %s", j.PID, j.User), Settings: map[string]string{}, Foreign: foreign}
	if j.Denied {
		return m, fmt.Errorf("the settings of %s cannot be read: use sudo, or give its log", m.Name)
	}
	for _, file := range slices.Backward(cmp.Or(files, &facts.Settings{}).Files) {
		maps.Copy(m.Settings, file.Values)
	}
	maps.Copy(m.Settings, lead.Env)
	known := lead.Env != nil
	for _, p := range cmp.Or(logs, &facts.Logs{}).Processes {
		if p.PID == lead.InnerPID {
			maps.Copy(m.Settings, p.Settings)
			known = true
		}
	}
	if !known {
		return m, fmt.Errorf("%s has overwritten its environment, so its settings are unknown: give its log", m.Name)
	}
	// One process may drive several GPUs.
	for _, g := range cmp.Or(gpus, &facts.GPUs{}).List {
		if slices.ContainsFunc(j.Ranks, func(p facts.Process) bool { return slices.Contains(g.Processes, p.PID) }) {
			m.GPUs++
		}
	}
	ranks := max(lead.LocalWorld, len(j.Ranks))
	m.GPUs, m.Nodes = max(m.GPUs, ranks), cmp.Or(lead.Nodes, lead.World/ranks)
	return m, nil
}

// confFile is never handed on. The settings in it are, one by one.
const confFile = "NCCL_CONF_FILE"

// ReadOwnFiles reads the nccl.conf files that a test may. Releases differ in how they find the home folder.
func ReadOwnFiles(limit time.Duration) (facts.Settings, error) {
	return host.Within(limit, func() (facts.Settings, error) {
		return facts.Settings{Files: append(readFiles(""), readFiles(path.Join(os.Getenv("HOME"), ".nccl.conf"))...)}, nil
	})
}

// readFiles reads the node's file and the user's, or the one named in its place.
func readFiles(named string) []facts.ConfFile {
	self := facts.Process{PID: os.Getpid(), Env: map[string]string{confFile: named}}
	settings, _ := job.ReadSettings(host.At(""), facts.Job{UID: uint32(os.Getuid()), Ranks: []facts.Process{self}})
	return settings.Files
}
