package logs

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"unstick/probes/facts"
)

var testSignatures = []Signature{{ID: "refused", Literals: []string{": connect to "}, Level: AnyLevel, Pattern: `to (?P<peer>[\d.]+)<(?P<port>\d+)> returned (?P<reason>[\w ]+)`}}

// startUp is what a rank prints, up to and including the line that holds until.
func startUp(host string, pid, rank int, comm, until string) string {
	member := fmt.Sprintf("ncclCommInitRank comm 0x55 rank %d nranks 4 cudaDev 0 nvmlDev 0 busId 10000 commId %s", rank, comm)
	var log strings.Builder
	for _, text := range []string{
		"NCCL_SOCKET_IFNAME set by environment to eth", fmt.Sprintf("Bootstrap: Using eth0:192.0.2.%d<0>", rank+1), "NCCL version 2.26.2+cuda12.8",
		"NCCL_IB_DISABLE set by environment to 1.", "NET/Socket : Using [0]eth0:192.0.2.1<0> [1]eth1:x:198.51.100.1<0> [2]ib0:fe80::1%ib0<0>",
		"Using network Socket", member + " - Init START", "ncclOsSocketPollConnect: connect to 192.0.2.9<4711> returned Connection refused, retrying (1/34)",
		"RAS client listening socket at 127.0.0.1<28028>", "Bootstrap timings total 0.1", member + " - Init COMPLETE",
		"Channel 00/0 : 1[0] -> 0[0] [receive] via NET/Socket/0", "Connected all rings, use ring PXN 0 GDR 0",
	} {
		if fmt.Fprintf(&log, "%s:%d:%d [0] NCCL INFO %s\n", host, pid, pid+7, text); strings.Contains(text, until) {
			break
		}
	}
	return log.String()
}

var sampleLog = startUp("node-a", 11, 0, "0xab", "RAS client") + "\nnode-a:11:12 [0] init.cc:9 NCCL WARN Something new\n" + startUp("node-b", 11, 1, "0xab", "START")

func scan(t testing.TB, chunkSize int, inputs ...Input) (facts.Logs, error) {
	t.Helper()
	scanner, err := NewScanner(testSignatures)
	if err != nil {
		t.Fatal(err)
	}
	return scanner.Scan(context.Background(), inputs, Options{ChunkSize: chunkSize})
}

func scanText(t testing.TB, text string) facts.Logs {
	t.Helper()
	found, err := scan(t, 0, Input{Name: "log", Stream: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// gist is what a diagnosis rests on, without the text of lines.
func gist(found facts.Logs) (lines []string) {
	for _, p := range found.Processes {
		lines = append(lines, fmt.Sprint(p.Host, p.PID, p.Rank, p.World, p.Phase, p.PhaseLine.Number, p.Open, p.Version, p.Settings, p.Network, len(p.Sockets)))
	}
	for _, m := range found.Matches {
		lines = append(lines, fmt.Sprint(m.Signature, m.Line.Number, m.Process, m.Peer, m.Values, m.Count))
	}
	return lines
}

func TestWhatAProcessSaid(t *testing.T) {
	found := scanText(t, sampleLog)
	p := found.Processes[0]
	var sockets []string
	for _, s := range p.Sockets {
		sockets = append(sockets, s.Name+" "+s.Address.String())
	}
	got := fmt.Sprint(p.Host, p.PID, p.Rank, p.World, p.Version, p.Bootstrap.Address, p.Settings, sockets, found.Matches[0].Peer, found.Matches[0].Values)
	want := "node-a11 0 4 2.26.2 192.0.2.1 map[NCCL_IB_DISABLE:1 NCCL_SOCKET_IFNAME:eth] [eth0 192.0.2.1 eth1:x 198.51.100.1 ib0 fe80::1] 192.0.2.9:4711 map[reason:Connection refused]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if strange := found.Matches[1]; strange.Signature != "" || strange.Line.Number != 11 || !strings.HasSuffix(strange.Line.Text, "Something new") {
		t.Errorf("the unknown warning is %+v", strange)
	}
}

func TestPhases(t *testing.T) {
	for until, want := range map[string]facts.Phase{
		"NCCL version": facts.PhaseLoaded, "Using network": facts.PhaseBootstrap, "START": facts.PhaseBootstrap, "RAS client": facts.PhaseLinked,
		"timings": facts.PhaseTopology, "COMPLETE": facts.PhaseComplete, "Channel": facts.PhaseConnecting, "Connected": facts.PhaseComplete,
	} {
		if got := scanText(t, startUp("a", 1, 0, "0x1", until)).Processes[0].Phase; got != want {
			t.Errorf("after %q: phase %d, want %d", until, got, want)
		}
	}
	old := strings.Replace(startUp("a", 1, 0, "0x1", "START"), "2.26.2", "2.22.3", 1)
	if got := scanText(t, old).Processes[0].Phase; got != facts.PhaseTopology {
		t.Errorf("2.22 prints Init START after bootstrap, but the phase is %d", got)
	}
}

func eachLine(change func(string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return out.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(line string) string { return prefix + line })
}

func written(open func(io.Writer) io.WriteCloser) func(string) string {
	return func(text string) string {
		var out bytes.Buffer
		w := open(&out)
		_, _ = io.WriteString(w, text)
		w.Close()
		return out.String()
	}
}

var gzipped = written(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })

func tarred(text string) string {
	return written(func(w io.Writer) io.WriteCloser {
		archive := tar.NewWriter(w)
		_ = archive.WriteHeader(&tar.Header{Name: "logs/job.log", Size: int64(len(text))})
		return archive
	})(text)
}

func zipped(text string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	member, _ := archive.Create("job.log")
	_, _ = io.WriteString(member, text)
	archive.Close()
	return out.String()
}

func TestEveryFormGivesTheSameResult(t *testing.T) {
	want := gist(scanText(t, sampleLog))
	for name, form := range map[string]func(string) string{
		"crlf":        eachLine(func(line string) string { return line + "\r" }),
		"bom":         func(text string) string { return "\ufeff" + text },
		"no end":      func(text string) string { return strings.TrimSuffix(text, "\n") },
		"colours":     strings.NewReplacer("NCCL", "\x1b[1;31mNCCL\x1b[0m", "Init", "\x1b[32mInit\x1b[m\x1b[K").Replace,
		"from a chat": strings.NewReplacer(" - ", " – ", " ", "\u00a0").Replace,
		"bar":         prefixed("Training:  3%|█   | 12/900\r"),
		"glued bar":   prefixed("12/900 [00:07<2:41:07, 1.02s/it]"),
		"srun":        prefixed(" 12: "),
		"mpirun":      prefixed("[1,3]<stdout>:"),
		"torchrun":    prefixed("[default0]:[rank3]: "),
		"deepspeed":   prefixed("192.0.2.1: "),
		"ray":         prefixed("\x1b[36m(Worker pid=7, ip=192.0.2.1)\x1b[0m "),
		"kubectl":     prefixed("[pod/job-0/main] 2026-03-01T10:00:00.123Z "),
		"cri":         prefixed("2026-03-01T10:00:00.123456789Z stdout F "),
		"journald":    prefixed("Mar 01 10:00:00 node-a python[77]: "),
		"docker": eachLine(func(line string) string {
			quoted, _ := json.Marshal(line + "\n")
			return `{"log":` + string(quoted) + `,"stream":"stdout","time":"2026-03-01T10:00:00Z"}`
		}),
		"utf-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
		"gzip":   gzipped,
		"zstd":   written(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }),
		"xz":     written(func(w io.Writer) io.WriteCloser { z, _ := xz.NewWriter(w); return z }),
		"zip":    zipped,
		"tar.gz": func(text string) string { return gzipped(tarred(text)) },
		"nested": func(text string) string { return zipped(gzipped(tarred(gzipped(text)))) },
	} {
		if got := gist(scanText(t, form(sampleLog))); !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", name, got, want)
		}
	}
}

func TestTextGluedToAHostNameMakesNoNewProcess(t *testing.T) {
	log := strings.Replace(startUp("node-a", 1, 0, "0x1", "START"), "node-a:1:8 [0] NCCL INFO ncclComm", "loss 0.25node-a:1:8 [0] NCCL INFO ncclComm", 1)
	if found := scanText(t, log); len(found.Processes) != 1 || found.Processes[0].Rank != 0 {
		t.Errorf("got %q", gist(found))
	}
}

func TestOnlyTheLatestRunIsJudged(t *testing.T) {
	first := startUp("a", 1, 0, "0x1", "refused") + startUp("b", 2, 1, "0x1", "refused")
	for name, test := range map[string]struct {
		after            string
		processes, stale int
	}{
		"a new run":             {startUp("a", 5, 0, "0x2", "START"), 1, 2},
		"a restarted container": {startUp("a", 1, 0, "0x2", "START"), 1, 2},
		"logs joined by cat":    {startUp("a", 5, 2, "0x1", "START"), 3, 0},
		"a duplicate rank":      {startUp("c", 5, 1, "0x1", "START"), 3, 0},
	} {
		found := scanText(t, first+test.after)
		stale := slices.DeleteFunc(found.Matches, func(m facts.Match) bool { return !m.Earlier })
		if len(found.Processes) != test.processes || len(stale) != test.stale {
			t.Errorf("%s: %d processes and %d earlier matches", name, len(found.Processes), len(stale))
		}
	}
}

func TestRoutineLinesKeepTheirFirstAndLast(t *testing.T) {
	scanner, _ := NewScanner([]Signature{{ID: "step", Literals: []string{"one more step"}, Routine: true}})
	found, err := scanner.Scan(t.Context(), []Input{{Stream: strings.NewReader("\n" + strings.Repeat("one more step\n", 200_000))}}, Options{})
	if err != nil || len(found.Matches) != 1 || found.Matches[0].Line.Number != 2 || found.Matches[0].Last != 200_001 {
		t.Errorf("%+v, %v", found.Matches, err)
	}
}

func TestChunkBoundariesChangeNothing(t *testing.T) {
	want := gist(scanText(t, sampleLog))
	for size := 200; size < 700; size++ {
		found, _ := scan(t, size, Input{Stream: strings.NewReader(sampleLog)})
		if got := gist(found); !slices.Equal(got, want) {
			t.Fatalf("chunks of %d bytes:\ngot  %q\nwant %q", size, got, want)
		}
	}
}

func TestPrefilterFindsEveryOccurrence(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // the same cases every time, unless another seed is asked for
	}
	rapid.Check(t, func(t *rapid.T) {
		literals := rapid.SliceOfN(rapid.StringMatching(`[ab]{11,20}`), 1, 4).Draw(t, "literals")
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(literals), rapid.StringMatching(`[ab]{0,9}`))).Draw(t, "text"), "")
		var filter prefilter
		var want []hit
		for id, literal := range literals {
			filter.add(literal, id)
			for start := range len(text) {
				if strings.HasPrefix(text[start:], literal) {
					want = append(want, hit{start, id})
				}
			}
		}
		got := filter.scan([]byte(text), nil)
		slices.SortFunc(got, func(a, b hit) int { return (a.id-b.id)*len(text) + a.start - b.start })
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestLimits(t *testing.T) {
	for name, stream := range map[string]io.Reader{
		"no line end":    zeros{},
		"deep archives":  strings.NewReader(tarred(tarred(tarred(tarred("x"))))),
		"too many ranks": strings.NewReader(strings.ReplaceAll(sampleLog, "nranks 4", "nranks 9000000")),
	} {
		if _, err := scan(t, 0, Input{Stream: stream}); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: %v", name, err)
		}
	}
	found := scanText(t, strings.Repeat("x", 3*maxLine)+"\n"+sampleLog)
	if len(found.Processes) != 2 || found.Matches[1].Line.Number != 12 {
		t.Errorf("after a long line: %q", gist(found))
	}
}

func TestAFolderIsReadAsFarAsItCanBe(t *testing.T) {
	dir := t.TempDir()
	cut := gzipped(strings.Repeat("training goes on\n", 1000))
	err := errors.Join(
		os.WriteFile(dir+"/a.gz", []byte(cut[:len(cut)-9]), 0o600), os.WriteFile(dir+"/b.log", []byte(sampleLog), 0o600),
		os.WriteFile(dir+"/b-copy.log", []byte(sampleLog), 0o600), syscall.Mkfifo(dir+"/fifo", 0o600),
		os.Symlink(".", dir+"/loop"), os.Symlink("self", dir+"/self"),
	)
	found, scanErr := scan(t, 0, Input{Name: "in", Path: dir})
	if err = errors.Join(err, scanErr); err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, file := range found.Files {
		files = append(files, string(file.Name)+" "+file.Problem)
	}
	if want := []string{"in/a.gz cut short", "in/b-copy.log ", "in/b.log "}; !slices.Equal(files, want) || len(found.Processes) != 2 {
		t.Errorf("read %q, and found %d processes", files, len(found.Processes))
	}
}

func TestExcerptsAgreeWithTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs.tgz")
	if err := os.WriteFile(path, []byte(gzipped(tarred(sampleLog+"password=hunter2\n"))), 0o600); err != nil {
		t.Fatal(err)
	}
	found, _ := scan(t, 0, Input{Name: "logs.tgz", Path: path})
	whole, err := ReadAround(found.Files[0], 11, 100)
	if err != nil || whole.Lines[10] != found.Matches[1].Line.Text || whole.Lines[len(whole.Lines)-1] != "password=***" {
		t.Fatalf("%+v, %v", whole, err)
	}
	for _, excerpt := range found.Excerpts {
		if want := whole.Lines[excerpt.First-1:][:len(excerpt.Lines)]; !reflect.DeepEqual(excerpt.Lines, want) {
			t.Errorf("from line %d: got %q, want %q", excerpt.First, excerpt.Lines, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{sampleLog, gzipped(sampleLog), zipped(sampleLog), " NCCL WARN ", "[ NCCL INFO - Init START", `{"log":" NCCL WARN `,
		"nccl Last error:\nnew", sampleLog + "will restart worker group\n" + sampleLog} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := scan(t, 4096, Input{Stream: strings.NewReader(text)})
		for _, match := range found.Matches {
			if match.Line.Text != facts.Printable(match.Line.Text) || match.Process >= len(found.Processes) {
				t.Errorf("%+v", match)
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	var log strings.Builder
	for pid := 0; log.Len() < 64<<20; pid++ {
		log.WriteString(startUp(fmt.Sprint("node", pid/8), pid, pid%4, fmt.Sprintf("0x%x", pid/4), "Connected"))
		log.WriteString(strings.Repeat("node1:7:7 [0] NCCL INFO AllReduce: opCount 1a sendbuff 0x7f00 recvbuff 0x7f00 count 1048576 datatype 7 op 0 root 0\n", 500))
	}
	b.SetBytes(int64(log.Len()))
	for b.Loop() {
		scanText(b, log.String())
	}
}

func TestANewKindOfLineIsKeptPastTheLimitOfMatches(t *testing.T) {
	var log strings.Builder
	for rank := range maxMatches + 1 {
		fmt.Fprintf(&log, "[rank%d]: NCCL WARN old\n", rank)
	}
	log.WriteString("poll: connect to 192.0.2.9<4711> returned Connection refused\n")
	found, err := scan(t, 0, Input{Name: "log", Stream: strings.NewReader(log.String())})
	if err != nil || len(found.Matches) != maxMatches+1 || found.Matches[maxMatches].Signature != "refused" {
		t.Errorf("%d matches, %v", len(found.Matches), err)
	}
}

func TestDockersLinesKeepTheirLevelAndPlace(t *testing.T) {
	scanner, err := NewScanner([]Signature{{ID: "failed", Literals: []string{"Failed to open libibverbs"}}})
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{"a:1:1 [0] NCCL INFO Failed to open libibverbs.so", "b:1:1 [0] ibv.cc:9 NCCL WARN Failed to open libibverbs.so", "+ export NCCL_IB_DISABLE=1"}
	for _, form := range []string{"%s\n", `{"log":"%s\n","stream":"stdout"}` + "\n"} {
		var log strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&log, form, line)
		}
		found, _ := scanner.Scan(t.Context(), []Input{{Name: "log", Stream: strings.NewReader(log.String())}}, Options{})
		if len(found.Matches) != 1 || found.Matches[0].Host != "b" {
			t.Errorf("%q: only the warning should match, and got %+v", form, found.Matches)
		}
		if len(found.Remarks) != 1 || found.Remarks[0].Detail != "NCCL_IB_DISABLE=1" {
			t.Errorf("%q: the remarks are %+v", form, found.Remarks)
		}
	}
}
