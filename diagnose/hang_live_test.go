package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// launched changes the counts of the second answer of RAS.
func (s *scene) launched(more int64) {
	for i := range s.Nodes[0].RAS.Latest().Report.Comms[0].Launches {
		s.Nodes[0].RAS.Latest().Report.Comms[0].Launches[i].Launched += more
	}
}

// behindIs makes another rank the one that has launched less.
func behindIs(rank int) func(*scene) {
	return func(s *scene) {
		each(s.Nodes[0].RAS, func(answer *facts.RAS) {
			others := slices.DeleteFunc([]int{0, 1, 2, 3}, func(n int) bool { return n == rank })
			answer.Report.Comms[0].Launches = []facts.RASTally{{Name: "AllReduce", Launched: 5, Size: 3, Ranks: others}, {Name: "AllReduce", Launched: 3, Size: 1, Ranks: []int{rank}}}
		})
	}
}

func saidToHang(s *scene) { s.symptom = playbooks.RunHang }

// lockAged leaves a build lock, for which the ranks look so many times a second.
func lockAged(age time.Duration, polls float64, builds facts.Builds) func(*scene) {
	return func(s *scene) {
		builds.Locks = []facts.BuildLock{{Path: "/home/u/.cache/torch_extensions/py312_cu128/fused/lock", Changed: s.Now.Add(-age)}}
		s.Nodes[0].Builds = facts.Read("", s.Now, builds, nil)
		s.ranks(func(p *facts.Process) { p.State, p.Waits, p.Sleeps = "S", "hrtimer_nanosleep", 0 })
		s.latestJob().Ranks[0].Sleeps = uint64(polls * s.Nodes[0].Jobs.Interval().Seconds())
	}
}

func init() {
	liveCases = append(liveCases, []liveCase{
		{"RAS has the same gap twice", "rank-behind", func(*scene) {}, "likely collective.rank-absent at 10.0.0.2, rank 3"},
		{"the gap moves", "rank-behind", func(s *scene) { s.launched(4) }, "clear"},
		{"there was time for one answer only", "rank-behind", func(s *scene) { s.Nodes[0].RAS.Samples = s.Nodes[0].RAS.Samples[:1] }, "possible collective.rank-absent"},
		{"the rank that is behind is here", "rank-behind", behindIs(1), "likely collective.rank-absent at node-a, rank 1"},
		{"it is saving", "rank-behind", inTurn(behindIs(1), func(s *scene) { s.latestJob().Ranks[1].Written += 1 << 30 }), "clear"},
		{"a rank missed one query", "rank-behind", func(s *scene) {
			s.launched(4)
			s.Nodes[0].RAS.Latest().Report.Comms[0].Missing = facts.RASTally{Size: 1, Ranks: []int{2}}
		}, "clear"},
		{"RAS never answered", "healthy", func(s *scene) { s.Nodes[0].RAS = facts.Read("", s.Now, facts.RAS{Obstacle: facts.RASNoAnswer}, nil) }, "inconclusive"},
		{"it may not be asked", "healthy", func(s *scene) {
			s.Nodes[0].RAS = facts.Read("", s.Now, facts.RAS{Obstacle: facts.RASUnsafeVersion}, nil)
		}, "clear"},

		{"ranks poll an old lock", "healthy", lockAged(time.Hour, 10, facts.Builds{}), "likely job.stale-lock"},
		{"they poll it before the first step", "healthy", inTurn(lockAged(time.Hour, 10, facts.Builds{}), func(s *scene) { s.symptom = "init-hang" }), "likely job.stale-lock"},
		{"nobody polls it", "healthy", lockAged(time.Hour, 0, facts.Builds{}), "not job.stale-lock"},
		{"a compiler runs", "healthy", lockAged(time.Hour, 10, facts.Builds{Compiling: true}), "not job.stale-lock"},
		{"another node has just taken it", "healthy", lockAged(time.Second, 10, facts.Builds{}), "not job.stale-lock"},

		{"a healthy job has NVSHMEM loaded", "healthy", func(s *scene) {
			s.ranks(func(p *facts.Process) { p.Bypasses = []facts.Path{"/lib/nvshmem_transport_ibgda.so.3"} })
		}, "clear"},
		{"one that hangs is set up for it", "healthy", inTurn(saidToHang, func(s *scene) { s.set("NVSHMEM_IB_ENABLE_IBGDA", "1") }), "note collective.bypass"},
		{"its image only ships it", "healthy", inTurn(saidToHang, func(s *scene) { s.set("NVSHMEM_VERSION", "3.2") }), "not collective.bypass"},
	}...)
}

func TestWhatEachRankIsDoing(t *testing.T) {
	flushes := usages(func(_ float64, u *facts.Usage) {
		u.Ranks[oddGPU].Blocked, u.Ranks[oddGPU].BlockedIn = 1, "folio_wait_writeback"
	})
	still := inTurn(usages(func(_ float64, u *facts.Usage) { u.Mounts = nil }), func(s *scene) {
		s.ranks(func(p *facts.Process) { p.IO, p.Helpers = facts.IO{}, facts.IO{} })
	})
	for _, test := range []struct {
		name   string
		change func(*scene)
		want   string
	}{
		{"one GPU idles", oddRankIdle, "likely collective.rank-absent"},
		{"its rank saves", inTurn(oddRankIdle, rankWrites(oddGPU)), "not collective.rank-absent"},
		{"the others compute", oneGPU(oddGPU, gpuIdles, gpuComputes), "not collective.rank-absent"},
		{"all wait", everyGPU(gpuSpins), "not collective.rank-absent"},
		{"its rank waits for a file", inTurn(oddRankIdle, oddRankBlocked), "likely storage.hung"},
		{"its loaders get data", inTurn(oddRankIdle, oddRankBlocked, func(s *scene) { s.latestJob().Ranks[oddGPU].Helpers.Read += 4096 }), "not storage.hung"},
		{"it flushes a checkpoint", inTurn(oddRankIdle, flushes), "inconclusive"},
	} {
		s := slowScene(t, hgxNode)
		inTurn(saidToHang, still, test.change)(s)
		result := s.walk(t)
		if !meets(result, test.want) || result.Verdict == verdict.Fault && !slices.Equal(result.Causes[0].Ranks, []int{oddGPU}) {
			t.Errorf("%s: got %s, want %s\n%s", test.name, outline(result), test.want, result.Summary)
		}
	}
}

func TestAdviceShowsTheStacksOfACulpritAndAVictim(t *testing.T) {
	idle := slowScene(t, hgxNode)
	inTurn(saidToHang, oddRankIdle)(idle)
	for name, s := range map[string]*scene{"RAS": recorded(t, "rank-behind"), "an idle GPU": idle} {
		var commands []string
		for _, advice := range s.walk(t).Causes[0].Advice {
			if strings.HasPrefix(advice.Command, "py-spy dump") && !strings.Contains(advice.Command, "PID") {
				commands = append(commands, advice.Text+advice.Command)
			}
		}
		if len(commands) != 2 || commands[0] == commands[1] {
			t.Errorf("%s: %q", name, commands)
		}
	}
}
