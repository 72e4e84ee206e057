package tui

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"

	"unstick/diagnose/drill"
	"unstick/probes/facts"
	"unstick/probes/logtest"
	"unstick/probes/nodetest"
	"unstick/probes/redact"
)

// tour is the keys that open a screen, use it and leave it.
type tour struct{ screen, keys string }

var walkTours = []tour{
	{"walk", "j j k G g c"},
	{"step", "enter j G esc"},
	{"verdict", "v j G g esc"},
	{"explain", "a E j esc esc"},
	{"map", "a j k right left pgdown G g n / 7 7 enter esc"},
	{"timeline", "e j G g esc"},
	{"rates", "m j esc"},
	{"topology", "p j G esc"},
	{"help", "? j G esc"},
	{"lesson", "g L enter right esc esc"},
	{"guided", "w enter enter x b v i esc 2 . 1 enter w"},
	{"symptom", "t j k enter"},
	{"save", "s B"},
	{"aliases", "R j v esc a j esc R"},
}

var logTours = []tour{
	{"log", "l j k pgdown pgup w right w tab"},
	{"search", "/ t i m e o u t enter n n"},
	{"filter", "f 7 enter j R j R esc"},
	{"fold", "u j l"},
}

// stopwatch keeps the slowest answer in each of two windows. It times every message, since a key may have to wait behind any.
type stopwatch struct {
	tea.Model
	worst [2]time.Duration
	cpu   time.Duration
	what  string
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

func timed(work func()) (wall, cpu time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began, used := time.Now(), threadTime()
	pprof.Do(context.Background(), pprof.Labels("on", "screen"), func(context.Context) { work() })
	return time.Since(began), threadTime() - used
}

func (s *stopwatch) answer(what string, msg tea.Msg) (cmd tea.Cmd) {
	updating, updatingCPU := timed(func() { _, cmd = s.Update(msg) })
	for i, size := range []tea.WindowSizeMsg{{Width: 160, Height: 50}, {Width: 80, Height: 24}} {
		_, more := s.Update(size)
		drawing, drawingCPU := timed(func() { s.View() })
		cmd, s.worst[i] = tea.Batch(cmd, more), max(s.worst[i], updating+drawing)
		if updatingCPU+drawingCPU > s.cpu {
			s.cpu, s.what = updatingCPU+drawingCPU, what
		}
	}
	return cmd
}

func (s *stopwatch) follow(ctx context.Context, after string, cmd tea.Cmd) {
	drive(ctx, cmd, func(msg tea.Msg) tea.Cmd {
		if msg == nil {
			return nil
		}
		return s.answer("after-"+after, msg)
	})
}

// report names the key that took the most processor time in that figure's unit.
func (s *stopwatch) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(s.worst[1].Seconds()*1e3, "ms-80x24")
	b.ReportMetric(s.worst[0].Seconds()*1e3, "ms-160x50")
	b.ReportMetric(s.cpu.Seconds()*1e3, "ms-cpu("+s.what+")")
}

func timeTours(b *testing.B, program tea.Model, tours ...tour) {
	if cmd := program.Init(); cmd != nil {
		s := stopwatch{Model: program}
		s.follow(b.Context(), "start", cmd)
		b.Run("arriving", s.report)
	}
	for _, tour := range tours {
		b.Run(tour.screen, func(b *testing.B) {
			s := stopwatch{Model: program}
			for b.Loop() {
				for name := range strings.FieldsSeq(tour.keys) {
					s.follow(b.Context(), name, s.answer(name, keyNamed(name)))
				}
			}
			s.report(b)
		})
	}
}

func timeWalk(b *testing.B, from Source, symptom string, tours ...tour) {
	m := opened(b, from)
	m.Symptom, m.Aliases = symptom, redact.New()
	b.Chdir(b.TempDir())
	timeTours(b, m, tours...)
}

// BenchmarkKeys gives each screen's slowest Update and View. Run it with -benchtime 1x. UNSTICK_LOG replaces the large log.
func BenchmarkKeys(b *testing.B) {
	all := slices.Concat(walkTours, logTours)
	b.Run("small", func(b *testing.B) { timeWalk(b, incident(b, "docker-bridge"), "", all...) })
	b.Run("node", func(b *testing.B) {
		timeWalk(b, &source{updates: nodetest.Fleet(b, "hgx-h100-ib", 1)}, "slow", walkTours...)
	})
	b.Run("32000-ranks", func(b *testing.B) {
		path := os.Getenv("UNSTICK_LOG")
		if path == "" {
			path = filepath.Join(b.TempDir(), "job.log")
			file, err := os.Create(path)
			job := logtest.Job{Ranks: 32_000, Shape: logtest.Training, Fault: logtest.Absent, Culprit: 10_000}.Sized(256 << 20)
			if err = cmp.Or(err, job.Interleave(file, 256, rand.New(rand.NewPCG(1, 1))), file.Close()); err != nil {
				b.Fatal(err)
			}
		}
		timeWalk(b, scanned(b, path), "", all...)
	})
	b.Run("10000-files", func(b *testing.B) {
		dir := b.TempDir()
		if err := (logtest.Job{Ranks: 10_000, Steps: 1, Shape: logtest.Training, Fault: logtest.Absent, Culprit: 3000}).Folder(dir); err != nil {
			b.Fatal(err)
		}
		timeWalk(b, scanned(b, dir), "", all...)
	})
	b.Run("2048-nodes", func(b *testing.B) {
		nodes := nodetest.Fleet(b, "grace", 2048)
		for _, adapter := range nodes[1337].Nodes[0].RDMA.Latest().Adapters {
			adapter.Ports[0].Rate = "100 Gb/sec (4X EDR)"
		}
		timeWalk(b, &source{updates: []facts.Snapshot{facts.Join(nodes)}}, "slow", append(walkTours, tour{"nodes", "N j G enter 7 right enter j p esc esc esc / 9 esc esc"})...)
	})
	b.Run("dictation", func(b *testing.B) {
		m := opened(b, dictatedSource(b))
		m.Guided, m.screens = true, []screen{&guidedScreen{}}
		timeTours(b, m, tour{"prompts", "1 x x x 2 enter i esc 1 enter 1 enter b v f w j w"})
	})
	b.Run("learn", func(b *testing.B) {
		m := opened(b, nil)
		m.Course = &Course{Path: drill.FirstDay(builtInDrills(b), allLessons())}
		timeTours(b, m, tour{"menu", "j G g ? esc"})
		for _, kind := range []string{"drill", "lesson"} {
			keys := map[string]string{"drill": "enter enter j enter enter enter h esc l esc a 1 enter 1 enter j w j esc esc", "lesson": "enter right right 1 n right 2 n n n n esc"}[kind]
			b.Run(kind, func(b *testing.B) {
				s := stopwatch{Model: m}
				for b.Loop() {
					for i, stop := range m.Course.Path {
						if m.screens = []screen{&learnScreen{cursor: i}}; stop.Kind() == kind {
							for name := range strings.FieldsSeq(keys) {
								what := fmt.Sprint(stop.Name(), ":", name)
								s.follow(b.Context(), what, s.answer(what, keyNamed(name)))
							}
						}
					}
				}
				s.report(b)
			})
		}
	})
	b.Run("model", func(b *testing.B) {
		timeTours(b, calculating(b, 80, 24), tour{"calculator", "l l j l j h 8 enter k k k l a j esc ? esc c"})
	})
}
