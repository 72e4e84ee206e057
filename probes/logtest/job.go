// Package logtest writes the logs of made-up jobs of any size, for tests and benchmarks.
package logtest

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Shape says which lines dominate a log.
type Shape string

// The shapes.
const (
	Starting    Shape = "init"
	Collectives Shape = "coll"
	Training    Shape = "training"
)

// Shapes lists them.
var Shapes = []Shape{Starting, Collectives, Training}

// Fault is how a job ends. Each is named by its cause's id.
type Fault string

// The faults.
const (
	None     Fault = ""
	Absent   Fault = "collective.rank-absent"
	Mismatch Fault = "collective.mismatch"
	Crash    Fault = "job.rank-crashed"
	GPUOOM   Fault = "job.gpu-oom"
)

// Faults lists them.
var Faults = []Fault{None, Absent, Mismatch, Crash, GPUOOM}

const perNode = 8

// Job is a PyTorch job under "srun -l", with eight ranks to a node.
type Job struct {
	Ranks   int
	Steps   int
	Shape   Shape
	Fault   Fault
	Culprit int
}

// Sized gives the job as many steps as make a log of about so many bytes.
func (j Job) Sized(bytes int) Job {
	size := func(steps int) int {
		j.Steps = steps
		return len(strings.Join(j.lines(j.Ranks/2), "")) * j.Ranks
	}
	fixed := size(1)
	j.Steps = 1 + max(0, 10*(bytes-fixed)/(size(11)-fixed))
	return j
}

// Host names a rank's node.
func Host(rank int) string { return fmt.Sprintf("gpu-%04d", rank/perNode) }

// Interleave writes one log, in which so many ranks at a time take turns at random.
func (j Job) Interleave(out io.Writer, together int, random *rand.Rand) error {
	buffered := bufio.NewWriter(out)
	for first := 0; first < j.Ranks; first += together {
		var writers [][]string
		for rank := first; rank < min(first+together, j.Ranks); rank++ {
			writers = append(writers, j.lines(rank))
		}
		for len(writers) > 0 {
			i := random.IntN(len(writers))
			_, _ = buffered.WriteString(writers[i][0]) // Flush reports it
			if writers[i] = writers[i][1:]; len(writers[i]) == 0 {
				writers[i], writers = writers[len(writers)-1], writers[:len(writers)-1]
			}
		}
	}
	return buffered.Flush()
}

// Folder writes a file for each rank.
func (j Job) Folder(dir string) error {
	for rank := range j.Ranks {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("task-%d.out", rank)), []byte(strings.Join(j.lines(rank), "")), 0o600); err != nil {
			return err
		}
	}
	return nil
}
