package rendezvous

import (
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// LookUp resolves a name as a process would, or as this one would if pid is 0.
func LookUp(m host.Machine, pid int, name facts.Host) facts.Lookup {
	return newResolver(m, pid, time.Now().Add(lookupLimit)).lookUp(name)
}

// HostName gives the name that a process has for its node. It is empty if pid is 0, or that takes root.
func HostName(m host.Machine, pid int) string { return hostNameOf(m, pid) }
