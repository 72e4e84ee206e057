package rules

import (
	"slices"

	"unstick/probes/facts"
)

// rank joins what /proc and the logs say about one process. It has at least one of the two.
type rank struct {
	number int
	host   facts.Host
	live   *facts.Process
	logged *facts.LogProcess
	phase  facts.Phase
	known  bool // whether anything shows its phase
}

// waiting reports whether the rank is inside NCCL's start-up.
func (r rank) waiting() bool { return r.phase >= facts.PhaseBootstrap && r.phase < facts.PhaseComplete }

func (r rank) inBootstrap() bool {
	return r.phase == facts.PhaseBootstrap || r.phase == facts.PhaseLinked
}

func (r rank) started() bool { return r.phase == facts.PhaseComplete }

// starting reports whether the rank is known not to have finished start-up.
func (r rank) starting() bool { return r.known && !r.started() }

func (r rank) pid() int {
	if r.live != nil {
		return r.live.PID
	}
	return r.logged.PID
}

func (c *Case) anyRank(test func(rank) bool) bool { return slices.ContainsFunc(c.ranks, test) }

// running reports whether start-up is known to be over for every rank in sight.
func (c *Case) running() bool { return c.allStarted }

// hangSymptom places a hang in start-up or after it.
func (c *Case) hangSymptom() string {
	if c.running() {
		return runHang
	}
	return initHang
}

// provenRunning is running, by the logs. Sockets cannot show whether every transport has connected.
func (c *Case) provenRunning() bool {
	return c.running() && !c.anyRank(func(r rank) bool { return r.logged == nil || r.logged.Phase != facts.PhaseComplete })
}

// loggedAs finds a live rank in the logs. A container has its own host name, so that only breaks a tie.
func (c *Case) loggedAs(p *facts.Process) *facts.LogProcess {
	var best *facts.LogProcess
	for i := range c.processes {
		if logged := &c.processes[i]; logged.PID == p.InnerPID {
			if logged.Host == c.Subject.Host.Short() || logged.Host == facts.Host(p.Env["HOSTNAME"]).Short() {
				return logged
			}
			if best == nil || logged.Rank == p.Rank {
				best = logged
			}
		}
	}
	return best
}

func (c *Case) gatherRanks() []rank {
	world, finished, joined := 0, 0, false
	for _, p := range c.processes {
		joined = joined || p.World == 0 && p.Phase > facts.PhaseLinked
		world = max(world, p.World)
		finished += min(p.Completed, 1)
	}
	fromLog := func(p *facts.LogProcess) rank {
		r := rank{number: facts.Unknown, host: p.Host, logged: p, phase: p.Phase, known: p.Phase > facts.PhaseNone}
		if p.World == world {
			r.number = p.Rank
		}
		// Old releases log nothing that names the communicator until it is complete. If others got there, so did it.
		if r.inBootstrap() && p.World == 0 && joined {
			r.phase = facts.PhaseTopology
		}
		if r.waiting() && p.World == 0 && finished > 0 && len(c.processes) <= world {
			r.phase = facts.PhaseComplete
		}
		return r
	}
	ranks := make([]rank, 0, len(c.processes))
	started := c.anyMatch(c.showsStarted)
	taken := map[*facts.LogProcess]bool{}
	if c.Job != nil {
		for i := range c.Job.Ranks {
			p := &c.Job.Ranks[i]
			r := rank{number: p.Rank}
			if logged := c.loggedAs(p); logged != nil {
				r, taken[logged] = fromLog(logged), true
			}
			r.live, r.host = p, c.Subject.Host
			if p.Rank != facts.Unknown {
				r.number = p.Rank
			}
			if r.phase < facts.PhaseBootstrap && c.Sockets != nil && !c.Job.Denied {
				r.phase, r.known = max(r.phase, c.phaseFromSockets(p)), true
			}
			ranks = append(ranks, r)
		}
	}
	for i := range c.processes {
		// A launcher or a data loader may log NCCL's version, and never do more.
		p := &c.processes[i]
		if bystander := p.Phase < facts.PhaseBootstrap && (finished > 0 || started); !taken[p] && !bystander {
			ranks = append(ranks, fromLog(p))
		}
	}
	return ranks
}

// spread says whether the job spans nodes, and whether that is known.
func (c *Case) spread() (several, known bool) {
	if c.anyRank(func(r rank) bool { return r.host != c.ranks[0].host }) && (c.Job == nil || len(c.ranks) > len(c.Job.Ranks)) {
		return true, true
	}
	if c.Job == nil {
		nodes := 0
		for _, p := range c.processes {
			nodes = max(nodes, p.Nodes)
		}
		// A communicator within one node may be followed by one that spans several.
		return nodes > 1, nodes > 1 || c.running() && c.world() > 0 && (nodes == 1 || c.world() <= len(c.ranks))
	}
	world, here := c.world(), len(c.Job.Ranks)
	for _, p := range c.Job.Ranks {
		here = max(here, p.LocalWorld)
		if p.Nodes > 1 && world == 0 {
			return true, true
		}
	}
	if world == 0 {
		return false, false
	}
	// One process without a launcher may hold a rank for each of its GPUs.
	gpus := 0
	for _, p := range c.Job.Ranks {
		gpus = max(gpus, len(p.GPUs))
	}
	oneProcess := len(c.Job.Ranks) == 1 && c.Job.Ranks[0].World == 0
	return world > here && (!oneProcess || world > gpus), true
}

// world is the job's number of ranks, or 0.
func (c *Case) world() int {
	world := 0
	for _, r := range c.ranks {
		if r.live != nil {
			world = max(world, r.live.World)
		}
		if r.logged != nil {
			world = max(world, r.logged.World)
		}
	}
	return world
}

func (c *Case) oneNode() bool {
	several, known := c.spread()
	return known && !several
}

// OneNode reports whether the job is known to have no ranks elsewhere.
func (c *Case) OneNode() bool { return c.oneNode() }

func (c *Case) severalNodes() bool {
	several, _ := c.spread()
	return several
}

// StillStarting reports whether some rank is inside NCCL's start-up, and nothing shows that the job ever ran.
func (c *Case) StillStarting() bool { return c.anyRank(rank.waiting) && !c.anyMatch(c.showsStarted) }

// AnyStarted reports whether some rank is known to have finished start-up.
func (c *Case) AnyStarted() bool {
	report := c.rasView().now
	return c.anyRank(rank.started) || c.anyMatch(c.showsStarted) || len(c.ranks) == 0 && report != nil && report.Running > 0 ||
		c.Logs != nil && c.Logs.Recorders.Any()
}

func (c *Case) showsStarted(m facts.Match) bool { return c.signatures[m.Signature].Started }

// HasInfoLines reports whether NCCL's logging was on.
func (c *Case) HasInfoLines() bool {
	return slices.ContainsFunc(c.processes, func(p facts.LogProcess) bool { return p.Phase >= facts.PhaseBootstrap || p.Bootstrap != nil })
}
