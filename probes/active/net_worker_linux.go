package active

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/job"
	"unstick/probes/network"
	"unstick/probes/rdma"
	"unstick/probes/rendezvous"
)

// lookLimit is for each read of the node, any of which may block.
const lookLimit = 3 * time.Second

// netWorker is one node's part in the test.
type netWorker struct {
	machine   host.Machine
	view      atomic.Int64 // the process whose network it uses; 0 for its own
	listening atomic.Pointer[netListen]
}

// ServeNet answers the lead's requests until in closes or falls silent. Its listener closes with it.
func ServeNet(in io.Reader, out io.Writer) error { return serveNet(in, out, netLease) }

func serveNet(in io.Reader, out io.Writer, lease time.Duration) error {
	ctx, end := context.WithCancel(context.Background())
	defer end()
	expiry := time.AfterFunc(lease, end)
	defer expiry.Stop()
	var worker netWorker
	var writing sync.Mutex
	failed := make(chan error, 1)
	go func() {
		lines := netLines(in)
		for lines.Scan() {
			var request netRequest
			if err := json.Unmarshal(lines.Bytes(), &request); err != nil {
				failed <- fmt.Errorf("reading a request: %w", err)
				return
			}
			expiry.Reset(lease)
			go func() {
				reply := worker.answer(ctx, request)
				reply.ID = request.ID
				writing.Lock()
				defer writing.Unlock()
				_ = json.NewEncoder(out).Encode(reply) // the lead has gone, and in will close
			}()
		}
		failed <- lines.Err()
	}()
	select {
	case <-ctx.Done():
		return errors.New("the lead has fallen silent")
	case err := <-failed:
		return err
	}
}

func (w *netWorker) answer(ctx context.Context, request netRequest) (reply netReply) {
	var err error
	switch {
	case request.Look != nil:
		reply, err = w.look(*request.Look)
	case request.Listen != nil:
		reply.Port, err = w.listen(ctx, request.Listen)
	case request.Call != nil:
		reply.Call, err = w.call(ctx, *request.Call)
	}
	if err != nil {
		reply.Problem = facts.Clean(err.Error())
	}
	return reply
}

// findJob passes over other users' jobs, whose settings cannot be read and are not the user's concern.
func (w *netWorker) findJob(slurmJob string) *facts.Job {
	jobs, _ := host.Within(lookLimit, func() (facts.Jobs, error) { return job.Find(w.machine, job.Choice{}) })
	meant := slices.DeleteFunc(jobs.List, func(j facts.Job) bool { return j.Denied || slurmJob != "" && j.SlurmJob != slurmJob })
	if len(meant) > 1 {
		meant = slices.DeleteFunc(meant, func(j facts.Job) bool { return j.Namespace != jobs.Namespace })
	}
	if len(meant) != 1 {
		return nil
	}
	return &meant[0]
}

func readWithin[T any](source string, read func() (T, error)) facts.Fact[T] {
	value, err := host.Within(lookLimit, read)
	return facts.Read(source, time.Now(), value, err)
}

func (w *netWorker) look(request netLook) (netReply, error) {
	m, sight := w.machine, new(facts.NetSight)
	running := w.findJob(request.SlurmJob)
	if running != nil && m.InNetworkOf(running.PID, func() {}) != nil {
		running, sight.Outside = nil, true
	}
	w.view.Store(int64(running.View()))
	name, _ := os.Hostname()
	name = cmp.Or(rendezvous.HostName(m, running.View()), name)
	node, namespace := &sight.Node, uint64(0)
	node.Host = facts.Host(facts.Printable(name))

	var seen facts.Network
	var own facts.Lookup
	var reading sync.WaitGroup
	reading.Go(func() {
		seen.Links = readWithin("network interfaces", func() (facts.Links, error) { return network.ReadLinks(m, running) })
	})
	reading.Go(func() {
		node.RDMA = readWithin("RDMA devices", func() (facts.RDMA, error) { return rdma.Read(m, running) })
	})
	reading.Go(func() { own = w.lookUp(node.Host) })
	reading.Go(func() {
		files, _ := ReadOwnFiles(lookLimit)
		sight.Idle.Files = append([]facts.ConfFile{NetSettings("the node's environment", lookLimit)}, files.Files...)
	})
	if running != nil {
		namespace = running.Namespace
		node.Jobs = facts.Read("/proc", time.Now(), facts.Jobs{List: []facts.Job{*running}, Chosen: running.PID}, nil)
		reading.Go(func() {
			node.Settings = readWithin("nccl.conf", func() (facts.Settings, error) { return job.ReadSettings(m, *running) })
		})
		reading.Go(func() {
			seen.Sockets = readWithin("TCP sockets", func() (facts.Sockets, error) { return network.ReadSockets(m, *running) })
		})
	}
	reading.Wait()
	if seen.Links.State != facts.OK {
		return netReply{}, errors.New("its interfaces could not be read: " + seen.Links.Reason)
	}
	node.Networks = map[uint64]facts.Network{namespace: seen}
	reply := netReply{Sight: sight, Own: own}
	if boot, inode := host.Text("/proc/sys/kernel/random/boot_id"), m.NetworkOf(cmp.Or(running.View(), os.Getpid())); boot != "" && inode != 0 {
		reply.Stack = fmt.Sprint(boot, " ", inode)
	}
	return reply, nil
}

func (w *netWorker) lookUp(name facts.Host) facts.Lookup {
	found, err := host.Within(lookLimit, func() (facts.Lookup, error) { return rendezvous.LookUp(w.machine, int(w.view.Load()), name), nil })
	if err != nil {
		return facts.Lookup{Name: name, Unasked: "the lookup timed out"}
	}
	return found
}

// inNetwork runs use where new sockets belong to the job's network namespace.
func (w *netWorker) inNetwork(use func()) error {
	return w.machine.InNetworkOf(int(w.view.Load()), use)
}

// scoped gives a link-local address the interface without which it means nothing.
func scoped(at facts.Endpoint, link string) string {
	address := at.Address.Addr
	if address.IsLinkLocalUnicast() {
		address = address.WithZone(link)
	}
	return netip.AddrPortFrom(address, at.Port).String()
}

func (w *netWorker) listen(ctx context.Context, request *netListen) (uint16, error) {
	if request.Token == "" || !request.Address.IsValid() || request.Address.IsUnspecified() || !w.listening.CompareAndSwap(nil, request) {
		return 0, errors.New("a worker listens once, on one address and with a token")
	}
	var config net.ListenConfig
	config.SetMultipathTCP(false) // NCCL's sockets are plain
	var listener net.Listener
	var err error
	denied := w.inNetwork(func() {
		listener, err = config.Listen(ctx, "tcp", scoped(facts.Endpoint{Address: request.Address}, request.Interface))
	})
	if err = cmp.Or(denied, err); err != nil {
		return 0, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go answerCalls(listener, request.Token)
	return listener.Addr().(*net.TCPAddr).AddrPort().Port(), nil
}

func (w *netWorker) call(ctx context.Context, callee netCallee) (call facts.NetCall, err error) {
	own := w.listening.Load()
	if own == nil {
		return call, errors.New("a worker listens before it calls")
	}
	name := make(chan facts.Lookup, 1)
	go func() { name <- w.lookUp(callee.Name) }()
	err = w.inNetwork(func() {
		// Whatever has that port here is not our listener, and may be a job's.
		if route := network.RouteTo(callee.Endpoint.Address); route != nil && route.Local {
			call.Outcome = facts.CallOwnAddress
			return
		}
		call = placeCall(ctx, scoped(callee.Endpoint, own.Interface), own.Token)
		call.Route = network.RouteTo(callee.Endpoint.Address) // by now it shows whether the next hop answers
	})
	call.Name = <-name
	return call, err
}
