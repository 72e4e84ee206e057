package cluster

import (
	"context"
	"errors"
	"io"

	"unstick/probes/facts"
)

// Dial runs unstick with one hidden command on a target, and sends the binary first if it must. The connection is the
// command's standard input and output. Closing it, or the end of ctx, leaves nothing running and no file behind.
// progress hears each change of the contact, a failure included. TODO reach
func Dial(_ context.Context, _ Launcher, _ facts.Host, _ string, _ func(facts.Contact)) (io.ReadWriteCloser, error) {
	return nil, errors.ErrUnsupported
}
