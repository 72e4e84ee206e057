package diagnose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/logtime"
)

// cutScanner scans in chunks of a given size. It leaves out what is allowed to depend on the cuts.
func cutScanner(t *testing.T) func(log []byte, chunkSize int) facts.Logs {
	t.Helper()
	scanner, err := logs.NewScanner(loadBook(t).ForScanner())
	if err != nil {
		t.Fatal(err)
	}
	return func(log []byte, chunkSize int) facts.Logs {
		found, err := scanner.Scan(t.Context(), []logs.Input{{Name: "log", Stream: bytes.NewReader(log)}}, logs.Options{ChunkSize: chunkSize})
		if err != nil {
			t.Fatal(err)
		}
		found.Supplied, found.Excerpts, found.Collectives = true, nil, facts.Collectives{}
		return found
	}
}

func TestNoLogCaseDependsOnWhereItsChunksAreCut(t *testing.T) {
	scan := cutScanner(t)
	for _, test := range logCases(t) {
		lines := slices.Collect(bytes.Lines(test.Data))
		// A blank line as long as the log, so that every line fits a chunk, and each line's end can be the cut.
		padded := slices.Concat(bytes.Repeat([]byte{' '}, len(test.Data)), []byte{'\n'}, test.Data)
		want, size := scan(padded, len(padded)+1), len(test.Data)+1
		for number, line := range lines {
			size += len(line)
			if got := scan(padded, size); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: cut after line %d, it differs in %v", test.Name, number+1, differingFields(got, want))
				break
			}
		}
	}
}

func differingFields(a, b facts.Logs) (names []string) {
	for field, value := range reflect.ValueOf(a).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(b).FieldByIndex(field.Index).Interface()) {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestEveryLogCaseSurvivesTheWayItIsSaved(t *testing.T) {
	forms := map[string]func(line string, at time.Time) string{
		"CRLF":    func(line string, _ time.Time) string { return line + "\r" },
		"colours": func(line string, _ time.Time) string { return "\x1b[1;31m" + line + "\x1b[0m" },
		"padded":  func(line string, _ time.Time) string { return line + "   " },
		"kubectl": func(line string, _ time.Time) string { return "[pod/job-0/main] " + line },
		"Compose": func(line string, _ time.Time) string { return "trainer-1  | " + line },
		"Ray":     func(line string, _ time.Time) string { return "(RayTrainWorker pid=77, ip=192.0.2.1) " + line },
		"ts":      func(line string, at time.Time) string { return at.Format("[2006-01-02 15:04:05] ") + line },
		"stamped": func(line string, at time.Time) string {
			return "[pod/job-0/main] " + at.Format(time.RFC3339Nano) + " " + line
		},
		"CRI":      func(line string, at time.Time) string { return at.Format(time.RFC3339Nano) + " stderr F " + line },
		"journald": func(line string, at time.Time) string { return at.Format(time.Stamp) + " login python[77]: " + line },
		"journald, precise": func(line string, at time.Time) string {
			return at.Format(time.StampMicro) + " login docker/a1[77]: " + line
		},
		"rsyslog": func(line string, at time.Time) string {
			return at.Format("2006-01-02T15:04:05.000000-07:00") + " login trainer: " + line
		},
		"plain ts":       func(line string, at time.Time) string { return at.Format("Jan 02 15:04:05 ") + line },
		"dated":          func(line string, at time.Time) string { return at.Format("2006-01-02 15:04:05 ") + line },
		"Compose, named": func(line string, _ time.Time) string { return "trainer  | " + line },
		"CRI, in pieces": func(line string, at time.Time) string {
			stream := at.Format(time.RFC3339Nano) + " stderr "
			return stream + "P " + line[:len(line)/2] + "\n" + stream + "F " + line[len(line)/2:]
		},
		"Docker": func(line string, at time.Time) string {
			quoted, _ := json.Marshal(line + "\n")
			return fmt.Sprintf(`{"log":%s,"stream":"stderr","attrs":{"tag":"trainer"},"time":%q}`, quoted, at.Format(time.RFC3339Nano))
		},
	}
	scan := cutScanner(t)
	judge := func(log string) string {
		at := time.Unix(1, 0)
		return outline(Walk(loadBook(t), facts.Snapshot{Now: at, Logs: facts.Read("log", at, scan([]byte(log), 2*len(log)+1), nil)}, ""))
	}
	for _, test := range logCases(t) {
		lines := strings.Split(strings.TrimSuffix(string(test.Data), "\n"), "\n")
		want, times := judge(string(test.Data)), timesOf(lines)
		for name, form := range forms {
			var saved strings.Builder
			for i, line := range lines {
				saved.WriteString(form(line, times[i]) + "\n")
			}
			if strings.Contains(want, "job.killed") && form("", time.Time{}) != form("", times[0]) {
				continue // stamps say how long the job had been silent, which the bare log may not
			}
			if got := judge(saved.String()); got != want {
				t.Errorf("%s, %s:\ngot  %s\nwant %s", name, test.Name, got, want)
			}
		}
	}
}

// timesOf gives each line its own time, or that of the last before it which has one, or else the log's first.
func timesOf(lines []string) (times []time.Time) {
	last := logtime.Stamp{Time: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC), Clock: logtime.Job}
	timed := func(line string) {
		if stamp := logtime.Parse(line); stamp.Clock != logtime.None && stamp.Clock != logtime.Uptime {
			last = stamp.Near(last)
		}
	}
	for _, line := range slices.Backward(lines) {
		timed(line)
	}
	for _, line := range lines {
		timed(line)
		times = append(times, last.Wall())
	}
	return times
}
