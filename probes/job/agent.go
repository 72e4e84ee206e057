package job

import (
	"cmp"
	"maps"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// agentThread is the name that torchrun gives itself once its imports are done, also inside other launchers.
const agentThread = "pt_elastic"

// The ports of torchrun's two backends, when it is given none.
const staticPort, c10dPort = "29500", "29400"

var (
	// agentOptions are all that is kept of the command line. Each can also be given as PET_NAME.
	agentOptions = []string{"master-addr", "master-port", "nnodes", "node-rank", "rdzv-backend", "rdzv-endpoint", "standalone"}
	// agentSwitches take no value.
	agentSwitches = []string{"standalone", "m", "module", "no-python", "run-path", "use-env", "virtual-local-rank"}
)

// ReadAgent returns nil unless the process is a torchrun agent.
func ReadAgent(m host.Machine, pid int) *facts.Agent {
	environ, _ := host.ReadFile(m.Proc(pid, "environ"))
	return readAgent(m, pid, host.Text(m.Proc(pid, "comm")), environ)
}

func readAgent(m host.Machine, pid int, name string, environ []byte) *facts.Agent {
	if name != agentThread && name != "torchrun" && name != "pt_main_thread" && !strings.HasPrefix(name, "python") {
		return nil
	}
	args, isTorchrun := torchrunArguments(strings.Split(host.Text(m.Proc(pid, "cmdline")), "\x00"))
	switch {
	case isTorchrun:
		return agentFrom(parseOptions(args, strings.Split(string(environ), "\x00")))
	case name == agentThread:
		return &facts.Agent{NodeRank: facts.Unknown}
	}
	return nil
}

// torchrunArguments skips the interpreter and its options.
func torchrunArguments(args []string) (rest []string, isTorchrun bool) {
	for i, arg := range args {
		if path.Base(arg) == "torchrun" || arg == "torch.distributed.run" || arg == "torch.distributed.launch" {
			return args[i+1:], true
		}
		if i > 0 && !strings.HasPrefix(arg, "-") {
			break
		}
	}
	return nil, false
}

// parseOptions stops at the script, whose own options may have the same names. Like argparse, it takes abbreviations.
func parseOptions(args, environ []string) map[string]string {
	options := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if option, ok := strings.CutPrefix(name, "PET_"); ok {
			options[strings.ReplaceAll(strings.ToLower(option), "_", "-")] = value
		}
	}
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		long := strings.HasPrefix(args[0], "--")
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		name = strings.ReplaceAll(name, "_", "-")
		if slices.Contains(agentSwitches, name) {
			value = "1"
		} else if !hasValue && len(args) > 1 && (long || len(name) == 1) {
			value, args = args[1], args[1:]
		}
		if i := slices.IndexFunc(agentOptions, func(option string) bool { return strings.HasPrefix(option, name) }); i >= 0 && long {
			options[agentOptions[i]] = value
		}
	}
	return options
}

func agentFrom(options map[string]string) *facts.Agent {
	agent := &facts.Agent{NodeRank: facts.Unknown}
	fewest, _, _ := strings.Cut(cmp.Or(options["nnodes"], "1"), ":")
	if n, err := strconv.Atoi(fewest); err == nil && n > 0 && n <= facts.MaxRanks {
		agent.Nodes = n
	}
	endpoint, port := options["rdzv-endpoint"], c10dPort
	switch backend := cmp.Or(options["rdzv-backend"], "static"); {
	case options["standalone"] == "1", backend != "static" && backend != "c10d":
		return agent
	case backend == "static":
		if n, err := strconv.Atoi(cmp.Or(options["node-rank"], "0")); err == nil && n >= 0 {
			agent.NodeRank = n
		}
		if endpoint == "" && options["master-port"] == "" && agent.Nodes == 1 {
			return agent // recent releases then pick a free port
		}
		endpoint, port = cmp.Or(endpoint, options["master-addr"], "127.0.0.1"), cmp.Or(options["master-port"], staticPort)
	}
	if name, given, err := net.SplitHostPort(endpoint); err == nil {
		endpoint, port = name, given
	}
	if n, err := strconv.ParseUint(port, 10, 16); err == nil && n > 0 {
		agent.Master, agent.Port = facts.Host(facts.Clean(cmp.Or(strings.Trim(endpoint, "[]"), "localhost"))), uint16(n)
	}
	return agent
}

// waitingAgents makes a job of each agent that has no ranks: it is still in the rendezvous.
func (t *table) waitingAgents() (jobs [][]*process) {
	for _, p := range t.processes {
		// Ranks that multiprocessing starts get their variables too late for /proc to show them.
		mayBeRank := func(child *process) bool {
			return child.numbered() && child.placement != p.placement || child.stat.VirtualBytes >= smallestCUDAProcess
		}
		if p.agent != nil && !slices.ContainsFunc(slices.Collect(p.below), mayBeRank) {
			jobs = append(jobs, []*process{p})
		}
	}
	return jobs
}

// standInForRanks gives an agent the master that its ranks will get. Any number that it has is a node's, not a rank's.
func standInForRanks(p *facts.Process, agent facts.Agent) {
	p.Placement = facts.Placement{Rank: facts.Unknown, LocalRank: facts.Unknown, Nodes: agent.Nodes}
	if p.Env = maps.Clone(p.Env); p.Env != nil && agent.Port != 0 {
		p.Env["MASTER_ADDR"], p.Env["MASTER_PORT"] = string(agent.Master), strconv.Itoa(int(agent.Port))
	}
}
