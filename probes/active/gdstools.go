package active

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
)

const (
	// toolLimit allows for CUDA's start on a node with eight GPUs. The tools can also spin for ever.
	toolLimit = 30 * time.Second
	// maxToolText bounds what is kept of a tool's output, and of cuFile's log.
	maxToolText = 1 << 20
	shownLines  = 5
)

// toolFolders are where CUDA's packages put the tools. conda's are below its prefix.
var toolFolders = []string{"$CUDA_HOME/gds/tools", "$CONDA_PREFIX/gds/tools", "/usr/local/cuda/gds/tools", "/usr/local/cuda-*/gds/tools"}

// GDSTools runs NVIDIA's own tests on a storage test's file.
type GDSTools struct {
	Check, IO string // the paths of gdscheck and gdsio; empty if not installed
	// Output and Log collect what they printed, and what cuFile logged.
	Output, Log bytes.Buffer
}

// FindGDSTools looks in PATH and in the usual folders.
func FindGDSTools() *GDSTools {
	folders := make([]string, len(toolFolders))
	for i, folder := range toolFolders {
		folders[i] = os.Expand(folder, func(name string) string { return cmp.Or(os.Getenv(name), "/usr/local/cuda") })
	}
	return &GDSTools{Check: lookIn(folders, "gdscheck"), IO: lookIn(folders, "gdsio")}
}

// Installed reports whether there is anything to run.
func (g *GDSTools) Installed() bool { return g.Check != "" || g.IO != "" }

var (
	registered = regexp.MustCompile(`GDS register success`)
	throughput = regexp.MustCompile(`(?s)IoType: WRITE.*?Throughput: ([\d.]+) GiB/sec.*IoType: READ.*?Throughput: ([\d.]+) GiB/sec`)
	// gdsio exits with 0 even when CUDA does not start, so the words count too.
	complaint = regexp.MustCompile(`GDS register error|read failed|verification failed|IO failed`)
)

// Run tries each tool on one GPU, until one does not pass. With a reason not to, it only lists them as skipped.
func (g *GDSTools) Run(ctx context.Context, trial *facts.Trial, gpu []GPU, notNow string, show func(facts.Trial)) {
	// With -V, gdsio writes a pattern, reads it back and compares. Its size is within the file, so it takes no more space.
	transfer := []string{"-d", "0", "-w", "1", "-s", fmt.Sprint(min(trial.Size, DefaultFileSize)>>20, "M"), "-i", "1M", "-x", "0", "-I", "1", "-V"}
	for _, tool := range []struct {
		name, path string
		arguments  []string
		success    *regexp.Regexp
	}{
		{"gdscheck -f", g.Check, nil, registered}, {"gdsio", g.IO, transfer, throughput},
	} {
		run := facts.ToolRun{Name: tool.name, Skipped: notNow, Missing: tool.path == ""}
		if !run.Missing && notNow == "" {
			trial.Doing, trial.Share, trial.Silent = "running "+tool.name, 0, 0
			show(*trial)
			cmd := exec.Command(tool.path, slices.Concat([]string{"-f", string(trial.File)}, tool.arguments)...) //nolint:noctx // a context would kill only the first process
			output, err := g.runOne(ctx, cmd, gpu)
			judgeTool(&run, output, err, tool.success)
			if run.Problem != "" {
				notNow = tool.name + " did not pass"
			}
		}
		trial.Tools = append(trial.Tools, run)
	}
}

func (g *GDSTools) runOne(ctx context.Context, cmd *exec.Cmd, gpu []GPU) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, toolLimit, fmt.Errorf("it gave no result in %v", toolLimit))
	defer cancel()
	log, err := scratchLog()
	if err != nil {
		return "", err
	}
	defer log.Close()
	pinned := Test{Env: map[string]string{"CUFILE_LOGFILE_PATH": "/proc/self/fd/3"}}
	pinned.Pin(gpu)
	var output bounded
	cmd.Env, cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = append(os.Environ(), pinned.assignments()...), []*os.File{log}, &output, &output
	err = supervise(ctx, cmd, lastCall)
	_, _ = g.Log.ReadFrom(io.NewSectionReader(log, 0, maxToolText))
	text := output.String()
	g.Output.WriteString(text + "\n")
	return text, err
}

func judgeTool(run *facts.ToolRun, output string, err error, success *regexp.Regexp) {
	for line := range strings.Lines(output) {
		if line = facts.Clean(strings.TrimSpace(line)); line != "" {
			run.Last = append(run.Last[max(0, len(run.Last)-shownLines+1):], line)
		}
	}
	groups := success.FindStringSubmatch(output)
	switch {
	case err != nil:
		run.Problem = facts.Printable(err.Error())
	case groups == nil || complaint.MatchString(output):
		run.Problem = "it did not report success"
	case len(groups) > 1:
		write, _ := strconv.ParseFloat(groups[1], 64)
		read, _ := strconv.ParseFloat(groups[2], 64)
		run.Write, run.Read = write*(1<<30), read*(1<<30)
	}
}

// bounded keeps the start of a tool's output. A tool that was left behind may still write while it is read.
type bounded struct {
	mu   sync.Mutex
	text []byte
}

func (b *bounded) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p[:min(len(p), maxToolText-len(b.text))]...)
	return len(p), nil
}

func (b *bounded) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}
