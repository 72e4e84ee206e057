package network

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"unstick/probes/facts"
)

const (
	// manySockets is more than a node's ranks hold unless each is connected to all others.
	manySockets = 4096
	// idleAfter is several times the gap between two samples.
	idleAfter = 5 * time.Second
	// idleKept is how many connections of a kind stand for the rest.
	idleKept = 2
)

// Thin shortens a long list by counting most idle connections. It keeps every socket that listens, connects, is in
// trouble or carries data, and of the others those last heard from, for each rank, peer and service.
func Thin(sockets facts.Sockets, job facts.Job) facts.Sockets {
	if len(sockets.List) <= manySockets {
		return sockets
	}
	listens := map[facts.Endpoint]bool{}
	for _, s := range sockets.List {
		if s.State == facts.Listening {
			listens[s.Local] = true
		}
	}
	master, _ := strconv.ParseUint(job.Lead().Env["MASTER_PORT"], 10, 16)
	// service drops a port that only tells one connection from the next.
	service := func(end facts.Endpoint) facts.Endpoint {
		if !listens[end] && end.Port != uint16(master) && end.Port >= sockets.FirstEphemeral && end.Port <= sockets.LastEphemeral {
			end.Port = 0
		}
		return end
	}
	type kind struct {
		pid           int
		local, remote facts.Endpoint
	}
	idle := map[kind][]int{}
	for i, s := range sockets.List {
		carriesData := s.SentPackets+s.ReceivedPackets > 0 && s.SinceAck < idleAfter
		// Both ends of a rank's call to its own proxy thread are needed to recognise it.
		toProxy := s.Local.Address == s.Remote.Address && (listens[s.Local] || listens[s.Remote])
		if s.State == facts.Established && s.Resends+s.SendQueue+s.RecvQueue == 0 && !carriesData && !toProxy {
			key := kind{s.PID, service(s.Local), service(s.Remote)}
			idle[key] = append(idle[key], i)
		}
	}
	omitted := make([]bool, len(sockets.List))
	for _, alike := range idle {
		slices.SortStableFunc(alike, func(a, b int) int { return cmp.Compare(sockets.List[a].SinceAck, sockets.List[b].SinceAck) })
		for _, i := range alike[min(idleKept, len(alike)):] {
			omitted[i] = true
		}
	}
	all := sockets.List
	sockets.List, sockets.Omitted = nil, map[int]int{}
	for i, s := range all {
		if omitted[i] {
			sockets.Omitted[s.PID]++
		} else {
			sockets.List = append(sockets.List, s)
		}
	}
	return sockets
}
