package logs

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"unstick/probes/facts"
	"unstick/probes/recorder/recordertest"
)

func scanNamed(t *testing.T, chunkSize int, name, content string) facts.Logs {
	t.Helper()
	found, err := scan(t, chunkSize, Input{Name: name, Stream: strings.NewReader(content)})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestDumpsInAnArchive(t *testing.T) {
	hang := func(rank, entries int) recordertest.Dump { return recordertest.Hang(rank, 8, entries, 1) }
	members := []struct {
		name, problem string
		content       []byte
	}{
		{"trace_0", "", hang(0, 9).Pickle()},
		{"job.log", "", []byte(sampleLog)},
		{"trace_1.json", "", append([]byte("\ufeff"), hang(1, 9).JSON()...)},
		{"larger_than_is_held_2", "", hang(2, 10_000).Pickle()},
		{"trace_3", "cut short", hang(3, 9).Pickle()[:900]},
		{"trace", "must end in its rank", hang(4, 9).Pickle()},
		{"batch_5.pkl", "", []byte("\x80\x04]\x94.")},
	}
	var packed bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		_ = archive.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.content))})
		_, _ = archive.Write(m.content)
	}
	_, _ = archive.Close(), compressed.Close()
	found := scanNamed(t, 0, "all.tgz", packed.String())
	for i, m := range members {
		if file := found.Files[i]; !strings.Contains(file.Problem, m.problem) || (file.State == facts.OK) != (m.problem == "") {
			t.Errorf("%s: got %+v", m.name, file)
		}
	}
	r := found.Recorders
	if len(r.Dumps) != 3 || r.Dumps[2].Rank != 2 || r.Dumps[2].File != 3 || r.Unread != 2 || len(r.Groups) != 2 || len(r.Groups[0].Ranks) != 8 || len(found.Processes) != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestAnotherPickleIsNamedAsSuch(t *testing.T) {
	if file := scanNamed(t, 0, "batch.pkl", "\x80\x04]\x94.").Files[0]; !strings.Contains(file.Problem, "not a flight recorder dump") {
		t.Errorf("got %+v", file)
	}
}

func spyDump(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../testdata/dumps/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryFormOfPySpyGivesOneStack(t *testing.T) {
	plain := spyDump(t, "py-spy/rank2.txt")
	want := scanNamed(t, 0, "dump", plain).Stacks.Distinct
	if len(want) != 1 || len(want[0]) != 5 || want[0][2] != (facts.Frame{Function: "step", File: "groups.py", Line: 47}) {
		t.Fatalf("got %+v", want)
	}
	forms := map[string]string{
		"crlf": strings.ReplaceAll(plain, "\n", "\r\n"), "blank lines": strings.ReplaceAll(plain, "\n", "\n\n"),
		"no indent": strings.ReplaceAll(plain, "    ", ""), "colours": strings.ReplaceAll(plain, "step", "\x1b[32mstep\x1b[0m"),
	}
	for _, form := range []string{"native", "locals", "json"} {
		forms[form] = spyDump(t, "py-spy-forms/"+form+".txt")
	}
	for name, form := range forms {
		for _, prefix := range []string{"", "gpu-7.example: ", "  12: ", "[1,3]<stdout>:", "[pod/a/b] 2025-01-02T03:04:NN.1Z ", "(Worker pid=7, ip=192.0.2.1) "} {
			var text strings.Builder
			for i, line := range strings.Split(form, "\n") {
				text.WriteString(strings.Replace(prefix, "NN", fmt.Sprint(10+i%50), 1) + line + "\n")
			}
			for _, chunkSize := range []int{0, 200} {
				if got := scanNamed(t, chunkSize, "dump", text.String()).Stacks; !reflect.DeepEqual(got.Distinct, want) || len(got.Processes) != 1 || got.Processes[0].PID != 8 {
					t.Errorf("%s after %q in chunks of %d: got %+v", name, prefix, chunkSize, got)
				}
			}
		}
	}
}

func TestVariablesAreNotKept(t *testing.T) {
	dump := strings.Replace(spyDump(t, "py-spy-forms/locals.txt"), `"stall"`, `"patient 4711: connect to 192.0.2.9<1> returned Nothing (x.py:3)"`, 1)
	kept, _ := json.Marshal(scanNamed(t, 0, "dump", dump))
	if !strings.Contains(dump, "4711") || bytes.Contains(kept, []byte("4711")) || bytes.Contains(kept, []byte("ProcessGroup at")) {
		t.Errorf("kept %s", kept)
	}
}

func TestADigestLeavesVariablesOut(t *testing.T) {
	for form, quoted := range map[string]bool{"locals": false, "native": true} {
		path := t.TempDir() + "/dump"
		if err := os.WriteFile(path, []byte(spyDump(t, "py-spy-forms/"+form+".txt")), 0o600); err != nil {
			t.Fatal(err)
		}
		found, err := scan(t, 0, Input{Name: "dump", Path: path})
		if err != nil {
			t.Fatal(err)
		}
		cited := Place{Line: found.Stacks.Processes[0].Line.Number}
		if excerpts := Digest(t.Context(), &found, Interest{Cited: []Place{cited}}); len(excerpts) > 0 != quoted {
			t.Errorf("%s: the digest holds %v", form, excerpts)
		}
	}
}
