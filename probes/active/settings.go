package active

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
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
	if m.Nodes = max(m.Nodes, len(m.Hosts)); world >= m.Nodes {
		m.GPUs = world / m.Nodes
	}
	return m, nil
}

// FromJob takes the settings as the job's NCCL got them. files and logs may be nil.
func FromJob(j *facts.Job, files *facts.Settings, logs *facts.Logs, gpus *facts.GPUs) (Model, error) {
	lead := j.Lead()
	m := Model{Name: fmt.Sprintf("job %d of %s", j.PID, j.User), Settings: map[string]string{}, Foreign: int(j.UID) != os.Geteuid() || j.Container != "" || j.Pod != ""}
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

const libraryPath = "LD_LIBRARY_PATH"

var (
	variableName = regexp.MustCompile(`^\w+$`)
	// tiesToJob would make the test a member of the job, or all its nodes one host.
	tiesToJob = regexp.MustCompile(`^NCCL_(COMM_ID|HOSTID|RAS_.*|RUN_RAS_.*)$`)
	writes    = regexp.MustCompile(`DUMP|DEBUG_FILE|PROFILE|INSPECTOR|^FI_LOG_`)
	namesFile = regexp.MustCompile(`_(FILE|DIR|PATH|LIB|PLUGIN)$`)
	// onlyRead are the files that are known not to be written. Plugins have variables of their own, for traces too.
	onlyRead = regexp.MustCompile(`^(NCCL_(TOPO|GRAPH)_FILE|NCCL_\w+_(PLUGIN|LIB)|NCCL_\w*CONFIG_(FILE|PATH)|FI_PROVIDER_PATH|LD_LIBRARY_PATH)$`)
)

// whyNot gives the reason for leaving a setting out, if there is one.
func whyNot(name, value string, foreign bool) string {
	isFile := namesFile.MatchString(name) && value != "none" || strings.Contains(value, "/") && name != "NCCL_IB_ADDR_RANGE"
	switch {
	case !variableName.MatchString(name) || value != facts.Printable(value) || strings.Contains(value, "***") || strings.HasSuffix(value, "…"):
		return "its value could not be read whole"
	case tiesToJob.MatchString(name):
		return "it would tie the test to the job"
	case writes.MatchString(name) || isFile && !onlyRead.MatchString(name):
		return "it may write the job's files"
	case isFile && foreign:
		return "it names a file or library that may not be yours"
	}
	return ""
}

// Environment gives the variables of a test, and a line for each of the model's that is left out.
// own is what the test's NCCL will read from this user's and this node's files.
func (m Model) Environment(own facts.Settings) (env map[string]string, leftOut []string, err error) {
	// The diagnosis needs the lines of start-up. RAS would listen on the port that the job has.
	env = map[string]string{"NCCL_DEBUG": "INFO", "NCCL_DEBUG_SUBSYS": "INIT,ENV,NET,GRAPH", "NCCL_RAS_ENABLE": "0"}
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		value := m.Settings[name]
		if _, ours := env[name]; ours || name == confFile || !isSetting(name) && name != libraryPath {
			continue
		}
		if why := whyNot(name, value, m.Foreign); why != "" {
			leftOut = append(leftOut, facts.Printable(name)+": "+why)
		} else if env[name] = value; name == libraryPath {
			// A relative folder was relative to the job's.
			folders := strings.Split(value+":"+os.Getenv(libraryPath), ":")
			env[name] = strings.Join(slices.DeleteFunc(folders, func(folder string) bool { return !path.IsAbs(folder) }), ":")
		}
	}
	// NCCL fills in from its files whatever is unset, so there it takes a harmless value to leave a setting out.
	for _, file := range own.Files {
		for name := range file.Values {
			switch {
			case name == "NCCL_COMM_ID":
				return nil, nil, fmt.Errorf("%s sets NCCL_COMM_ID, with which the test would join a job: remove it first", file.Path)
			case name == "NCCL_DEBUG_FILE":
				env[name] = ""
			case name == "NCCL_PROFILER_PLUGIN":
				env[name] = "none"
			case strings.HasSuffix(name, "_DUMP_FILE") || name == "NCCL_PROXY_PROFILE":
				env[name] = os.DevNull
			}
		}
	}
	return env, leftOut, nil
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

// Inherited is environ without its NCCL settings: a test has only those that it shows.
func Inherited(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), isSetting)
}
