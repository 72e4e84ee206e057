// Package rendezvous reads where a job's ranks meet: what the master's name resolves to, and who holds its port.
// It never connects to the master. The only packets that it sends are questions to the job's own name server.
package rendezvous

import (
	"cmp"
	"net"
	"strconv"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/job"
)

// lookupLimit is for both names together, and well within the probe's time.
const lookupLimit = 1500 * time.Millisecond

// Read takes the job's view. subject is nil when the node runs none.
func Read(m host.Machine, subject *facts.Job) (facts.Rendezvous, error) {
	var found facts.Rendezvous
	if subject == nil || subject.Denied {
		return found, nil
	}
	if len(subject.Ranks) == 1 && subject.Ranks[0].Rank == facts.Unknown {
		found.Agent = job.ReadAgent(m, subject.PID)
	}
	name, port := masterOf(subject.Ranks)
	if found.Agent != nil {
		name, port = found.Agent.Master, found.Agent.Port
	}
	if name == "" || port == 0 {
		return found, nil
	}
	found.Port = port
	err := readPort(m, subject, &found)
	names := newResolver(m, subject.PID, time.Now().Add(lookupLimit))
	if len(found.Connected) > 0 {
		names.offline = "the job has reached its master, so no name server was asked"
	}
	found.Master = names.lookUp(name)
	if own := cmp.Or(HostName(m, subject.PID), subject.Ranks[0].Env["HOSTNAME"]); own != "" {
		found.Own = names.lookUp(facts.Host(facts.Printable(own)))
	}
	return found, err
}

func masterOf(ranks []facts.Process) (facts.Host, uint16) {
	for _, rank := range ranks {
		name, port := rank.Env["MASTER_ADDR"], rank.Env["MASTER_PORT"]
		if coordinator, itsPort, err := net.SplitHostPort(rank.Env["JAX_COORDINATOR_ADDRESS"]); err == nil {
			name, port = coordinator, itsPort
		}
		if n, err := strconv.ParseUint(port, 10, 16); err == nil && name != "" {
			return facts.Host(name), uint16(n)
		}
	}
	return "", 0
}
