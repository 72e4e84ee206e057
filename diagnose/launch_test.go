package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/playbooks"
	"unstick/probes/facts"
)

func (s *scene) system(system facts.System) {
	s.Snapshot = s.Merge(facts.Subject{Host: s.Nodes[0].Host}.OfNode(facts.Node{System: facts.Read("system", s.Now, system, nil)}))
}

// second changes the second rank alone, and leaves the logs out, which would contradict it.
func second(change func(*facts.Process)) func(*scene) {
	return func(s *scene) { s.withoutLogs(); s.job(func(j *facts.Job) { change(&j.Ranks[1]) }) }
}

func setting(name, value string) func(*scene) { return func(s *scene) { s.set(name, value) } }

func withSystem(system facts.System) func(*scene) { return func(s *scene) { s.system(system) } }

// pastBootstrap is the stall of the MTU incident, without its cause.
func pastBootstrap(then func(*scene)) func(*scene) {
	return func(s *scene) { s.sockets(func(k *facts.Socket) { k.Resends = 0 }); then(s) }
}

func loaded(version string, system facts.System) func(*scene) {
	return pastBootstrap(func(s *scene) {
		s.withoutLogs()
		s.Nodes[0].Settings.Latest().Version = facts.ParseVersion(version)
		s.set("NCCL_CUMEM_HOST_ENABLE", "1")
		s.system(system)
	})
}

func sharedSubnet(reversePath, arpIgnore int) func(*scene) {
	return func(s *scene) {
		s.dropRule().Action = facts.Accept
		link := s.link("eth0")
		link.Addresses[0].RepliesBy, link.ReversePath, link.ARPIgnore = "eth1", reversePath, arpIgnore
	}
}

func descriptors(open int) func(*scene) {
	return func(s *scene) {
		s.system(facts.System{Descriptors: []facts.Descriptors{{PID: s.latestJob().PID, Open: open, Soft: 1024, Hard: 1024}}})
	}
}

// logged adds an error that names no process to the first rank's log, written a minute into the job.
func logged(text string, line int) func(*scene) {
	return func(s *scene) {
		book, _ := bookOnce()
		i := slices.IndexFunc(book.Signatures(), func(k playbooks.Signature) bool {
			return k.Confidence == "confirmed" && strings.Contains(k.Example, text)
		})
		each(s.Logs, func(logs *facts.Logs) {
			file := logs.Processes[0].PhaseLine.File
			logs.Files[file].Modified = s.latestJob().Ranks[0].Started.Add(time.Minute)
			logs.Matches = append(logs.Matches, facts.Match{
				Signature: book.Signatures()[i].ID, Line: facts.Line{File: file, Number: line, Text: text}, Last: line, Process: facts.Unknown, Label: facts.Unknown,
			})
		})
	}
}

func init() {
	full, small := facts.System{SharedMemory: &facts.Space{Total: 64 << 20, Free: 1 << 20}}, facts.System{SharedMemory: &facts.Space{Total: 64 << 20, Free: 60 << 20}}
	liveCases = append(liveCases, []liveCase{
		{"two processes have rank 0", "elsewhere", second(func(p *facts.Process) { p.Rank = 0 }), "likely launch.duplicate-rank"},
		{"each has its own", "elsewhere", (*scene).withoutLogs, "not launch.duplicate-rank"},
		{"another world size", "elsewhere", second(func(p *facts.Process) { p.World = 8 }), "confirmed launch.config-mismatch"},
		{"another algorithm", "elsewhere", second(func(p *facts.Process) { p.Env["NCCL_ALGO"] = "Tree" }), "possible launch.config-mismatch"},
		{"another adapter, as it should be", "elsewhere", second(func(p *facts.Process) { p.Env["NCCL_DEBUG_FILE"] = "x" }), "possible launch.missing-ranks"},
		{"a difference that did no harm", "healthy", second(func(p *facts.Process) { p.Env["NCCL_ALGO"] = "Tree" }), "not launch.config-mismatch"},
		{"another library", "elsewhere", second(func(p *facts.Process) { p.Library = "/lib/libnccl.so.2.21.5" }), "confirmed launch.version-mismatch"},
		{"a copy of the same", "elsewhere", second(func(p *facts.Process) { p.Library = "/opt/libnccl.so.2.30.7" }), "not launch.version-mismatch"},
		{"two ranks see one GPU", "elsewhere", setting("CUDA_VISIBLE_DEVICES", "0"), "likely launch.too-many-ranks"},
		{"each sees its own", "elsewhere", func(s *scene) {
			s.set("CUDA_VISIBLE_DEVICES", "0")
			second(func(p *facts.Process) { p.Env["CUDA_VISIBLE_DEVICES"] = "1" })(s)
		}, "not launch.too-many-ranks"},
		{"both have opened GPU 0", "elsewhere", second(func(p *facts.Process) { p.GPUs = []int{0} }), "possible launch.duplicate-gpu"},
		{"both have opened every GPU", "elsewhere", func(s *scene) { s.ranks(func(p *facts.Process) { p.GPUs = []int{0, 1} }) }, "not launch.duplicate-gpu"},

		{"a group's size is not the world's", "elsewhere", func(s *scene) {
			each(s.Logs, func(logs *facts.Logs) { logs.Processes = logs.Processes[:1]; logs.Processes[0].Open[0].Size = 2 })
		}, "not launch.config-mismatch"},
		{"an earlier attempt's error heads the log", "healthy", logged("CUDA out of memory", 1), "clear"},
		{"the same error at its end", "healthy", logged("CUDA out of memory", 1000), "confirmed job.gpu-oom"},
		{"the other nodes have hung up", "healthy", func(s *scene) {
			s.withoutLogs()
			s.sockets(func(k *facts.Socket) {
				if k.State == facts.Established && k.Remote.Address != k.Local.Address {
					k.State = facts.PeerClosed
				}
			})
		}, "possible job.rank-crashed"},
		{"a notebook on one GPU", "healthy", func(s *scene) {
			s.beforeNCCL()
			s.job(func(j *facts.Job) {
				j.Ranks = j.Ranks[:1]
				j.Ranks[0].Placement = facts.Placement{Rank: facts.Unknown, LocalRank: facts.Unknown}
			})
			s.addSocket(facts.Listening, "127.0.0.1", "")
			s.addSocket(facts.Listening, "127.0.0.1", "")
		}, "clear"},

		{"a misspelt name that matters", "elsewhere", setting("NCCL_SOCKET_IFNAMES", "eth0"), "possible launch.invalid-setting"},
		{"one that does not", "elsewhere", setting("NCCL_DEUBG_SUBSYS", "NET"), "note launch.invalid-setting"},
		{"an unknown algorithm", "mtu", pastBootstrap(setting("NCCL_ALGO", "Rnig")), "likely launch.invalid-setting"},
		{"a plugin's variable", "elsewhere", setting("NCCL_FASTRAK_IFNAME", "eth1"), "not launch.invalid-setting"},

		{"a peer of the other family", "elsewhere", func(s *scene) { s.call(facts.Route{Peer: facts.ParseAddress("fd00::9"), Link: "eth0"}, 40000, 3) }, "likely net.address-family"},
		{"a peer of the same", "elsewhere", func(s *scene) { s.call(neighbour(facts.NeighbourSilent), 40000, 3) }, "not net.address-family"},
		{"a shared subnet under strict rp_filter", "firewall", sharedSubnet(1, 1), "likely net.no-route"},
		{"a shared subnet under the defaults", "firewall", sharedSubnet(2, 0), "not net.no-route"},

		{"no room in /dev/shm", "mtu", pastBootstrap(withSystem(full)), "likely host.shm"},
		{"a small one under a running job", "healthy", withSystem(small), "not host.shm"},
		{"NUMA calls are filtered", "mtu", loaded("2.26.2", facts.System{NUMAFiltered: true}), "possible host.cumem"},
		{"a release that falls back", "mtu", loaded("2.26.5", facts.System{NUMAFiltered: true}), "not host.cumem"},
		{"every descriptor is in use", "elsewhere", descriptors(1023), "likely host.fd-limit"},
		{"a low limit that is enough", "elsewhere", descriptors(200), "not host.fd-limit"},
		{"no sysfs", "mtu", pastBootstrap(withSystem(facts.System{SysfsHidden: true})), "possible host.sysfs-hidden"},
		{"no sysfs under a running job", "healthy", withSystem(facts.System{SysfsHidden: true}), "not host.sysfs-hidden"},
	}...)
}

func TestSettingsGetTheirCorrection(t *testing.T) {
	for given, want := range map[string]string{
		"NCCL_IB_DISABLE=true": "export NCCL_IB_DISABLE=1", "NCCL_DISABLE_IB=1": "export NCCL_IB_DISABLE=1",
		"nccl_ib_hca=mlx5": "export NCCL_IB_HCA=mlx5", "NCLL_NET=IB": "export NCCL_NET=IB", `NCCL_IB_HCA="mlx5"`: "export NCCL_IB_HCA=mlx5",
		"NCCL_PROTO=^LL182": "export NCCL_PROTO='^LL128'", "NCCL_P2P_LEVEL=nvl": "export NCCL_P2P_LEVEL=NVL",
		"NCCL_BUFFSIZE=4M": "env | grep NCCL_BUFFSIZE", "NCCL_IB_CUDA_SUPPORT=1": "env | grep NCCL_IB_CUDA_SUPPORT",

		"NCCL_VERSION=2.21.5": "", "NCCL_ASYNC_ERROR_HANDLING=1": "", "NCCL_IB_DISABLE=false": "", "NCCL_IB_TC=0x6a": "",
		"NCCL_ALGO=allreduce:^tree;broadcast:ring": "", "NCCL_NET_GDR_LEVEL=5": "", "NCCL_DEBUG=info": "", "NCCL_IB_GID_INDEX=": "",
	} {
		s := recorded(t, "healthy")
		name, value, _ := strings.Cut(given, "=")
		s.set(name, value)
		got := ""
		if notes := s.walk(t).Notes; len(notes) > 0 {
			got = notes[0].Advice[0].Command
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}
