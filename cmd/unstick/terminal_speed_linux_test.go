package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"unstick/probes/logtest"
)

// largeInputs gives a log of 32,000 ranks and 256 MB, and a folder of 10,000 files.
func largeInputs(b *testing.B) (log, folder string) {
	folder = b.TempDir()
	if err := (logtest.Job{Ranks: 10_000, Steps: 1, Shape: logtest.Training, Fault: logtest.Absent, Culprit: 3000}).Folder(folder); err != nil {
		b.Fatal(err)
	}
	return writeLog(b, hungJob(logtest.Training, 32_000, 256)), folder
}

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1e3, "worst-ms")
}

func BenchmarkFirstFrame(b *testing.B) {
	log, folder := largeInputs(b)
	bundle := filepath.Join(b.TempDir(), "large.unstick")
	new(spent).run(b, `"$0" capture --offline "$1" -o `+bundle, log)
	for _, command := range [][]string{
		{"live"}, {"demo", "demo"}, {"learn", "learn"}, {"manual", "--manual"},
		{"32000-ranks", log}, {"10000-files", folder}, {"redacted", "--redact", log}, {"large-bundle", bundle},
	} {
		b.Run(command[0], func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				tty := startInTerminal(b, command[1:]...)
				tty.await(b, "help") // a footer that fills its line has an escape within its last word
				times = append(times, time.Since(began))
				_, _ = tty.cmd.Process.Kill(), tty.cmd.Wait()
			}
			reportTimes(b, times)
		})
	}
}

// answerTime is from a key to the first bytes of its frame. The pause before it is that of a quick typist.
func (tty *terminal) answerTime(b *testing.B, key string) time.Duration {
	time.Sleep(40 * time.Millisecond)
	tty.forget()
	began := time.Now()
	tty.press(key)
	tty.await(b, "\x1b")
	return time.Since(began)
}

// BenchmarkKeyToBytes presses keys that each change the screen, since one that does not has no answer to time.
func BenchmarkKeyToBytes(b *testing.B) {
	const walk = "g j k \r ? ? E a e t m p ? ? l"
	log, folder := largeInputs(b)
	for _, test := range []struct{ name, args, ready, keys string }{
		{"demo", "demo docker-bridge", "demo:", walk + " R R"},
		{"guided", "demo --guided", "demo:", "n n b v b ? ?"},
		{"32000-ranks", log, "as of", walk + " R"},
		{"10000-files", folder, "as of", walk + " R"},
		{"while-reading", log, "help", "? ? ? ? ? ? ? ? ? ? ? ? ? ? ? ?"},
		{"learn", "learn", "help", "j k \r \r ? ?"},
		{"model", "model", "help", "l l j l a a"},
	} {
		for name, size := range map[string]pty.Winsize{"80x24": {Cols: 80, Rows: 24}, "160x50": {Cols: 160, Rows: 50}} {
			b.Run(test.name+"/"+name, func(b *testing.B) {
				var times []time.Duration
				for b.Loop() {
					tty := startInTerminal(b, strings.Fields(test.args)...)
					_ = pty.Setsize(tty.master, &size)
					tty.await(b, test.ready)
					for key := range strings.SplitSeq(test.keys, " ") {
						times = append(times, tty.answerTime(b, key))
					}
					_, _ = tty.cmd.Process.Kill(), tty.cmd.Wait()
				}
				reportTimes(b, times)
			})
		}
	}
}
