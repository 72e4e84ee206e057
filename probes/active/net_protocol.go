package active

import (
	"bufio"
	"io"
	"time"

	"unstick/probes/facts"
)

// NetCommand is the hidden argument that makes the binary a worker of "unstick test net".
const NetCommand = "__net"

const (
	// netLease ends a worker whose lead has gone without closing the connection, as when a laptop sleeps.
	netLease = 30 * time.Second
	netRenew = netLease / 6
	// maxNetLine bounds a request or a reply. The largest is a node's interfaces, of which a Kubernetes node has hundreds.
	maxNetLine = 8 << 20
)

// netRequest is a line from the lead. One that asks for nothing is answered too, which shows that both ends live.
type netRequest struct {
	ID     int        `json:"id"`
	Look   *netLook   `json:"look,omitempty"`
	Listen *netListen `json:"listen,omitempty"`
	Call   *netCallee `json:"call,omitempty"`
}

type netLook struct {
	SlurmJob string `json:"slurm_job,omitempty"`
}

type netListen struct {
	Token     string        `json:"token"`
	Interface string        `json:"interface"`
	Address   facts.Address `json:"address"`
}

type netCallee struct {
	Name     facts.Host     `json:"name"`
	Endpoint facts.Endpoint `json:"endpoint"`
}

type netReply struct {
	ID      int             `json:"id"`
	Problem string          `json:"problem,omitempty"`
	Sight   *facts.NetSight `json:"sight,omitempty"`
	Own     facts.Lookup    `json:"own,omitzero"`
	Stack   string          `json:"stack,omitempty"` // the same for two workers in one network namespace
	Port    uint16          `json:"port,omitempty"`
	Call    facts.NetCall   `json:"call,omitzero"`
}

func netLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxNetLine)
	return lines
}
