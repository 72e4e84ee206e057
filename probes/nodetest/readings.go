package nodetest

import (
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"unstick/probes/facts"
)

const (
	sampleGap = 1200 * time.Millisecond
	// age is how long the job has run at the first reading.
	age = 3 * time.Hour

	fileRate    = 4e6 // bytes a second that the job reads from NFS
	chatterRate = 2e4 // and that any interface with an address moves
)

// linkEvents are those that every interface has.
var linkEvents = []string{"rx_errors", "tx_errors", "rx_dropped", "carrier_changes"}

// elapsed is the time from the first reading to a later one.
func elapsed(reading int) time.Duration {
	if reading == 0 {
		return 0
	}
	return sampleGap + time.Duration(reading-1)*time.Second
}

// jitter lies between -1 and 1, and is the same in every run.
func jitter(key string, reading int) float64 {
	return 2*rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(key))), uint64(reading))).Float64() - 1
}

// worked is the seconds of work that a device has done since the first reading. Collectives keep all devices in step,
// so most of the jitter is shared.
func worked(key string, reading int) (seconds float64) {
	for i := 1; i <= reading; i++ {
		seconds += (elapsed(i) - elapsed(i-1)).Seconds() * (1 + 0.05*jitter("", i) + 0.01*jitter(key, i))
	}
	return seconds
}

// total is a count that has risen at that rate since the job began.
func total(rate float64, key string, reading int) uint64 {
	return uint64(rate * (age.Seconds() + worked(key, reading)))
}

func traffic(sent, received float64, packet int, key string, reading int) facts.Traffic {
	t := facts.Traffic{Sent: total(sent, key, reading) &^ 3, Received: total(received, key+" in", reading) &^ 3}
	t.SentPackets, t.ReceivedPackets = t.Sent/uint64(packet), t.Received/uint64(packet)
	return t
}

func (d *device) events(reading int, names ...[]string) facts.Events {
	events := facts.Events{}
	for _, name := range slices.Concat(names...) {
		// No two ports have the same past, nor quite the same rate.
		c := d.network.Events[name]
		events[name] = uint64(c.Total*(1+0.5*jitter(d.seed(), 0)) + c.Rise*(1+0.2*jitter(d.seed()+name, 0))*worked(d.seed(), reading))
	}
	return events
}

func (n *node) hardwareCounters(d *device) []string {
	names := n.Counters[d.part.Driver]
	if d.network.Layer == facts.Ethernet {
		return slices.Concat(names.Hardware, names.RoCE)
	}
	return names.Hardware
}

func (n *node) portCounters(d *device, reading int) facts.PortCounters {
	const packet = 4096
	sent, received := d.network.Moves*1e9, d.network.Moves*1e9
	if d.network.NFS && d.network.Layer == facts.InfiniBand { // IPoIB shows in the port's counters too
		sent, received = sent+chatterRate, received+fileRate
	}
	return facts.PortCounters{
		Adapter: d.RDMA, Number: 1, Traffic: traffic(sent, received, packet, d.seed(), reading),
		Events: d.events(reading, n.Counters[d.part.Driver].Port, n.hardwareCounters(d)),
	}
}

func (n *node) linkCounters(d *device, reading int) facts.LinkCounters {
	var sent, received float64
	if d.Address.IsValid() {
		sent, received = chatterRate, chatterRate
	}
	if d.RDMA == "" {
		sent, received = sent+d.network.Moves*1e9, received+d.network.Moves*1e9
	}
	if d.network.NFS && d.Address.IsValid() {
		received += fileRate
	}
	names := [][]string{linkEvents}
	if d.network.Layer == facts.Ethernet {
		names = append(names, n.Counters[d.part.Driver].Ethtool)
	}
	return facts.LinkCounters{Name: d.Interface, Traffic: traffic(sent, received, d.mtu(), d.seed(), reading), Events: d.events(reading, names...)}
}

// counters keeps the adapters' order, and leaves out the events that the reader passes over.
func (n *node) counters(adapters []facts.Adapter, reading int) (c facts.Counters) {
	unread := func(name string, _ uint64) bool { return facts.MeaningOf(name) == "" }
	for _, adapter := range adapters {
		port := n.portCounters(n.adapter(adapter.Name), reading)
		maps.DeleteFunc(port.Events, unread)
		c.Ports = append(c.Ports, port)
	}
	for _, d := range n.interfaces() {
		link := n.linkCounters(d, reading)
		maps.DeleteFunc(link.Events, unread)
		c.Links = append(c.Links, link)
	}
	return c
}

// load has each working GPU at its power cap, where no two hold quite the same clock.
func (n *node) load(reading int) (l facts.Load) {
	for _, d := range n.gpus() {
		model := d.part.GPU
		g := facts.GPULoad{Bus: d.bus, LimitWatts: model.Watts, DefaultWatts: model.Watts, MaxClock: model.Clock, Link: d.link}
		if g.Link.Speed == 0 { // NVML sees the link that a hypervisor hides
			best := d.part.Link
			g.Link = facts.PCILink{Speed: best.speed, Width: best.width, MaxSpeed: best.speed, MaxWidth: best.width}
		}
		g.Watts, g.Celsius, g.Clock, g.Reasons = model.Watts/15, 34, 210, facts.ClockIdle
		if own, now := jitter(d.seed(), 0), jitter(d.seed(), reading+1); !d.Spare {
			g.Busy, g.MemoryBusy, g.Celsius, g.Reasons = 100-int(1.5+1.5*now), int(38+4*now), int(66+6*own), facts.ClockPowerCap
			g.Watts = int(float64(model.Watts) * (0.97 + 0.03*now))
			g.Clock = int(float64(model.ClockUnderCap)*(1-0.02*own+0.01*now)) / 15 * 15
		}
		if n.Job.NVLink != "" {
			g.NVLinkSent, g.NVLinkErrors = total(n.Job.Moves*1e9, d.seed(), reading), uint64(max(0, 9*jitter(d.seed(), 0)))
		}
		l.GPUs = append(l.GPUs, g)
	}
	return l
}

// usage leaves the ranks free to run anywhere, as torchrun does.
func (n *node) usage(reading int) facts.Usage {
	u := facts.Usage{Online: n.online(), NUMA: map[int]facts.CPUSet{}, Sockets: map[int]int{}}
	for i, cpus := range n.CPU.NUMA {
		u.NUMA[i], u.Sockets[i] = cpus, n.socketOf(i)
	}
	for rank, d := range n.working() {
		spent := func(share float64) time.Duration {
			return time.Duration(total(share*float64(time.Second), d.seed(), reading))
		}
		u.Ranks = append(u.Ranks, facts.RankUsage{PID: n.pid(rank), CPUs: u.Online, Written: rankWritten, Ran: spent(0.9), Queued: spent(0.002)})
	}
	for _, d := range n.those(func(d *device) bool { return d.Address.Contains(n.NFS) }) {
		u.Mounts = []facts.MountUsage{{
			Point: "/data", Type: "nfs4", Server: facts.Address{Addr: n.NFS}, Client: facts.Address{Addr: d.Address.Addr()},
			Read: total(fileRate, "nfs", reading), Written: total(chatterRate/2, "nfs", reading),
		}}
	}
	return u
}
