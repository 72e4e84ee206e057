package job

import (
	"fmt"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// isRank tells ranks from the launchers above them and the helpers below them, which all share their variables.
func isRank(p *process) bool {
	switch {
	case p.agent != nil, isHelper(p):
		return false
	case len(p.gpus) > 0 || p.cudaHint:
		// A launcher that has only counted the GPUs may hold them open too.
		return !isAgent(p)
	case !p.numbered():
		return false
	}
	for child := range p.below {
		if child.placement != p.placement && child.numbered() || len(child.gpus) > 0 || child.engaged() && !p.engaged() {
			return false
		}
	}
	return p.engaged() || !inheritsPlacement(p)
}

// isHelper recognises data loaders and the like.
func isHelper(p *process) bool {
	if forkedFromGPUWork(p) {
		return true
	}
	for ancestor := range p.above {
		switch {
		case ancestor.placement != p.placement, ancestor.agent != nil:
			return false
		case ancestor.engaged() && len(p.gpus) == 0 && !p.cudaHint:
			return true
		case len(ancestor.gpus) > 0 && (p.env["LOCAL_RANK"] != "" || p.placement.LocalWorld > 1):
			return true // its launcher starts one process a GPU, and that is the ancestor
		}
	}
	return false
}

// forkedFromGPUWork marks a helper whatever it has open, since CUDA cannot be used after a fork.
func forkedFromGPUWork(p *process) bool {
	for ancestor := range p.above {
		if p.forked() && ancestor.blocked && p.numbered() {
			return true // or each loader of a rank that cannot be read would pass for that rank
		}
		if !p.forked() || ancestor.placement != p.placement || ancestor.agent != nil {
			return false
		}
		if len(ancestor.gpus) > 0 || ancestor.cudaHint {
			return true
		}
	}
	return false
}

// isAgent recognises torchrun and its kin, which give their children a LOCAL_WORLD_SIZE that they do not have
// themselves. Lightning's first rank also starts the others, but does not set it.
func isAgent(p *process) bool {
	for child := range p.below {
		if child.placement != p.placement && child.env["LOCAL_WORLD_SIZE"] != "" {
			return true
		}
	}
	return false
}

// inheritsPlacement is true below the first process that has a rank's variables.
func inheritsPlacement(p *process) bool { return p.parent != nil && p.parent.placement == p.placement }

// groupRanks sorts the ranks into jobs, in order of their first PID. Agents that have no ranks yet come last.
func (t *table) groupRanks() [][]*process {
	var keys []string
	groups := map[string][]*process{}
	for _, p := range t.processes {
		if !isRank(p) {
			continue
		}
		key := fmt.Sprint(p.uid, t.machine.NetworkOf(p.pid()), " ", jobKey(p))
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], p)
	}
	var jobs [][]*process
	for _, key := range keys {
		if slices.ContainsFunc(groups[key], marksJob) {
			jobs = append(jobs, groups[key])
		}
	}
	return append(jobs, t.waitingAgents()...)
}

// marksJob needs two signs: any program under srun has a rank, and monitors and desktops hold GPUs open too.
func marksJob(p *process) bool {
	launched := p.parent != nil && p.parent.agent != nil
	return p.library != "" || p.cudaHint || p.numbered() && (len(p.gpus) > 0 || p.cpuTorch || launched)
}

// jobKey is equal for the ranks of one job.
func jobKey(p *process) string {
	if !p.numbered() {
		for child := range p.below {
			if child.numbered() && isRank(child) {
				return jobKey(child)
			}
		}
		return fmt.Sprint("family ", familyHead(p).pid())
	}
	key := ""
	for _, name := range []string{"SLURM_JOB_ID", "SLURM_STEP_ID", "TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT", "PMIX_NAMESPACE"} {
		key += p.env[name] + " "
	}
	if strings.TrimSpace(key) == "" {
		key += fmt.Sprint(p.placement.World)
	}
	return key
}

// familyHead is the topmost ancestor that is still part of the program: what spawned the ranks, below any shell.
// A process without a parent counts only if it is the program itself, as a container's entry point is.
func familyHead(p *process) *process {
	for parent := range p.above {
		isInit := parent.parent == nil && !parent.engaged() && parent.stat.Comm != p.stat.Comm
		if isInit || parent.uid != p.uid || slices.Contains(shells, parent.stat.Comm) {
			break
		}
		p = parent
	}
	return p
}

var shells = []string{"bash", "sh", "dash", "zsh", "fish", "tcsh", "csh", "ksh", "sshd", "systemd", "tmux: server", "screen"}

// related reports whether pid is one of the ranks, or a launcher or helper of one.
func (t *table) related(ranks []*process, pid int) bool {
	p := t.find(pid)
	return p != nil && slices.ContainsFunc(ranks, func(rank *process) bool {
		return rank == p || slices.Contains(slices.Collect(rank.above), p) || slices.Contains(slices.Collect(p.above), rank)
	})
}

// lookAlikes makes a job of a process that the user named although nothing marks it as a rank.
func (t *table) lookAlikes(p *process) []*process {
	return slices.DeleteFunc(slices.Clone(t.processes), func(other *process) bool {
		return other != p && (other.uid != p.uid || other.stat.Comm != p.stat.Comm || other.stat.PPID != p.stat.PPID)
	})
}

// placements drops numbers that several ranks share: they belong to the one task that spawned them all.
func placements(ranks []*process) []facts.Placement {
	list := make([]facts.Placement, len(ranks))
	holders := map[facts.Placement]int{}
	for _, p := range ranks {
		holders[p.placement]++
	}
	for i, p := range ranks {
		list[i] = p.placement
		if holders[p.placement] > 1 && inheritsPlacement(p) && p.env["LOCAL_WORLD_SIZE"] == "" {
			list[i] = facts.Placement{Rank: facts.Unknown, LocalRank: facts.Unknown, Nodes: p.placement.Nodes}
		}
	}
	return list
}
