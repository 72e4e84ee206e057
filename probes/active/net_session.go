package active

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"
)

var (
	errWorkerGone   = errors.New("its worker ended during the test")
	errWorkerSilent = errors.New("its worker did not answer in time")
)

// netSession is the lead's end of the connection to one worker. Several goroutines may ask at once.
type netSession struct {
	conn     io.ReadWriteCloser
	ended    chan struct{}
	requests chan netRequest

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan netReply
}

func newNetSession(conn io.ReadWriteCloser) *netSession {
	s := &netSession{conn: conn, ended: make(chan struct{}), requests: make(chan netRequest), waiting: map[int]chan netReply{}}
	go s.read()
	go s.write()
	return s
}

// read passes over whatever is no reply, such as a line from a login script.
func (s *netSession) read() {
	defer close(s.ended)
	for lines := netLines(s.conn); lines.Scan(); {
		var reply netReply
		if json.Unmarshal(lines.Bytes(), &reply) != nil {
			continue
		}
		s.mu.Lock()
		if asker := s.waiting[reply.ID]; asker != nil {
			asker <- reply
			delete(s.waiting, reply.ID)
		}
		s.mu.Unlock()
	}
}

// write also renews the worker's lease. A write that fails shows as a reply that never comes.
func (s *netSession) write() {
	for encoder := json.NewEncoder(s.conn); ; {
		select {
		case request := <-s.requests:
			_ = encoder.Encode(request)
		case <-time.After(netRenew):
			_ = encoder.Encode(netRequest{})
		case <-s.ended:
			return
		}
	}
}

func (s *netSession) ask(ctx context.Context, limit time.Duration, request netRequest) (netReply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errWorkerSilent)
	defer cancel()
	replies := make(chan netReply, 1)
	s.mu.Lock()
	s.lastID++
	request.ID, s.waiting[s.lastID] = s.lastID, replies
	s.mu.Unlock()
	for requests := s.requests; ; {
		select {
		case requests <- request:
			requests = nil
		case reply := <-replies:
			return reply, nil
		case <-s.ended:
			return netReply{}, errWorkerGone
		case <-ctx.Done():
			return netReply{}, context.Cause(ctx)
		}
	}
}
