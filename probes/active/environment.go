package active

import (
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
)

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
			continue
		}
		env[name] = value
		if name == libraryPath {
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

// inherited is environ without its NCCL settings: a test has only those that it shows.
func inherited(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), isSetting)
}
