package rules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

const oddGPU0, oddNIC0 = "0000:1b:00.0", "0000:18:00.0" // of hgx-h100-ib

type nodeChange func(*facts.Node)

func inSamples[T any](fact facts.Fact[T], change func(*T)) {
	for i := range fact.Samples {
		change(&fact.Samples[i].Value)
	}
}

func withKernel(n *facts.Node) { inSamples(n.System, func(s *facts.System) { s.Kernel = "4.18.0" }) }

func withPort(adapter string, change func(*facts.Port)) nodeChange {
	return func(n *facts.Node) {
		inSamples(n.RDMA, func(r *facts.RDMA) {
			for _, a := range r.Adapters {
				if a.Name == adapter || adapter == "" {
					change(&a.Ports[0])
				}
			}
		})
	}
}

func withLoad(change func(*facts.GPULoad)) nodeChange {
	return func(n *facts.Node) {
		inSamples(n.Load, func(l *facts.Load) {
			for i := range l.GPUs {
				change(&l.GPUs[i])
			}
		})
	}
}

func withVariable(name, value string) nodeChange {
	return func(n *facts.Node) {
		inSamples(n.Jobs, func(j *facts.Jobs) {
			for _, p := range j.Job().Ranks {
				p.Env[name] = strings.ReplaceAll(value, "HOST", string(n.Host))
			}
		})
	}
}

func withWidth(bus string, width int) nodeChange {
	return func(n *facts.Node) { n.PCIe.Latest().At(bus).Link.Width = width }
}

func withoutDevice(bus string) nodeChange {
	return func(n *facts.Node) {
		inSamples(n.PCIe, func(p *facts.PCIe) {
			p.Devices = slices.DeleteFunc(p.Devices, func(d facts.PCIDevice) bool { return d.BusID == bus })
		})
		inSamples(n.GPUs, func(g *facts.GPUs) {
			g.List = slices.DeleteFunc(g.List, func(g facts.GPU) bool { return g.Bus == bus })
		})
		inSamples(n.RDMA, func(r *facts.RDMA) {
			r.Adapters = slices.DeleteFunc(r.Adapters, func(a facts.Adapter) bool { return a.BusID == bus })
		})
	}
}

func withLinks(change func(*facts.Link)) nodeChange {
	return func(n *facts.Node) {
		for _, network := range n.Networks {
			inSamples(network.Links, func(l *facts.Links) {
				for i := range l.List {
					change(&l.List[i])
				}
			})
		}
	}
}

// inSubnet also ends the node's connections, which would show that it is routed.
func inSubnet(bits int) nodeChange {
	return func(n *facts.Node) {
		withLinks(func(l *facts.Link) {
			for i := range l.Addresses {
				l.Addresses[i].Bits = bits
			}
		})(n)
		for _, network := range n.Networks {
			inSamples(network.Sockets, func(s *facts.Sockets) {
				s.List = slices.DeleteFunc(s.List, func(s facts.Socket) bool { return s.State == facts.Established })
			})
		}
	}
}

func together(changes ...nodeChange) nodeChange {
	return func(n *facts.Node) {
		for _, change := range changes {
			change(n)
		}
	}
}

// encodedNodes spares each case the files that a fleet is read from.
var encodedNodes = map[string][]byte{}

func fiveNodes(t *testing.T, name string) (nodes []facts.Snapshot) {
	t.Helper()
	var err error
	if encodedNodes[name] == nil {
		encodedNodes[name], err = json.Marshal(nodetest.Fleet(t, name, 5))
	}
	if err = errors.Join(err, json.Unmarshal(encodedNodes[name], &nodes)); err != nil {
		t.Fatal(err)
	}
	return nodes
}

var loadBook = sync.OnceValues(playbooks.Load)

func fleetOf(t testing.TB, symptom string, nodes []facts.Snapshot) *Fleet {
	t.Helper()
	book, err := loadBook()
	if err != nil {
		t.Fatal(err)
	}
	return NewFleet(book, facts.Join(nodes), symptom)
}

func TestOddNode(t *testing.T) {
	halfRate := func(p *facts.Port) { p.Rate = "200 Gb/sec (4X HDR)" }
	down := func(p *facts.Port) { p.State, p.Physical = facts.PortDown, "Polling" }
	lowClock := withLoad(func(g *facts.GPULoad) { g.Clock /= 2 })
	fewerRanks := func(n *facts.Node) { inSamples(n.Jobs, func(j *facts.Jobs) { j.Job().Ranks = j.Job().Ranks[1:] }) }
	for _, test := range []struct {
		name, node, symptom string
		changed             int // of five nodes, the last so many; one if left out
		change, others      nodeChange
		differs, cause      string
	}{
		{name: "kernel", change: withKernel, differs: "Kernel"},
		{name: "a minority of two", changed: 2, change: withKernel, differs: "Kernel"},
		{name: "driver", change: func(n *facts.Node) { n.GPUs.Latest().Module = "470.1" }, differs: "GPU driver"},
		{name: "CUDA", change: func(n *facts.Node) { n.System.Latest().CUDA = "11.1" }, differs: "CUDA"},
		{name: "NCCL", symptom: initHang, change: func(n *facts.Node) { n.Settings.Latest().Version = facts.ParseVersion("2.9.9") }, differs: "NCCL"},
		{name: "OFED", change: func(n *facts.Node) { n.RDMA.Latest().OFED = "4.9" }, differs: "OFED"},
		{name: "firmware", change: func(n *facts.Node) { n.RDMA.Latest().Adapters[0].Firmware = "1.2.3" }, differs: "MT4129 firmware"},
		{name: "nothing read", change: func(n *facts.Node) { *n = facts.Node{Host: n.Host} }},
		{name: "variables denied", change: func(n *facts.Node) {
			inSamples(n.Jobs, func(j *facts.Jobs) {
				for i := range j.Job().Ranks {
					j.Job().Ranks[i].Env = nil
				}
			})
		}},
		{name: "the bus not read", change: together(withKernel, func(n *facts.Node) { n.PCIe = facts.Fact[facts.PCIe]{} }), differs: "Kernel"},
		{name: "a harmless setting", change: withVariable("NCCL_IB_TIMEOUT", "23"), differs: "NCCL_IB_TIMEOUT"},
		{name: "a costly setting", change: withVariable("NCCL_PROTO", "LL"), differs: "NCCL_PROTO", cause: "likely " + forcedAlgorithm},
		{name: "a costly setting in a hang", symptom: runHang, change: withVariable("CUDA_LAUNCH_BLOCKING", "1"), differs: "CUDA_LAUNCH_BLOCKING"},
		{name: "a file for each node", changed: 5, change: withVariable("NCCL_DEBUG_FILE", "/logs/HOST")},
		{name: "one node without its file", change: func(*facts.Node) {}, others: withVariable("NCCL_TOPO_FILE", "/etc/HOST.xml"), differs: "NCCL_TOPO_FILE"},
		{name: "interface", change: withLinks(func(l *facts.Link) { l.Name = strings.Replace(l.Name, "enp41", "enp42", 1) }), differs: "Interface"},
		{name: "MTU", change: withLinks(func(l *facts.Link) { l.MTU = 1400 }), differs: "MTU"},
		{name: "the MTU of an unused bridge", change: withLinks(func(l *facts.Link) {
			if l.Name == "docker0" {
				l.MTU = 1400
			}
		})},
		{name: "subnet", change: inSubnet(24), differs: traitSubnet},
		{name: "two racks", changed: 2, change: inSubnet(24)},
		{name: "a routed node", change: withLinks(func(l *facts.Link) {
			for i := range l.Addresses {
				l.Addresses[i].Bits = 30
			}
		})},
		{name: "GID", node: "h100-roce", symptom: runHang, change: withPort("", func(p *facts.Port) {
			for i := range p.GIDs {
				p.GIDs[i].Version = 1
			}
		}), differs: traitGID, cause: "possible " + rdmaWrongGID},
		{name: "a GID at another index", node: "h100-roce", symptom: runHang, change: withPort("", func(p *facts.Port) {
			for i := range p.GIDs {
				p.GIDs[i].Index += 2 * (p.GIDs[i].Index / 2)
			}
		})},
		{name: "all rails slower", change: withPort("", halfRate), differs: traitRails, cause: "confirmed " + linkDegraded},
		{name: "a slower TCP link", node: "cloud-vm", change: withLinks(func(l *facts.Link) { l.Speed /= 2 }), differs: traitTCPLinks, cause: "confirmed " + linkDegraded},
		{name: "a slower rail in a hang", symptom: runHang, change: withPort("mlx5_0", halfRate), differs: traitRails},
		{name: "one faster node", change: func(*facts.Node) {}, others: withPort("", halfRate), differs: traitRails},
		{name: "a slower storage port", change: withPort("mlx5_1", func(p *facts.Port) { p.Rate = "100 Gb/sec (4X EDR)" })},
		{name: "a rail down", change: withPort("mlx5_0", down), differs: "Active RDMA ports, " + traitRails, cause: "confirmed " + rdmaPortDown},
		{name: "a storage port down", change: withPort("mlx5_1", down), differs: "Active RDMA ports"},
		{name: "a lost adapter", change: withoutDevice(oddNIC0), differs: "RDMA adapters, Active RDMA ports, " + traitRails, cause: "confirmed " + rdmaNoDevice},
		{name: "a lost GPU", symptom: initHang, change: together(withoutDevice(oddGPU0), fewerRanks), differs: traitGPUs, cause: "likely " + gpuFault},
		{name: "a lost GPU that is not missed", symptom: initHang, change: withoutDevice(oddGPU0), differs: traitGPUs},
		{name: "a narrow NIC", change: withWidth(oddNIC0, 8), differs: traitNICLink, cause: "confirmed pcie.link-degraded"},
		{name: "a narrow NIC that suffices", change: together(withPort("", halfRate), withWidth(oddNIC0, 8)), others: withPort("", halfRate), differs: traitNICLink},
		{name: "a narrow GPU", change: withWidth(oddGPU0, 4), differs: traitGPUWidth, cause: "likely pcie.link-degraded"},
		{name: "a slow link under load", change: withLoad(func(g *facts.GPULoad) { g.Link.Speed = 2.5 }), differs: traitGPUSpeed, cause: "likely pcie.link-degraded"},
		{name: "an idle node", change: withLoad(func(g *facts.GPULoad) { g.Busy, g.Clock, g.Link.Speed = 0, 345, 2.5 })},
		{name: "a VM's own bus ids", node: "aws-p5", change: func(n *facts.Node) {
			for i := range n.PCIe.Latest().Devices {
				device := &n.PCIe.Latest().Devices[i]
				device.BusID, device.Link.Width = "abcd"+device.BusID[4:], 1
			}
		}},
		{name: "a low clock", change: lowClock, differs: traitClock, cause: "likely " + gpuThrottled},
		{name: "the spread between chips", change: withLoad(func(g *facts.GPULoad) { g.Clock -= g.Clock / 10 })},
		{name: "the only node that computes", change: func(*facts.Node) {}, others: withLoad(func(g *facts.GPULoad) { g.Clock, g.Watts, g.Reasons = 2*g.Clock, 120, 0 })},
		{name: "a low power limit", change: withLoad(func(g *facts.GPULoad) { g.LimitWatts = 400 }), differs: traitPower, cause: "likely " + gpuThrottled},
		{name: "an NVLink fewer", change: func(n *facts.Node) { n.GPUs.Latest().List[2].NVLinks.Up-- }, differs: traitNVLinks, cause: "likely " + gpuNVLinkDown},
	} {
		t.Run(test.name, func(t *testing.T) {
			nodes := fiveNodes(t, cmp.Or(test.node, "hgx-h100-ib"))
			var changed []string
			for i := range nodes {
				if node := &nodes[i].Nodes[0]; i >= len(nodes)-max(1, test.changed) {
					test.change(node)
					changed = append(changed, string(node.Host))
				} else if test.others != nil {
					test.others(node)
				}
			}
			fleet := fleetOf(t, cmp.Or(test.symptom, slow), nodes)
			differences, outcome := fleet.Differences(), oddNode(fleet)
			for _, c := range fleet.Nodes {
				var traits []string
				for _, change := range differences[c.Subject.Host] {
					traits = append(traits, change.What)
				}
				if want := map[bool]string{true: test.differs}[slices.Contains(changed, string(c.Subject.Host))]; strings.Join(traits, ", ") != want {
					t.Errorf("%s differs in %v, and should in %q", c.Subject.Host, differences[c.Subject.Host], want)
				}
			}
			var causes []string
			for _, finding := range outcome.Findings {
				if causes = append(causes, fmt.Sprint(finding.Confidence, " ", finding.Cause)); !slices.Equal(finding.Hosts, changed) {
					t.Errorf("it blames %v", finding.Hosts)
				}
			}
			if strings.Join(causes, ", ") != test.cause || test.cause == "" && (len(outcome.Notes) == 1) != (test.differs != "") {
				t.Errorf("want %q, got %+v", test.cause, outcome)
			}
		})
	}
}

func TestOnlyTheSameHardwareIsCompared(t *testing.T) {
	var nodes []facts.Snapshot
	kinds := []string{"hgx-h100-ib", "h100-roce", "aws-p5", "cloud-vm"} // three have the same GPUs
	for _, name := range kinds {
		for _, s := range fiveNodes(t, name)[:2] {
			s.Nodes[0].Host = facts.Host(name) + s.Nodes[0].Host
			nodes = append(nodes, s)
		}
	}
	fleet := fleetOf(t, slow, nodes)
	if outcome := oddNode(fleet); len(fleet.siblings()) != len(kinds) || outcome.Status != verdict.Pass || outcome.Notes != nil {
		t.Errorf("%d kinds of node: %+v", len(fleet.siblings()), outcome)
	}
	if outcome := oddNode(fleetOf(t, slow, nodes[1:3])); outcome.Status != verdict.Skipped {
		t.Errorf("two kinds of node gave %+v", outcome)
	}
}

func TestAnEvenSplitBlamesNobody(t *testing.T) {
	nodes := fiveNodes(t, "hgx-h100-ib")[:4]
	withKernel(&nodes[2].Nodes[0])
	withKernel(&nodes[3].Nodes[0])
	fleet := fleetOf(t, slow, nodes)
	note := oddNode(fleet).Notes[0]
	if !strings.Contains(note.Summary, "split evenly") || !strings.Contains(note.Summary, "4.18.0 on gpu[0003-0004]") ||
		len(note.Hosts) > 0 || len(note.Evidence) != 1 || len(fleet.Differences()) != 4 {
		t.Errorf("%+v", note)
	}
}

func TestKeepOut(t *testing.T) {
	contacts := map[facts.Host]facts.Contact{"it's": {}}
	var pods []facts.Pod
	for i := 1; i <= 40; i++ {
		name := facts.Host(fmt.Sprintf("gpu%02d", i))
		contacts[name], pods = facts.Contact{Host: name + ".example"}, append(pods, facts.Pod{Name: name, NodeName: "machine-" + name[4:]})
	}
	fault := func(hosts ...string) verdict.Cause {
		return verdict.Cause{ID: gpuFault, Confidence: verdict.Likely, Hosts: hosts}
	}
	slurm := facts.Cluster{Via: facts.ViaSlurm}
	for _, test := range []struct {
		cluster facts.Cluster
		cause   verdict.Cause
		want    string
	}{
		{slurm, fault("gpu07.example"), "sbatch --exclude=gpu07 ...; sudo scontrol update nodename=gpu07 state=drain reason='unstick: gpu.fault'"},
		{slurm, fault(strings.Fields("gpu01 gpu03 gpu05 gpu07 gpu09 gpu10 gpu12 gpu14 gpu16 gpu18 gpu20")...), "sbatch --exclude='gpu[01,03,05,07,09-10,12,14,16,18,20]' ..."},
		{slurm, fault("it's"), `sbatch --exclude='it'"'"'s' ...`},
		{facts.Cluster{Via: facts.ViaSSH}, fault("gpu07", "it's"), "unstick test net --ssh 'gpu[01-06,08-40]'"},
		{facts.Cluster{Via: facts.ViaKube, Kube: &facts.KubeJob{Context: "prod", Pods: pods}}, fault("gpu07", "gpu17", "gpu02"), "kubectl cordon --context=prod machine-2 machine-7"},
		{slurm, fault("elsewhere"), ""},
		{slurm, verdict.Cause{ID: gpuFault, Confidence: verdict.Possible, Hosts: []string{"gpu07"}}, ""},
		{slurm, verdict.Cause{ID: "job.rank-crashed", Confidence: verdict.Confirmed, Hosts: []string{"gpu07"}}, ""},
	} {
		fleet := Fleet{Snapshot: facts.Snapshot{Contacts: contacts, Cluster: facts.Read("", time.Time{}, test.cluster, nil)}}
		var commands []string
		for _, advice := range fleet.KeepOut(test.cause) {
			commands = append(commands, advice.Command)
		}
		if got := strings.Join(commands, "; "); !strings.HasPrefix(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%v gave %q, want %q", test.cause.Hosts, got, test.want)
		}
	}
}

func TestKeepOutKnowsItsCauses(t *testing.T) {
	book, _ := loadBook()
	for _, id := range inNode {
		if cause := book.Cause(id); cause == nil || cause.Owner == string(verdict.User) {
			t.Errorf("%s is not a cause that lies in a node", id)
		}
	}
}

func BenchmarkOddNode(b *testing.B) {
	nodes := nodetest.Fleet(b, "hgx-h100-ib", 2048)
	withKernel(&nodes[1000].Nodes[0])
	fleet := fleetOf(b, slow, nodes)
	for b.Loop() {
		if len(fleet.Differences()) != 1 {
			b.Fatal(fleet.Differences())
		}
	}
}
