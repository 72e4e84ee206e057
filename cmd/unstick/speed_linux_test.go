package main

import (
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"unstick/probes/logtest"
	"unstick/probes/recorder/recordertest"
)

const grepWords = "NCCL WARN|error|timeout|timed out|failed|xid|out of memory|via NET/Socket|Init COMPLETE"

// spent is the best of several runs, since a shared machine only ever adds to it.
type spent struct {
	wall, cpu time.Duration
	megabytes float64
}

// run takes the input as $1. Output goes to a pipe: grep stops at the first match if it is /dev/null.
func (s *spent) run(b *testing.B, script, input string) {
	command := exec.Command("sh", "-c", script, binary, input, grepWords)
	command.Env, command.Stdout = append(os.Environ(), "LC_ALL=C"), struct{ io.Writer }{io.Discard}
	began := time.Now()
	if err := command.Run(); command.ProcessState == nil || command.ProcessState.ExitCode() == exitUsage || command.ProcessState.ExitCode() >= exitOurFault {
		b.Fatalf("%s: %v", script, err)
	}
	if wall := time.Since(began); s.wall == 0 || wall < s.wall {
		s.wall, s.cpu = wall, command.ProcessState.UserTime()+command.ProcessState.SystemTime()
	}
	s.megabytes = max(s.megabytes, float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
}

const checkPath, grepPath = `exec "$0" check --offline "$1"`, `exec grep -rciE "$2" "$1"`

func raceGrep(b *testing.B, input, ours, greps string) {
	var unstick, grep spent
	for b.Loop() {
		unstick.run(b, ours, input)
		grep.run(b, greps, input)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(unstick.wall.Seconds()*1e3, "ms")
	b.ReportMetric(unstick.cpu.Seconds()*1e3, "cpu-ms")
	b.ReportMetric(grep.wall.Seconds()*1e3, "grep-ms")
	b.ReportMetric(unstick.wall.Seconds()/grep.wall.Seconds(), "ratio")
	b.ReportMetric(unstick.megabytes, "MB")
}

func hungJob(shape logtest.Shape, ranks, megabytes int) logtest.Job {
	return logtest.Job{Ranks: ranks, Shape: shape, Fault: logtest.Absent, Culprit: ranks / 3}.Sized(megabytes << 20)
}

func writeLog(b *testing.B, job logtest.Job) string {
	// A child's peak memory counts ours at its start, so few lines are held at once.
	rack := min(256, max(1, 200_000/job.Steps))
	file, err := os.Create(filepath.Join(b.TempDir(), "job.log"))
	if err == nil {
		defer file.Close()
		err = job.Interleave(file, rack, rand.New(rand.NewPCG(1, 1)))
	}
	if err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

func writeFolder(b *testing.B, job logtest.Job) string {
	dir := b.TempDir()
	if err := job.Folder(dir); err != nil {
		b.Fatal(err)
	}
	return dir
}

// BenchmarkAgainstGrep also takes the files and folders that UNSTICK_LOGS lists, as PATH lists its own.
func BenchmarkAgainstGrep(b *testing.B) {
	for _, shape := range logtest.Shapes {
		b.Run(string(shape), func(b *testing.B) { raceGrep(b, writeLog(b, hungJob(shape, 4096, 256)), checkPath, grepPath) })
	}
	job := hungJob(logtest.Training, 4096, 256)
	b.Run("stdin", func(b *testing.B) {
		raceGrep(b, writeLog(b, job), `cat "$1" | "$0" check -`, `cat "$1" | grep -ciE "$2"`)
	})
	b.Run("gzip", func(b *testing.B) {
		log := writeLog(b, job)
		if err := exec.Command("gzip", log).Run(); err != nil {
			b.Fatal(err)
		}
		raceGrep(b, log+".gz", checkPath, `zcat "$1" | grep -ciE "$2"`)
	})
	b.Run("folder", func(b *testing.B) { raceGrep(b, writeFolder(b, job), checkPath, grepPath) })
	b.Run("dumps", func(b *testing.B) {
		dir := b.TempDir()
		if err := recordertest.WriteHang(dir, 4096, 2000, 1234); err != nil {
			b.Fatal(err)
		}
		raceGrep(b, dir, checkPath, grepPath)
	})
	for _, path := range filepath.SplitList(os.Getenv("UNSTICK_LOGS")) {
		greps := grepPath
		if zipped, _ := filepath.Glob(filepath.Join(path, "*.gz")); zipped != nil {
			greps = `zcat -f "$1"/* | grep -aciE "$2"`
		}
		b.Run(filepath.Base(path), func(b *testing.B) { raceGrep(b, path, checkPath, greps) })
	}
}

// BenchmarkGrowth compares 32,000 ranks with 3,200, which write a tenth of the bytes.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range logtest.Shapes {
		b.Run(string(shape), func(b *testing.B) {
			few, many := writeLog(b, hungJob(shape, 3200, 64)), writeLog(b, hungJob(shape, 32_000, 640))
			var small, large spent
			for b.Loop() {
				small.run(b, checkPath, few)
				large.run(b, checkPath, many)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large.cpu.Seconds()/small.cpu.Seconds(), "fold")
			b.ReportMetric(large.megabytes, "MB")
		})
	}
}

// raceInterfaces sets each way to a diagnosis against grep on the logs, even opening their bundle.
func raceInterfaces(b *testing.B, input string) {
	b.Setenv("BUNDLE", filepath.Join(b.TempDir(), "job.unstick"))
	const capture = `exec "$0" capture --offline --force -o "$BUNDLE" "$1"`
	for _, way := range []struct{ name, script string }{
		{"text", checkPath},
		{"json", checkPath + " --format json"},
		{"markdown", checkPath + " --format markdown"},
		{"redact", checkPath + " --redact"},
		{"capture", capture},
		{"open", `exec "$0" check "$BUNDLE"`},
	} {
		b.Run(way.name, func(b *testing.B) {
			if _, err := os.Stat(os.Getenv("BUNDLE")); err != nil && way.name == "open" {
				new(spent).run(b, capture, input)
			}
			raceGrep(b, input, way.script, grepPath)
		})
	}
}

func BenchmarkInterfaces(b *testing.B) {
	b.Run("small", func(b *testing.B) { raceInterfaces(b, writeLog(b, hungJob(logtest.Training, 16, 1))) })
	b.Run("256MB", func(b *testing.B) { raceInterfaces(b, writeLog(b, hungJob(logtest.Training, 4096, 256))) })
	b.Run("10000files", func(b *testing.B) { raceInterfaces(b, writeFolder(b, hungJob(logtest.Training, 10_000, 256))) })
}

// BenchmarkTenGigabytes needs that much room in TMPDIR, and as much free memory if it is not to time the disk.
func BenchmarkTenGigabytes(b *testing.B) {
	raceInterfaces(b, writeLog(b, hungJob(logtest.Training, 4096, 10<<10)))
}

// BenchmarkForms gives grep the help of the usual program for each form. The log has 64 MB.
func BenchmarkForms(b *testing.B) {
	log := writeLog(b, hungJob(logtest.Training, 1024, 64))
	for _, form := range []struct{ name, writer, reader string }{
		{"bare", "cat", "cat"},
		{"crlf", `sed 's/$/\r/'`, "cat"},
		{"colours", `sed 's/^/\x1b[1;36m/; s/$/\x1b[0m/'`, "cat"},
		{"prefixes", `sed 's|^|[pod/trainer-12/pytorch] 2027-01-02T03:04:05.123456789Z |'`, "cat"},
		{"docker", `sed 's/["\\]/\\&/g; s/\r/\\r/g; s/\t/\\t/g; s/^/{"log":"/; s/$/\\n","stream":"stdout","time":"2027-01-02T03:04:05.123456789Z"}/'`, "cat"},
		{"utf16", "iconv -f utf-8 -t utf-16", "iconv -f utf-16 -t utf-8"},
		{"gzip", "gzip", "gzip -d"},
		{"zstd", "zstd", "zstd -d"},
		{"xz", "xz -1", "xz -d"},
		{"bzip2", "bzip2", "bzip2 -d"},
	} {
		b.Run(form.name, func(b *testing.B) {
			if _, err := exec.LookPath(strings.Fields(form.writer)[0]); err != nil {
				b.Skip(err)
			}
			written := filepath.Join(b.TempDir(), form.name)
			if err := exec.Command("sh", "-c", form.writer+` <"$0" >"$1"`, log, written).Run(); err != nil {
				b.Fatal(err)
			}
			raceGrep(b, written, checkPath, form.reader+` <"$1" | grep -ciE "$2"`)
		})
	}
}
