// Package active holds the tests that send load, which run only on request. No diagnosis imports it.
package active

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"unstick/probes/facts"
)

// DefaultProgram is the test for which most results are published.
const DefaultProgram = "all_reduce_perf"

// usualFolders are where images and vendors' guides put nccl-tests. The working folder is not among them: root may be
// standing in someone else's.
var usualFolders = []string{
	"/opt/nccl-tests/build", "/opt/nccl-tests/bin", "/opt/nccl_tests/build", "/usr/local/nccl-tests/build", "/usr/local/bin",
	"/third_party/nccl-tests/build", "/usr/local/cuda/efa/test-cuda-*", "~/nccl-tests/build",
}

// ErrNotInstalled comes with HowToBuild.
var ErrNotInstalled = errors.New("is not installed")

// HowToBuild puts the programs where Find looks.
const HowToBuild = `Build nccl-tests, which needs nvcc and NCCL's headers:
  git clone https://github.com/NVIDIA/nccl-tests ~/nccl-tests
  make -C ~/nccl-tests -j    # several nodes need MPI=1 MPI_HOME=DIR
If it is elsewhere, give its path with --program.`

// Find locates a program by its path or its name. Of two builds, it prefers the one with MPI only for several nodes.
func Find(program string, severalNodes bool) (string, error) {
	if strings.Contains(program, "/") {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("cannot run %s: %w", program, errors.Unwrap(err))
		}
		return filepath.Abs(program)
	}
	names := []string{program, program + "_mpi"}
	if severalNodes {
		slices.Reverse(names)
	}
	for _, name := range names {
		if path := lookIn(usualFolders, name); path != "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s %w", program, ErrNotInstalled)
}

// lookIn finds a program in PATH or else in the folders, which may be patterns. It gives "" if there is none.
func lookIn(folders []string, name string) string {
	places := []string{name}
	for _, folder := range folders {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(folder, "~") {
			folder = home + folder[1:]
		}
		matches, _ := filepath.Glob(filepath.Join(folder, name))
		places = append(places, slices.DeleteFunc(matches, func(path string) bool { return !filepath.IsAbs(path) })...)
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	return ""
}

// Test is one sweep of nccl-tests.
type Test struct {
	Program string
	Env     map[string]string // on top of what inherited leaves of the shell's
	GPUs    int               // in each node
	MaxSize string
	Limit   time.Duration
}

func (t Test) arguments(gpusInProcess int) []string {
	return []string{t.Program, "-b", "1M", "-e", t.MaxSize, "-f", "2", "-g", strconv.Itoa(gpusInProcess)}
}

func (t Test) assignments() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		list = append(list, name+"="+t.Env[name])
	}
	return list
}

// String is the run on this node, as a command.
func (t Test) String() string {
	return wrapCommand(slices.Concat([]string{"env"}, t.assignments()), t.arguments(t.GPUs))
}

// LaunchLines gives the commands for several nodes, with one process for each GPU. hosts may be empty.
func (t Test) LaunchLines(nodes int, hosts []facts.Host, shell []string) (srun, mpirun string) {
	// Both launchers hand on the shell's variables.
	env := []string{"env"}
	for _, entry := range shell {
		if name, _, _ := strings.Cut(entry, "="); isSetting(name) && t.Env[name] == "" {
			env = append(env, "-u", name)
		}
	}
	env = append(env, t.assignments()...)
	slurm := []string{"srun", "--mpi=pmix", "--exclusive", fmt.Sprint("--nodes=", nodes), fmt.Sprint("--ntasks-per-node=", t.GPUs),
		fmt.Sprint("--gpus-per-node=", t.GPUs), fmt.Sprint("--time=", int((t.Limit+time.Minute-1)/time.Minute))}
	where := []string{"--hostfile", "HOSTFILE"}
	if len(hosts) == nodes {
		names, slots := make([]string, nodes), make([]string, nodes)
		for i, host := range hosts {
			names[i], slots[i] = string(host), fmt.Sprint(host, ":", t.GPUs)
		}
		slurm, where = append(slurm, "--nodelist="+strings.Join(names, ",")), []string{"-H", strings.Join(slots, ",")}
	}
	mpi := slices.Concat([]string{"mpirun", "-np", strconv.Itoa(nodes * t.GPUs), "-N", strconv.Itoa(t.GPUs)}, where,
		[]string{"--bind-to", "none", "--timeout", fmt.Sprint(int((t.Limit + time.Second - 1) / time.Second))})
	const keep = " \\\n    2>&1 | tee nccl-tests.log"
	return wrapCommand(slurm, env, t.arguments(1)) + keep, wrapCommand(mpi, env, t.arguments(1)) + keep
}

// wrapCommand quotes each word, and continues the line after each part and before it would pass 80 columns.
func wrapCommand(parts ...[]string) string {
	const room = 72
	var lines []string
	for _, part := range parts {
		for i, word := range part {
			word = shellescape.Quote(word)
			// zsh would take "NAME==eth0" for the path of a command.
			if strings.Contains(word, "==") && word[0] != '\'' {
				word = "'" + word + "'"
			}
			if last := len(lines) - 1; i > 0 && len(lines[last])+len(word) < room {
				lines[last] += " " + word
			} else {
				lines = append(lines, word)
			}
		}
	}
	return "  " + strings.Join(lines, " \\\n    ")
}
