package ras

import (
	"net"
	"time"

	"unstick/probes/facts"
)

// dial connects from inside the job's network namespace. The error is for one that may not be entered, and a call
// that fails gives no connection.
func (c *Client) dial(to facts.Endpoint, deadline time.Time) (conn net.Conn, err error) {
	dialer := net.Dialer{Deadline: deadline}
	err = c.machine.InNetworkOf(c.job.PID, func() { conn, _ = dialer.Dial("tcp", to.String()) })
	return conn, err
}
