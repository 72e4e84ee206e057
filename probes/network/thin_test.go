package network

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"unstick/probes/facts"
)

func TestThinKeepsWhatRulesLookFor(t *testing.T) {
	at := func(host int, port uint16) facts.Endpoint {
		return facts.Endpoint{Address: facts.ParseAddress(fmt.Sprint("10.0.0.", host)), Port: port}
	}
	idle := func(local, remote facts.Endpoint) facts.Socket {
		return facts.Socket{PID: 7, State: facts.Established, Local: local, Remote: remote, SinceAck: time.Hour}
	}
	job := facts.Job{Ranks: []facts.Process{{PID: 7, Env: map[string]string{"MASTER_PORT": "59000"}}}}
	sockets := facts.Sockets{FirstEphemeral: 32768, LastEphemeral: 60999}
	for port := range uint16(manySockets) {
		sockets.List = append(sockets.List, idle(at(1, 40000+port), at(2, 50000+port)))
	}
	if short := Thin(sockets, job); len(short.List) != manySockets {
		t.Errorf("a list within the limit has shrunk to %d", len(short.List))
	}
	stalled, busy, otherRank := idle(at(1, 33001), at(2, 33001)), idle(at(1, 33002), at(2, 33002)), idle(at(1, 33003), at(2, 33003))
	stalled.Resends, busy.SentPackets, busy.SinceAck, otherRank.PID = 5, 9, time.Second, 8
	lastHeard := idle(at(1, 33004), at(2, 33004))
	lastHeard.SinceAck = time.Minute
	telling := []facts.Socket{
		stalled, busy, otherRank, lastHeard,
		{PID: 7, State: facts.Listening, Local: at(1, 34000)},
		{PID: 7, State: facts.Connecting, Local: at(1, 34001), Remote: at(2, 34001)},
		idle(at(1, 34000), at(2, 34002)), // accepted
		idle(at(1, 34003), at(1, 34000)), // to its own proxy
		idle(at(1, 34004), at(2, 59000)), // to the master
		idle(at(1, 34005), at(3, 34005)), // to another peer
	}
	sockets.List = append(sockets.List, telling...)
	thin := Thin(sockets, job)
	for _, socket := range telling {
		if !slices.Contains(thin.List, socket) {
			t.Errorf("lost %+v", socket)
		}
	}
	if len(thin.List) > len(telling)+idleKept || len(thin.List)+thin.Omitted[7] != len(sockets.List) {
		t.Errorf("kept %d of %d, and counted %v", len(thin.List), len(sockets.List), thin.Omitted)
	}
}
