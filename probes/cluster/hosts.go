package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// maxHosts is as many nodes as a bundle holds.
	maxHosts    = 20_000
	maxHostFile = 16 << 20
	maxHostName = 320 // with a user
)

var errTooManyHosts = fmt.Errorf("it names more than %d hosts", maxHosts)

// namedHosts reads a host file if there is one of that name, and otherwise a list.
func namedHosts(text string) ([]string, error) {
	var hosts []string
	// The current folder may be on the file system that has stopped the job.
	info, err := host.Within(searchLimit, func() (os.FileInfo, error) { return os.Stat(text) })
	switch isPath := strings.Contains(text, "/"); {
	case errors.Is(err, context.DeadlineExceeded) && (isPath || !strings.ContainsAny(text, "[,")):
		err = errors.New("the file system where it may be a host file does not answer: run unstick from another folder, with a list of hosts")
	case isPath, err == nil && !info.IsDir():
		hosts, err = readHostFile(text)
	default:
		hosts, err = expandHosts(nil, text)
	}
	if err == nil && len(hosts) == 0 {
		err = errors.New("it names no host")
	}
	if err != nil {
		return nil, fmt.Errorf("--ssh %.60s: %w", facts.Printable(text), err)
	}
	return hosts, nil
}

var (
	// hostSetting is what MPI, DeepSpeed and Ansible write after a host. PBS and LSF write a bare number.
	hostSetting = regexp.MustCompile(`\s+([\w-]+\s*=.*|\d+(\s.*)?)$`)
	hostSlots   = regexp.MustCompile(`^([^:]+):\d+(:\w+=.*)?$`)
)

func readHostFile(path string) (hosts []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxHostFile+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxHostFile {
		return nil, fmt.Errorf("a host file has at most %d MiB", maxHostFile>>20)
	}
	// MPI's files name a host once for each rank.
	seen := map[string]bool{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = hostSetting.ReplaceAllString(strings.TrimSpace(line), ""); seen[line] {
			continue
		}
		seen[line] = true
		if hosts, err = expandHosts(hosts, line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return hosts, nil
}

var (
	hostPattern = regexp.MustCompile(`(?:\[[^\]]*\]|[^,\s])+`)
	// hostName lets nothing through that ssh would take for an option, or a ProxyCommand's shell would act on.
	hostName = regexp.MustCompile(`^(\w[\w.@-]*@)?(\w[\w.-]*|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*(%\w+)?)$`)
)

// expandHosts appends the hosts of a list in Slurm's syntax.
func expandHosts(hosts []string, list string) (_ []string, err error) {
	for _, pattern := range hostPattern.FindAllString(list, -1) {
		if hosts, err = expandPattern(hosts, "", hostSlots.ReplaceAllString(pattern, "$1")); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

func expandPattern(hosts []string, done, rest string) (_ []string, err error) {
	before, rest, opens := strings.Cut(rest, "[")
	ranges, rest, closes := strings.Cut(rest, "]")
	switch done += before; {
	case len(hosts) == maxHosts:
		return nil, errTooManyHosts
	case opens && !closes:
		return nil, errors.New("a [ lacks its ]")
	case len(done) > maxHostName, !opens && !hostName.MatchString(done):
		return nil, fmt.Errorf("%.40q is not the name of a host", done)
	case !opens:
		return append(hosts, done), nil
	}
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(span), "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 32)
		last, lastErr := strconv.ParseUint(to, 10, 32)
		if firstErr != nil || lastErr != nil || first > last {
			return nil, fmt.Errorf("%.40q is not a range such as 01-32", span)
		}
		for n := first; n <= last; n++ {
			if hosts, err = expandPattern(hosts, fmt.Sprintf("%s%0*d", done, len(from), n), rest); err != nil {
				return nil, err
			}
		}
	}
	return hosts, nil
}
