package ras

import (
	"bufio"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/job"
	"unstick/probes/network"
)

const (
	defaultPort = 28028
	// gatherSeconds is how long NCCL waits for a process that it knows to be silent. Its default is 5.
	gatherSeconds = 1
	// answerLimit allows for that. A rank that has only just frozen holds the answer up for longer.
	answerLimit = 3 * time.Second
	// maxJSONRanks keeps a rank's RAS thread from formatting megabytes. Text is short at any size.
	maxJSONRanks = 1024
	maxAnswer    = 32 << 20
)

// Safe reports whether a release survives a query. In 2.26 one that reaches a rank in bootstrap kills it.
func Safe(v facts.Version) bool {
	return v.Before(2, 26) || v.Since(2, 28) || v.Since(2, 27) && v.Patch >= 3
}

// Client asks one job.
type Client struct {
	machine host.Machine
	job     facts.Job
	ports   []uint16
	json    bool
	refusal facts.RAS
}

// NewClient decides whether the job may be asked. logged has the releases in its logs, which may be other nodes'.
// It reads the job's files, and so blocks if their mount does.
func NewClient(m host.Machine, j facts.Job, logged []facts.Version) *Client {
	c := &Client{machine: m, job: j}
	if j.Denied {
		c.refusal.Obstacle = facts.RASOutOfReach
		return c
	}
	settings, _ := job.ReadSettings(m, j)
	for _, rank := range j.Ranks {
		if port := portOf(rank, settings); !slices.Contains(c.ports, port) {
			c.ports = append(c.ports, port)
		}
	}
	// Without a listener the libraries need not be read.
	if c.refusal = c.findListener(); c.refusal.Obstacle == facts.RASNotListening {
		return c
	}
	loaded := job.LoadedVersions(m, j)
	c.refusal, c.json = refusalOf(loaded, logged), j.Lead().World <= maxJSONRanks
	for _, v := range slices.Concat(loaded, logged) {
		c.json = c.json && (v.Since(2, 29) || v.Since(2, 28) && v.Patch >= 7)
	}
	return c
}

// refusalOf lets a query through only if the ranks' own release is known, and every release in sight is safe.
func refusalOf(loaded, logged []facts.Version) facts.RAS {
	all := slices.Concat(loaded, logged)
	if i := slices.IndexFunc(all, func(v facts.Version) bool { return v.Known() && !Safe(v) }); i >= 0 {
		return facts.RAS{Obstacle: facts.RASUnsafeVersion, Version: all[i]}
	}
	if len(loaded) == 0 || slices.Contains(all, facts.Version{}) {
		return facts.RAS{Obstacle: facts.RASUnknownVersion}
	}
	return facts.RAS{}
}

// portOf takes only the port from NCCL_RAS_ADDR. The address is that of the listener itself, so that no setting and
// no resolver can send us anywhere else.
func portOf(rank facts.Process, settings facts.Settings) uint16 {
	const name = "NCCL_RAS_ADDR"
	value := rank.Env[name]
	for _, file := range settings.Files {
		if value == "" {
			value = file.Values[name]
		}
	}
	if port, err := strconv.ParseUint(value[strings.LastIndexByte(value, ':')+1:], 10, 16); err == nil {
		return uint16(port)
	}
	return defaultPort
}

// findListener needs every listener on the port to be a rank's: NCCL shares it, and the kernel picks who gets a call.
func (c *Client) findListener() facts.RAS {
	found := facts.RAS{Obstacle: facts.RASNotListening}
	if !c.machine.Live() {
		return found
	}
	current := job.WithCurrentSockets(c.machine, c.job)
	for _, port := range c.ports {
		own, strangers := network.ListenersOn(c.machine, current, port)
		if len(own) > 0 && strangers == 0 {
			return facts.RAS{Listener: own[0]}
		} else if len(own) > 0 {
			found = facts.RAS{Obstacle: facts.RASSharedPort, Listener: own[0]}
		}
	}
	return found
}

// Willing is false if Ask would refuse at once.
func (c *Client) Willing() bool { return c.refusal.Obstacle == "" }

// Ask makes one query, and returns by the deadline.
func (c *Client) Ask(deadline time.Time) facts.RAS {
	if !c.Willing() {
		return c.refusal
	}
	got := c.findListener()
	if got.Obstacle != "" {
		return got
	}
	// The call could land in that rank's queue, and stay there.
	if slices.ContainsFunc(c.job.Ranks, func(p facts.Process) bool { return strings.EqualFold(p.State, "T") }) {
		got.Obstacle = facts.RASRankStopped
		return got
	}
	if limit := time.Now().Add(answerLimit); limit.Before(deadline) {
		deadline = limit
	}
	conn, err := c.dial(local(got.Listener), deadline)
	if err != nil {
		got.Obstacle = facts.RASOutOfReach
		return got
	}
	if conn != nil {
		defer conn.Close() //nolint:errcheck // all that matters has been read
		// Another job may have begun to listen since we looked.
		if again := c.findListener(); again.Obstacle != "" {
			return again
		}
		got.Report = c.query(conn, deadline)
	}
	if got.Report == nil {
		got.Obstacle = facts.RASNoAnswer
	}
	return got
}

func local(listener facts.Endpoint) facts.Endpoint {
	if listener.Address.IsUnspecified() && listener.Address.Is4() {
		listener.Address = facts.ParseAddress("127.0.0.1")
	} else if listener.Address.IsUnspecified() {
		listener.Address = facts.ParseAddress("::1")
	}
	return listener
}

// query gives nothing for an answer that is cut short, in which a rank could seem to be missing.
func (c *Client) query(conn net.Conn, deadline time.Time) *facts.RASReport {
	commands := "TIMEOUT " + strconv.Itoa(gatherSeconds) + "\n"
	if c.json {
		commands += "SET FORMAT json\n"
	}
	if conn.SetDeadline(deadline) != nil {
		return nil
	}
	if _, err := io.WriteString(conn, commands+"VERBOSE STATUS\n"); err != nil {
		return nil
	}
	var parser Parser
	answer := &io.LimitedReader{R: conn, N: maxAnswer}
	lines := bufio.NewScanner(answer)
	for lines.Scan() {
		parser.Read(lines.Bytes())
	}
	if reports := parser.Reports(); lines.Err() == nil && answer.N > 0 && len(reports) > 0 {
		return &reports[0]
	}
	return nil
}
