package probes

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"unstick/probes/counters"
	"unstick/probes/facts"
	"unstick/probes/gds"
	"unstick/probes/gpu"
	"unstick/probes/host"
	"unstick/probes/job"
	"unstick/probes/kernel"
	"unstick/probes/logs"
	"unstick/probes/network"
	"unstick/probes/pcie"
	"unstick/probes/rdma"
	"unstick/probes/rendezvous"
	"unstick/probes/storage"
	"unstick/probes/system"
	"unstick/probes/usage"
)

// WorkerCommand is the hidden argument that makes the binary a worker.
const WorkerCommand = "__worker"

const (
	// sampleGap separates two samples. It is longer than TCP's first timeout, so a lost SYN shows as a resend.
	sampleGap = 1200 * time.Millisecond
	// watchGap is as often as NVML renews its averages.
	watchGap = time.Second
	// stallLimit is how long a file system or a driver may take to answer.
	stallLimit = 3 * time.Second
	// rescanLimit is the most log that is read a second time to see it move. Beyond it, its age must do.
	rescanLimit = 64 << 20
)

// request is what a worker reads from its standard input.
type request struct {
	Kinds      []facts.Kind     `json:"kinds,omitempty"`
	Subject    facts.Subject    `json:"subject"`
	Deadline   time.Time        `json:"deadline"`
	Choice     job.Choice       `json:"choice,omitzero"`
	Root       string           `json:"root,omitempty"`
	Job        *facts.Job       `json:"job,omitempty"`     // nil when the node runs none
	Storage    string           `json:"storage,omitempty"` // the directory that the user named
	Watch      bool             `json:"watch,omitempty"`   // go on sampling until standard input closes
	Signatures []logs.Signature `json:"signatures,omitempty"`
	Logged     RASClues         `json:"logged,omitzero"`   // from the logs that the user gave
	Consent    bool             `json:"consent,omitempty"` // only judge whether RAS may be asked
	Excerpt    *excerptRequest  `json:"excerpt,omitempty"`
}

type excerptRequest struct {
	File facts.LogFile `json:"file"`
	Line int           `json:"line"`
}

// excerptReach is how many lines the log view gets on each side of the evidence.
const excerptReach = 500

// Serve is the life of a worker: it reads one request, and streams facts until they are all sent or in closes.
func Serve(in io.Reader, out io.Writer) error {
	var w worker
	decoder := json.NewDecoder(in)
	if err := decoder.Decode(&w.request); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	encoder, err := facts.NewEncoder(out)
	if err != nil {
		return err
	}
	w.encoder, w.machine, w.scanned = encoder, host.At(w.Root), make(chan RASClues, 2)
	ended := make(chan struct{}, 2)
	go func() {
		_, _ = io.Copy(io.Discard, in)
		ended <- struct{}{}
	}()
	go func() {
		w.run()
		ended <- struct{}{}
	}()
	<-ended
	// A thread that is stuck in the kernel keeps the process, and with it the pipe, alive after its exit.
	if pipe, ok := out.(io.Closer); ok {
		return pipe.Close()
	}
	return nil
}

type worker struct {
	request
	machine host.Machine
	encoder *facts.Encoder
	scanned chan RASClues // from each of the two scans of the job's logs
}

func (w *worker) send(update facts.Snapshot) {
	update.Now = time.Now()
	_ = w.encoder.Encode(update) // the collector has gone, and its end of standard input with it
}

// run reads each kind of fact side by side, so that one blocked read holds up no other.
func (w *worker) run() {
	if w.Excerpt != nil {
		excerpt, err := logs.ReadAround(w.Excerpt.File, w.Excerpt.Line, excerptReach)
		w.send(facts.Snapshot{Logs: facts.Read("", time.Now(), facts.Logs{Excerpts: []facts.Excerpt{excerpt}}, err)})
	}
	var running sync.WaitGroup
	for _, kind := range w.Kinds {
		running.Go(func() { probes[kind](w) })
	}
	running.Wait()
}

var probes = map[facts.Kind]func(*worker){
	facts.KindJobs:       (*worker).jobs,
	facts.KindSettings:   (*worker).settings,
	facts.KindLogs:       (*worker).logs,
	facts.KindLinks:      (*worker).links,
	facts.KindSockets:    (*worker).sockets,
	facts.KindFirewall:   (*worker).firewall,
	facts.KindRendezvous: ofNode("the master's address", rendezvous.Read, func(n *facts.Node) *facts.Fact[facts.Rendezvous] { return &n.Rendezvous }),
	facts.KindRDMA:       ofNode("RDMA devices", rdma.Read, func(n *facts.Node) *facts.Fact[facts.RDMA] { return &n.RDMA }),
	facts.KindGPUs:       ofNode("NVML", gpu.Read, func(n *facts.Node) *facts.Fact[facts.GPUs] { return &n.GPUs }),
	facts.KindKernel:     ofNode("the kernel log", kernel.Read, func(n *facts.Node) *facts.Fact[facts.Kernel] { return &n.Kernel }),
	facts.KindPCIe:       ofNode("PCI devices", pcie.Read, func(n *facts.Node) *facts.Fact[facts.PCIe] { return &n.PCIe }),
	facts.KindCounters:   moving("network counters", counters.Read, func(n *facts.Node) *facts.Fact[facts.Counters] { return &n.Counters }),
	facts.KindLoad:       moving("NVML", gpu.ReadLoad, func(n *facts.Node) *facts.Fact[facts.Load] { return &n.Load }),
	facts.KindUsage:      moving("the job's use of processors and storage", usage.Read, func(n *facts.Node) *facts.Fact[facts.Usage] { return &n.Usage }),
	facts.KindGDS:        moving("cuFile and its drivers", gds.Read, func(n *facts.Node) *facts.Fact[facts.GDS] { return &n.GDS }),
	facts.KindRAS:        (*worker).ras,
	facts.KindBuilds:     ofNode("PyTorch's extension folders", job.ReadBuilds, func(n *facts.Node) *facts.Fact[facts.Builds] { return &n.Builds }),
	facts.KindStorage:    (*worker).storage,
	facts.KindSystem:     ofNode("the operating system", system.Read, func(n *facts.Node) *facts.Fact[facts.System] { return &n.System }),
}

// ofNode is the probe of a fact that is read once, and belongs to the node.
func ofNode[T any](source string, read func(host.Machine, *facts.Job) (T, error), field func(*facts.Node) *facts.Fact[T]) func(*worker) {
	return func(w *worker) {
		value, err := host.Within(stallLimit, func() (T, error) { return read(w.machine, w.Job) })
		var node facts.Node
		*field(&node) = facts.Read(source, time.Now(), value, err)
		w.send(w.Subject.OfNode(node))
	}
}

// moving is the probe of a node's fact that is judged by how it changes. A watch reads it until the first failure.
func moving[T any](source string, read func(host.Machine, *facts.Job) (T, error), field func(*facts.Node) *facts.Fact[T]) func(*worker) {
	return func(w *worker) {
		bounded := func() (T, error) { return host.Within(stallLimit, func() (T, error) { return read(w.machine, w.Job) }) }
		wrap := func(fact facts.Fact[T]) facts.Snapshot {
			var node facts.Node
			*field(&node) = fact
			return w.Subject.OfNode(node)
		}
		if !w.Watch {
			// Without a job nothing moves that matters, and in a capture nothing moves at all.
			sample(w, source, bounded, func(T) bool { return w.Job != nil && w.machine.Live() }, wrap)
			return
		}
		for range time.Tick(watchGap) {
			value, err := bounded()
			if err != nil {
				return
			}
			w.send(wrap(facts.Read(source, time.Now(), value, nil)))
		}
	}
}

// sample sends a fact, and if again says so, a second sample of it after the gap. The first is then sent as pending.
func sample[T any](w *worker, source string, read func() (T, error), again func(T) bool, wrap func(facts.Fact[T]) facts.Snapshot) {
	value, err := read()
	fact := facts.Read(source, time.Now(), value, err)
	if err != nil || again == nil || !again(value) || time.Until(w.Deadline) < sampleGap+sampleGap/4 {
		w.send(wrap(fact))
		return
	}
	fact.State = facts.Pending
	w.send(wrap(fact))
	time.Sleep(sampleGap)
	sample(w, source, read, nil, wrap)
}

func (w *worker) jobs() {
	choice := w.Choice
	read := func() (facts.Jobs, error) {
		jobs, err := job.Find(w.machine, choice)
		choice.Follow = jobs.Job()
		return jobs, err
	}
	sample(w, "/proc", read, func(jobs facts.Jobs) bool { return jobs.Chosen != 0 },
		func(f facts.Fact[facts.Jobs]) facts.Snapshot { return w.Subject.OfNode(facts.Node{Jobs: f}) })
}

func (w *worker) settings() {
	read := func() (facts.Settings, error) {
		return host.Within(stallLimit, func() (facts.Settings, error) {
			if w.Job == nil {
				return job.ReadNodeSettings(w.machine), nil
			}
			return job.ReadSettings(w.machine, *w.Job)
		})
	}
	sample(w, "nccl.conf and libnccl", read, nil,
		func(f facts.Fact[facts.Settings]) facts.Snapshot { return w.Subject.OfNode(facts.Node{Settings: f}) })
}

// storage has its own limits on each read, since a mount that does not answer is what it is there to find.
func (w *worker) storage() {
	sample(w, "the directory", func() (facts.Storage, error) { return storage.Read(w.machine, w.Job, w.Storage) }, nil,
		func(f facts.Fact[facts.Storage]) facts.Snapshot { return w.Subject.OfNode(facts.Node{Storage: f}) })
}

func (w *worker) links() {
	sample(w, "network interfaces", func() (facts.Links, error) { return network.ReadLinks(w.machine, w.Job) }, nil,
		func(f facts.Fact[facts.Links]) facts.Snapshot { return w.Subject.OfNetwork(facts.Network{Links: f}) })
}

func (w *worker) sockets() {
	read := func() (facts.Sockets, error) {
		sockets, err := network.ReadSockets(w.machine, job.WithCurrentSockets(w.machine, *w.Job))
		return network.Thin(sockets, *w.Job), err
	}
	sample(w, "TCP sockets", read, func(facts.Sockets) bool { return true },
		func(f facts.Fact[facts.Sockets]) facts.Snapshot {
			return w.Subject.OfNetwork(facts.Network{Sockets: f})
		})
}

func (w *worker) firewall() {
	read := func() (facts.Firewall, error) { return network.ReadFirewall(w.machine, *w.Job) }
	sample(w, "firewall rules", read, func(f facts.Firewall) bool { return len(f.Chains) > 0 },
		func(f facts.Fact[facts.Firewall]) facts.Snapshot {
			return w.Subject.OfNetwork(facts.Network{Firewall: f})
		})
}

func (w *worker) logs() {
	var inputs []logs.Input
	for _, output := range w.Job.Outputs {
		if output.Kind == facts.OutputFile {
			inputs = append(inputs, logs.Input{Name: string(output.Name), Path: string(output.Via), Found: true})
		}
	}
	// Stopping short of the deadline leaves time to send what was read.
	ctx, cancel := context.WithDeadline(context.Background(), w.Deadline.Add(-time.Until(w.Deadline)/10))
	defer cancel()
	read := func() (facts.Logs, error) {
		scanner, err := logs.NewScanner(w.Signatures)
		if err != nil {
			return facts.Logs{}, err
		}
		found, err := scanner.Scan(ctx, inputs, logs.Options{Stall: min(stallLimit, time.Until(w.Deadline)/2)})
		w.scanned <- cluesIn(found)
		return found, err
	}
	sample(w, "the job's logs", read, worthRescanning, func(f facts.Fact[facts.Logs]) facts.Snapshot { return facts.Snapshot{Logs: f} })
}

func worthRescanning(found facts.Logs) bool {
	var size int64
	for _, file := range found.Files {
		if size += file.Bytes; file.State == facts.TimedOut {
			return false
		}
	}
	return len(found.Files) > 0 && size <= rescanLimit
}
