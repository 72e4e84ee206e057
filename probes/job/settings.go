package job

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// maxConfSize is far more than any list of variables.
const maxConfSize = 1 << 20

// ReadSettings reads NCCL's version and its configuration files as the job sees them. It blocks if their mount does.
func ReadSettings(m host.Machine, job facts.Job) (facts.Settings, error) {
	if job.Denied {
		return facts.Settings{}, fs.ErrPermission
	}
	rank := job.Lead()
	inJob := locator(m, rank)
	settings := facts.Settings{Version: libraryVersion(string(rank.Library), inJob)}
	addConf(&settings, userConf(rank, job.UID, settings.Version), inJob)
	addConf(&settings, systemConf, inJob)
	return settings, nil
}

// locator turns a rank's name for a file into ours.
func locator(m host.Machine, rank facts.Process) func(string) string {
	return func(name string) string {
		if path.IsAbs(name) {
			return host.Machine{Root: m.Proc(rank.PID, "root")}.Resolve(name)
		}
		return m.Proc(rank.PID, "cwd") + "/" + name
	}
}

const systemConf = "/etc/nccl.conf"

// ReadNodeSettings reads what every job on the node inherits.
func ReadNodeSettings(m host.Machine) (settings facts.Settings) {
	addConf(&settings, systemConf, m.Resolve)
	return settings
}

func addConf(settings *facts.Settings, name string, locate func(string) string) {
	if name == "" {
		return
	}
	switch file, err := readConf(locate(name)); {
	case err == nil:
		file.Path = facts.Path(name)
		settings.Files = append(settings.Files, file)
	case !errors.Is(err, fs.ErrNotExist):
		settings.Unreadable = append(settings.Unreadable, facts.Path(name))
	}
}

// userConf names the file that outranks /etc/nccl.conf.
func userConf(rank facts.Process, uid uint32, version facts.Version) string {
	if name := rank.Env["NCCL_CONF_FILE"]; name != "" && !version.Before(2, 23) {
		return name
	}
	home := rank.Env["HOME"]
	if !version.Since(2, 30) {
		if account, err := lookUpUser(uid); err == nil {
			home = account.HomeDir
		}
	}
	if home == "" {
		return ""
	}
	return path.Join(home, ".nccl.conf")
}

var nearlySetting = regexp.MustCompile(`^\s*(export\s+)?NCCL_\w+\s*$`)

// readConf takes lines literally, as NCCL does: "export A=1" sets a variable named "export A".
func readConf(name string) (facts.ConfFile, error) {
	conf := facts.ConfFile{Values: map[string]string{}}
	text, err := host.Head(name, maxConfSize)
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(line, "\r\n")
		name, value, ok := strings.Cut(line, "=")
		switch _, repeated := conf.Values[name]; {
		case !ok || repeated:
		case strings.ContainsAny(name, " \t") && nearlySetting.MatchString(name):
			conf.Ignored = append(conf.Ignored, facts.Clean(line))
		case wanted(name):
			conf.Values[facts.Printable(name)] = cleanValue(name, value)
		}
	}
	return conf, err
}

var versionBanner = regexp.MustCompile(`^NCCL version (\d+\.\d+\.\d+)`)

// libraryVersion takes the version from the file's name. A wheel's libnccl.so.2 has none there, so the next best is
// the banner among its constants.
func libraryVersion(library string, inJob func(string) string) facts.Version {
	_, suffix, _ := strings.Cut(path.Base(library), ".so.")
	if version := facts.ParseVersion(suffix); version.Known() || library == "" {
		return version
	}
	file, err := host.OpenRegular(inJob(library))
	if err != nil {
		return facts.Version{}
	}
	defer file.Close()
	object, err := elf.NewFile(file)
	if err != nil || object.Section(".rodata") == nil {
		return facts.Version{}
	}
	return findBanner(object.Section(".rodata").Open())
}

// findBanner reads in overlapping pieces, because libtorch_cuda's constants run to tens of megabytes.
func findBanner(constants io.Reader) facts.Version {
	const overlap = 64
	buffer := make([]byte, 1<<20)
	for {
		n, err := io.ReadFull(constants, buffer[overlap:])
		for rest := buffer[:overlap+n]; ; rest = rest[1:] {
			start := bytes.Index(rest, []byte("NCCL version "))
			if start < 0 {
				break
			}
			rest = rest[start:]
			// A banner that touches the end may be cut, and is seen again in the next piece.
			if match := versionBanner.FindSubmatch(rest); match != nil && len(match[0]) < len(rest) {
				return facts.ParseVersion(string(match[1]))
			}
		}
		if err != nil {
			return facts.Version{}
		}
		copy(buffer, buffer[len(buffer)-overlap:])
	}
}
