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
	cmd.Stdout, cmd.Stderr = &out, &complaint
	switch err := runTool(cmd); {
	case err == nil:
		return out.String(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", timeout(fmt.Sprintf("%s did not answer in %s", program, limit))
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
