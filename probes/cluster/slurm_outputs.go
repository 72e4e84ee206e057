package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/logs"
)

const (
	// searchLimit is for a file system that hangs, which may be what is wrong with the job.
	searchLimit = 3 * time.Second
	// clockSlack allows for a file server's clock, and for what a job writes while it is being ended.
	clockSlack = 5 * time.Minute
)

// findOutputs gives the job's output files, and notes in job what it had to leave out.
func findOutputs(job *facts.SlurmJob, parts []allocation) []logs.Input {
	notStarted := job.Started.IsZero() && job.Restarts == 0
	endedInQueue := len(job.Nodes) == 0 && job.State.Over() && job.State != facts.SlurmNodeFail
	if notStarted || endedInQueue {
		return nil
	}
	own := &outputSearch{job: *job} // once abandoned, it must share nothing
	search, err := host.Within(searchLimit, func() (*outputSearch, error) {
		for _, part := range parts {
			own.in(part)
		}
		return own, nil
	})
	// The reader has a deadline of its own, and will say which file hangs.
	if err != nil {
		search = &outputSearch{paths: []string{parts[0].expand(parts[0].patterns()[0], false)}}
	}
	if len(search.paths) == 0 || search.overwritten != "" {
		job.Unread, job.Overwritten = facts.Path(facts.Clean(cmp.Or(search.overwritten, search.missing))), search.overwritten != ""
	}
	var inputs []logs.Input
	for _, path := range sortedSet(search.paths) {
		inputs = append(inputs, logs.Input{Name: path, Path: path, Found: true})
	}
	return inputs
}

type outputSearch struct {
	job                  facts.SlurmJob
	paths                []string
	missing, overwritten string
}

func (s *outputSearch) in(part allocation) {
	folders, numbered := []string{part.directory}, part.numbered()
	for _, pattern := range part.patterns() {
		own := part.expand(pattern, false)
		if strings.HasPrefix(own, "/dev/") {
			continue
		}
		folders = append(folders, filepath.Dir(own))
		matches, _ := filepath.Glob(part.expand(pattern, true)) // expand has quoted what could be malformed
		if !slices.Contains(matches, own) && s.missing == "" && part.outputs[0] != "" && leadingNumber(part.component) == 0 {
			s.missing = own
		}
		for _, path := range matches {
			switch written, isFile := lastWritten(path); {
			case !isFile, path != own && s.before(written):
			case numbered.MatchString(path) || !s.after(written):
				s.paths = append(s.paths, path)
			case path == own:
				s.overwritten = path
			}
		}
	}
	// Accounting before 24.05 does not keep the names, and no release keeps those that srun was given.
	for _, name := range []string{"logs", "log", "slurm_logs"} {
		folders = append(folders, filepath.Join(part.directory, name))
	}
	for _, folder := range sortedSet(folders) {
		if filepath.IsAbs(folder) {
			s.beside(folder, numbered)
		}
	}
}

var outputEnding = regexp.MustCompile(`\.(?:out|err|log|stdout|stderr|[oe]\d+)(?:\.\d+)?$`)

// beside takes the logs that bear the job's number, and were written while it ran.
func (s *outputSearch) beside(folder string, numbered *regexp.Regexp) {
	names, _ := host.Names(folder) // most of these folders are guesses
	for _, name := range names {
		if !outputEnding.MatchString(name) || !numbered.MatchString(name) {
			continue
		}
		path := filepath.Join(folder, name)
		if written, isFile := lastWritten(path); isFile && !s.before(written) && !s.after(written) {
			s.paths = append(s.paths, path)
		}
	}
}

func lastWritten(path string) (at time.Time, isFile bool) {
	info, err := os.Stat(path)
	if err != nil {
		return at, false
	}
	return info.ModTime(), info.Mode().IsRegular()
}

func (s *outputSearch) before(at time.Time) bool { return at.Before(s.job.Started.Add(-clockSlack)) }

func (s *outputSearch) after(at time.Time) bool {
	return s.job.Step == "" && !s.job.Ended.IsZero() && at.After(s.job.Ended.Add(clockSlack))
}

// numbered matches a name that has the job's number. One task of an array has the number of the whole array as its own.
func (a allocation) numbered() *regexp.Regexp {
	var forms []string
	if a.array != "" {
		forms = append(forms, regexp.QuoteMeta(a.array)+`[_.-]0*`+regexp.QuoteMeta(a.task))
	}
	if a.array != a.number {
		forms = append(forms, regexp.QuoteMeta(a.number))
	}
	// A short number is as likely to be that of a rank or a node.
	before := `(?:^|\D)`
	if len(a.number) < 4 {
		before = `(?:^|/|(?:slurm|job)[_-]?)`
	}
	// A job's name can hold a line that passes for one of these fields, and a pattern must be UTF-8.
	return regexp.MustCompile(before + `0*(?:` + strings.ToValidUTF8(strings.Join(forms, "|"), "\ufffd") + `)(?:\D|$)`)
}

// patterns gives whole paths, and sbatch's default if Slurm has not kept any.
func (a allocation) patterns() (patterns []string) {
	usual := "slurm-%j.out"
	if a.array != "" {
		usual = "slurm-%A_%a.out"
	}
	for _, pattern := range []string{cmp.Or(a.outputs[0], usual), a.outputs[1]} {
		if pattern != "" && !filepath.IsAbs(pattern) {
			pattern = strings.ReplaceAll(a.directory, "%", "%%") + "/" + pattern
		}
		if pattern != "" {
			patterns = append(patterns, filepath.Clean(pattern))
		}
	}
	return slices.Compact(patterns)
}

var (
	outputSymbol = regexp.MustCompile(`%(\d*)([%AabJjNnrsStux])`)
	globQuoter   = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
)

// expand fills in a pattern as Slurm does for the batch script, or else gives a glob for any node, task or step.
// scontrol has filled in some symbols already; which ones depends on its release.
func (a allocation) expand(pattern string, asGlob bool) string {
	quote := func(text string) string { return text }
	if asGlob {
		quote = globQuoter.Replace
	}
	if strings.Contains(pattern, `\`) {
		return quote(strings.ReplaceAll(pattern, `\`, ""))
	}
	const noTask, widest = "4294967294", 10
	task := cmp.Or(a.task, noTask)
	numbers := map[string]string{
		"A": cmp.Or(a.array, a.number), "a": task, "b": task[len(task)-1:], "j": a.number, "J": a.number, "n": "0", "t": "0", "r": fmt.Sprint(a.Restarts),
	}
	words := map[string]string{"%": "%", "s": "batch", "u": string(a.Owner), "x": a.name}
	if len(a.Nodes) > 0 {
		words["N"] = string(a.Nodes[0].Short())
	}
	return outputSymbol.ReplaceAllStringFunc(quote(pattern), func(symbol string) string {
		letter := symbol[len(symbol)-1:]
		number, isNumber := numbers[letter]
		if isNumber {
			number = strings.Repeat("0", max(0, min(leadingNumber(symbol[1:]), widest)-len(number))) + number
		}
		switch {
		case asGlob && slices.Contains([]string{"N", "n", "r", "s", "S", "t"}, letter):
			return "*"
		case isNumber:
			return quote(number)
		}
		return quote(words[letter])
	})
}
