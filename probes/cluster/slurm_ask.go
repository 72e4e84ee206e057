package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
)

// A client waits 10 s for each of a site's controllers, and a busy one takes seconds. What we can do without gets less.
const controllerLimit, slurmExtrasLimit = 25 * time.Second, 5 * time.Second

var (
	slurmSetting = regexp.MustCompile(`^_?(?:SLURMD?|SRUN|SBATCH|SALLOC|SCONTROL|SACCT|SINFO|SQUEUE|PMIX?)_`)
	// These say which cluster is meant, and who asks.
	slurmAddress = regexp.MustCompile(`^SLURM_(?:CONF|CONF_SERVER|CLUSTERS|JWT|SACK_\w+)$`)
)

// swaysSlurm is true of a variable that acts as an option. A shell inside an allocation has dozens.
func swaysSlurm(name string) bool {
	return slurmSetting.MatchString(name) && !slurmAddress.MatchString(name)
}

type slowSlurm struct {
	program string
	limit   time.Duration
}

func (s slowSlurm) Error() string { return fmt.Sprintf("%s did not answer in %s", s.program, s.limit) }
func (slowSlurm) Unwrap() error   { return context.DeadlineExceeded }

// askSlurm runs a command that only reads. Its times come as seconds since 1970, so no time zone matters.
func askSlurm(ctx context.Context, program string, args ...string) (string, error) {
	limit := slurmExtrasLimit
	if program == "scontrol" {
		limit = controllerLimit
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var out bytes.Buffer
	var complaint tail
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return swaysSlurm(name)
	}), "SLURM_TIME_FORMAT=%s")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &complaint, grace/5
	switch err := cmd.Run(); {
	case err == nil:
		return out.String(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", slowSlurm{program, limit}
	case ctx.Err() != nil:
		return "", ctx.Err()
	default:
		return "", fmt.Errorf("%s says: %s", program, facts.Clean(cmp.Or(lastWords(complaint.String()), lastWords(out.String()), err.Error())))
	}
}

var slurmRelease = regexp.MustCompile(`\d+\.\d+\.\d+`)

// slurmVersion gives the zero Version if it cannot tell, and then only what every release has is used.
func slurmVersion(ctx context.Context) facts.Version {
	said, _ := askSlurm(ctx, "sinfo", "--version")
	return facts.ParseVersion(slurmRelease.FindString(said))
}

// leadingNumber reads 1501 from "1501)", and 0 from what has none.
func leadingNumber(text string) int {
	text = strings.TrimLeft(text, "[")
	number, _ := strconv.Atoi(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))])
	return number
}

// slurmTime is zero for "Unknown", "None" and "N/A".
func slurmTime(text string) time.Time {
	if seconds, err := strconv.ParseInt(text, 10, 36); err == nil && seconds > 0 {
		return time.Unix(seconds, 0).UTC()
	}
	at, _ := time.ParseInLocation("2006-01-02T15:04:05", text, time.Local) // a site's wrapper may drop our format
	return at.UTC()
}

var slurmSpan = regexp.MustCompile(`^(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)$`)

// slurmLimit is zero for "UNLIMITED" and "Partition_Limit".
func slurmLimit(text string) (limit time.Duration) {
	if parts := slurmSpan.FindStringSubmatch(text); parts != nil {
		for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
			limit += time.Duration(leadingNumber(parts[i+1])) * unit
		}
	}
	return limit
}

// slurmHosts is empty for "(null)" and "None assigned".
func slurmHosts(list string) []facts.Host {
	if strings.HasPrefix(list, "None") && !strings.ContainsAny(list, "0123456789") {
		return nil
	}
	names, _ := expandHosts(nil, list)
	hosts := make([]facts.Host, len(names))
	for i, name := range names {
		hosts[i] = facts.Host(name)
	}
	return hosts
}

// slurmRun reads a state such as "CANCELLED by 1501", and an exit code such as "0:15".
func slurmRun(state, exit, start, end string) facts.SlurmRun {
	word, _, _ := strings.Cut(state, " ")
	if word == "STAGE_OUT" { // it hides how the job ended in the same way, while a burst buffer is emptied
		word = string(facts.SlurmCompleting)
	}
	code, signal, _ := strings.Cut(exit, ":")
	run := facts.SlurmRun{State: facts.SlurmState(facts.Clean(word)), ExitCode: leadingNumber(code), Signal: leadingNumber(signal)}
	// Until they have passed, these times are forecasts.
	if !run.State.Waits() {
		run.Started = slurmTime(start)
	}
	if run.State.Over() {
		run.Ended = slurmTime(end)
	}
	return run
}

// unwellNodes asks for all nodes, since the controller sends them all anyway, and a list may be too long for an argument.
func unwellNodes(ctx context.Context, nodes []facts.Host) []facts.SlurmNode {
	if len(nodes) == 0 {
		return nil
	}
	said, _ := askSlurm(ctx, "sinfo", "--noheader", "--all", "--Node", "--format=%N|%T|%H|%E") // the calls will tell
	return readUnwell(said, nodes)
}

// readUnwell takes the nodes in order.
func readUnwell(said string, nodes []facts.Host) (unwell []facts.SlurmNode) {
	seen := map[facts.Host]bool{} // a node is listed once for each of its partitions
	for line := range strings.Lines(said) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		name := facts.Host(fields[0])
		if _, ours := slices.BinarySearch(nodes, name); len(fields) < 4 || !ours || seen[name] {
			continue
		}
		seen[name] = true
		node := facts.SlurmNode{
			Host: name, State: facts.Clean(strings.TrimRight(fields[1], "*~#!%$@^-+")), Silent: strings.Contains(fields[1], "*"), Since: slurmTime(fields[2]),
		}
		if fields[3] != "none" {
			node.Reason = facts.Clean(fields[3])
		}
		if node.Silent || slices.Contains([]string{"down", "drained", "draining", "fail", "failing", "inval"}, node.State) {
			unwell = append(unwell, node)
		}
	}
	return unwell
}
