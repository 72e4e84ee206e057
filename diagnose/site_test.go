package diagnose

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/redact"
)

func siteBook(t *testing.T, text string) *playbooks.Book {
	t.Helper()
	book := loadBook(t).WithSite([]playbooks.SiteSource{{Name: "site.yaml", Text: []byte("format: 1\n" + text)}})
	if len(book.Site.Mistakes) > 0 {
		t.Fatal(book.Site.Mistakes)
	}
	return book
}

// expectOfSite takes what meets does, parted by "; ". It also walks with aliases, which must change no conclusion.
func expectOfSite(t *testing.T, name string, book *playbooks.Book, snapshot facts.Snapshot, symptom, wants string) verdict.Result {
	t.Helper()
	result := Walk(book, snapshot, symptom)
	for want := range strings.SplitSeq(wants, "; ") {
		if want == "no notes" && len(result.Notes) > 0 || want != "no notes" && !meets(result, want) {
			t.Errorf("%s: got %s, want %s\n%s", name, outline(result), want, result.Summary)
		}
	}
	table := redact.New()
	book.Site.RealHosts = func() map[string]string {
		names := map[string]string{}
		for _, r := range table.Replaced() {
			names[r.Alias] = r.Name
		}
		return names
	}
	if got := conclusions(Walk(book, table.Snapshot(snapshot), symptom)); got != conclusions(result) {
		t.Errorf("%s, with aliases:\n got %s\nwant %s", name, got, conclusions(result))
	}
	return result
}

func idleNode(s *scene) {
	s.Nodes[0].Networks[0] = s.network()
	s.Logs = facts.Fact[facts.Logs]{}
	each(s.Nodes[0].Jobs, func(jobs *facts.Jobs) { *jobs = facts.Jobs{} })
}

func keepsGPUs(n int) func(*scene) {
	return func(s *scene) { each(s.Nodes[0].GPUs, func(g *facts.GPUs) { g.List, g.Switches = g.List[:n], 0 }) }
}

func TestSiteExpectationsOfANode(t *testing.T) {
	const sound = "nodes: {interface: enp41s0f1, gpus: 8, rdma_ports: 8, link_gbps: 400, versions: {driver: at least 550, ofed: 24.10}}"
	rails := []string{"mlx5_0", "mlx5_3", "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_9", "mlx5_10", "mlx5_11"}
	allSlow, asIs := portsRunAt("200 Gb/sec (4X HDR)", rails...), inTurn()
	for _, test := range []struct {
		name, site, symptom string
		change              func(*scene)
		want                string
	}{
		{"a healthy job", sound, "", asIs, "clear; no notes"},
		{"a healthy node", sound, "", idleNode, "clear; not expected.ports; not expected.link-rate; not expected.version"},
		{"a GPU is gone", sound, "", inTurn(idleNode, keepsGPUs(7)), "confirmed expected.gpus at hgx-01"},
		{"a job needs it", sound, "init-hang", keepsGPUs(7), "confirmed expected.gpus"},
		{"a login node", sound, "", inTurn(idleNode, keepsGPUs(0), allSlow), "inconclusive; not expected.gpus; not expected.link-rate"},
		{"a laptop", sound, "", inTurn(idleNode, keepsGPUs(1), withoutAdapters(rails...)), "not expected.gpus; not expected.ports"},
		{"a named node has none", "nodes: {hosts: hgx-*, gpus: 8}", "", inTurn(idleNode, keepsGPUs(0)), "confirmed expected.gpus"},
		{"GPUs unread", "nodes: {hosts: hgx-*, gpus: 8}", "", inTurn(idleNode, func(s *scene) { s.Nodes[0].GPUs = facts.Fact[facts.GPUs]{} }), "not expected.gpus"},
		{"other hosts", "nodes: {hosts: 'hgx-[02-09]', gpus: 16}", "", idleNode, "clear"},
		{"a later entry wins", "nodes: [{gpus: 16}, {gpu_model: H100, gpus: 8}]", "", idleNode, "clear"},
		{"another model", "nodes: [{gpus: 16}, {gpu_model: H10, gpus: 8}]", "", idleNode, "confirmed expected.gpus"},
		{"an adapter is gone", sound, "", inTurn(idleNode, withoutAdapters("mlx5_3")), "confirmed expected.ports"},
		{"ports unread", sound, "", inTurn(idleNode, func(s *scene) { s.Nodes[0].RDMA = facts.Fact[facts.RDMA]{} }), "not expected.ports"},
		{"a port is down", sound, "", inTurn(portsDown("mlx5_3"), idleNode), "likely rdma.port-down; not expected.ports"},
		{"one slow port", sound, "", inTurn(idleNode, portsRunAt("200 Gb/sec (4X HDR)", "mlx5_3")), "confirmed expected.link-rate"},
		{"all rails slow", sound, "slow", allSlow, "likely expected.link-rate"},
		{"and nobody complains", sound, "", allSlow, "clear; note expected.link-rate"},
		{"storage is slower", "nodes: {link_gbps: 400}", "", idleNode, "clear; not expected.link-rate"},
		{"an old driver", "nodes: {versions: {driver: at least 580}}", "", idleNode, "clear; note expected.version"},
		{"old firmware", "nodes: {versions: {firmware: at least 28.99}}", "", idleNode, "clear; note expected.version"},
		{"another adapter's firmware", "nodes: {versions: {firmware: at least 32.99}}", "", idleNode, "not expected.version"},
		{"bootstrap works elsewhere", "nodes: {interface: eno1}", "", asIs, "clear; note net.wrong-interface"},
		{"the interface is down", sound, "", inTurn(func(s *scene) { s.link("enp41s0f1").Running = false }, idleNode), "confirmed net.interface-down"},
		{"accepted", sound + "\naccept: {cause: expected.gpus, hosts: hgx-01, reason: on order}", "", inTurn(idleNode, keepsGPUs(7)), "clear; note expected.gpus"},
		{"accepted elsewhere", sound + "\naccept: {cause: expected.gpus, hosts: hgx-02, reason: x}", "", inTurn(idleNode, keepsGPUs(7)), "confirmed expected.gpus"},
		{"no longer", sound + "\naccept: {cause: expected.gpus, until: 2001-01-01, reason: x}", "", inTurn(idleNode, keepsGPUs(7)), "confirmed expected.gpus"},
		{"one port accepted", "accept: {cause: rdma.port-down, text: mlx5_3, reason: x}", "", inTurn(portsDown("mlx5_3"), idleNode), "clear; note rdma.port-down"},
		{"and not two", "accept: {cause: rdma.port-down, text: mlx5_3, reason: x}", "", inTurn(portsDown("mlx5_3", "mlx5_4"), idleNode), "likely rdma.port-down"},
	} {
		s := slowScene(t, "hgx-h100-ib")
		test.change(s)
		result := expectOfSite(t, test.name, siteBook(t, test.site), s.Snapshot, test.symptom, test.want)
		for _, cause := range slices.Concat(result.Causes, result.Notes) {
			if strings.HasPrefix(cause.ID, "expected.") && !strings.Contains(wordsOf(cause), "site.yaml:2") {
				t.Errorf("%s: the site file is not cited in %s", test.name, wordsOf(cause))
			}
		}
	}
}

func startsOn(host, rank, name, version string, finishes bool) string {
	lines := []string{
		"Bootstrap: Using " + name + ":192.0.2.1" + rank + "<0>", "NCCL version " + version + "+cuda12.8",
		"NET/Socket : Using [0]" + name + ":192.0.2.1" + rank + "<0>", "Using network Socket",
		"ncclCommInitRank comm 0x551 rank " + rank + " nranks 2 cudaDev 0 nvmlDev 0 busId 10000 commId 0xc0ffee - Init START",
	}
	if finishes {
		lines = append(lines, strings.Replace(lines[4], "START", "COMPLETE", 1))
	}
	prefix := host + ":1:1 [0] NCCL INFO "
	return prefix + strings.Join(lines, "\n"+prefix) + "\n"
}

func TestSiteFilesAndLogs(t *testing.T) {
	job := func(a, b string, finishes bool) string {
		return startsOn("node-a", "0", a, "2.26.2", finishes) + startsOn("node-b", "1", b, "2.26.2", finishes)
	}
	const (
		ib0      = "nodes: {interface: ib0}"
		floor    = "nodes: {busbw_floor: {one_node: 470, across_nodes: 40}}"
		noSocket = "node-a:1:1 [0] bootstrap.cc:48 NCCL WARN Bootstrap : no socket interface found\n"
		journal  = " 03-02-2026 09:00:01:5 [pid=70 tid=70] ERROR  cufio-fs:152 EXT4 journal options not found in mount table for device\n"
		agent    = "signatures: {id: a, contains: agent lost the GPU, example: agent lost the GPU, cause: gpu.fault}"
	)
	running := strings.ReplaceAll(job("ib0", "ib0", true), "network Socket", "network IB")
	for _, test := range []struct{ name, site, symptom, log, want string }{
		{"stuck elsewhere", ib0, "", job("ib0", "eth0", false), "likely net.wrong-interface at node-b"},
		{"stuck on it", ib0, "", job("ib0", "ib0", false), "inconclusive; not net.wrong-interface"},
		{"a mixed cluster", "nodes: [{interface: ib0}, {hosts: node-b, interface: eth0}]", "", job("ib0", "eth0", false), "not net.wrong-interface"},
		{"the model is not logged", "nodes: [{interface: ib0}, {gpu_model: L4, interface: eth0}]", "", job("eth0", "eth0", false), "not net.wrong-interface"},
		{"data elsewhere", ib0 + "\naccept: {cause: net.socket-fallback, reason: no RDMA here}", "slow", job("eth0", "eth0", true), "likely net.slow-interface"},
		{"and no complaint", ib0, "", job("eth0", "eth0", true), "clear; note net.slow-interface"},
		{"data on it", ib0, "slow", job("ib0", "ib0", true), "not net.slow-interface"},
		{"another NCCL", "nodes: {versions: {nccl: 2.27}}", "", running, "clear; note expected.version"},
		{"the same NCCL", "nodes: {versions: {nccl: 2.26}}", "", running, "clear; not expected.version"},
		{"two NCCLs", "nodes: {versions: {nccl: 2.27.3}}", "", startsOn("node-a", "0", "ib0", "2.26.2", false) + startsOn("node-b", "1", "ib0", "2.27.3", false), "confirmed launch.version-mismatch at node-a; not expected.version"},
		{"below the floor", floor, "", sweep{"all_reduce", hgxH100, 1, 8, 8192, 460}.String(), "likely expected.bandwidth"},
		{"above it", floor, "", sweep{"all_reduce", hgxH100, 2, 8, 8192, 45}.String(), "clear"},
		{"a short sweep", floor, "", sweep{"all_reduce", hgxH100, 1, 8, 128, 460}.String(), "not expected.bandwidth"},
		{"half a node", floor, "", sweep{"all_reduce", hgxH100, 1, 4, 8192, 360}.String(), "not expected.bandwidth"},
		{"a line for our cause", agent, "", running + "agent lost the GPU\n", "likely gpu.fault"},
		{"an accepted line", agent + "\naccept: {cause: gpu.fault, reason: x}", "", running + "agent lost the GPU\n", "clear; note gpu.fault"},
		{"cufile.log beside NCCL's", ib0, "gds-init", running + journal, "confirmed gds.ext4-journal-mode"},
		{"its line is accepted", "accept: {cause: gds.ext4-journal-mode, reason: x}", "gds-init", running + journal, "inconclusive; note gds.ext4-journal-mode"},
		{"its line is harmless", "signatures: {id: a, contains: EXT4 journal options, example: EXT4 journal options, harmless: true}", "gds-init", running + journal, "not gds.ext4-journal-mode"},
		{"another line", agent + "\naccept: {cause: gpu.fault, text: GPU 1, reason: x}", "", running + "agent lost the GPU 1\nagent lost the GPU b\n", "likely gpu.fault"},
		{"that line alone", agent + "\naccept: {cause: gpu.fault, text: GPU 1, reason: x}", "", running + "agent lost the GPU 1\n", "clear; note gpu.fault"},
		{"a repeat that is not harmless", "signatures: {id: a, contains: 'found on trial', example: 'found on trial', harmless: true}", "", strings.TrimSpace(noSocket) + " on trial\n" + noSocket, "confirmed net.no-interface"},
		{"a harmless line", "signatures: {id: a, contains: no socket interface, example: no socket interface, harmless: true}", "", noSocket, "not net.no-interface"},
	} {
		book := siteBook(t, test.site)
		scanner, err := logs.NewScanner(book.ForScanner())
		if err != nil {
			t.Fatal(err)
		}
		found, err := scanner.Scan(context.Background(), []logs.Input{{Name: "log", Stream: bytes.NewBufferString(test.log)}}, logs.Options{})
		found.Supplied = true
		snapshot := facts.Snapshot{Now: time.Unix(1, 0), Logs: facts.Read("log", time.Unix(1, 0), found, err)}
		expectOfSite(t, test.name, book, snapshot, test.symptom, test.want)
	}
}

func TestSiteQuestions(t *testing.T) {
	book := siteBook(t, strings.Replace(playbooks.SiteExample, "format: 1", "", 1))
	live := slowScene(t, "hgx-h100-ib").Snapshot
	if steps := Walk(book, live, playbooks.Slow).Steps; steps[len(steps)-1].Question == nil {
		t.Errorf("the walk does not ask: %+v", steps[len(steps)-1])
	}
	for name, snapshot := range map[string]facts.Snapshot{"walk": live, "dictation": {Now: live.Now, Dictated: true}} {
		for answer, want := range map[string]string{"active": "likely site.backup", "failed": "inconclusive", "inactive": "not site.backup"} {
			snapshot.Answers = map[string]string{"site.backup": answer}
			expectOfSite(t, name+", "+answer, book, snapshot, playbooks.Slow, want)
		}
	}
}

func TestAStorageTestGivesEachLinkOnce(t *testing.T) {
	book := siteBook(t, "links: [{cause: job.gpu-oom, url: 'https://wiki.example/oom'}]")
	if causes := JudgeTrial(book, facts.Trial{Finished: true}, scanned(t, []byte(slurmFullGPU))).Causes; len(causes) == 0 || len(causes[0].Links) != 1 {
		t.Errorf("got %+v", causes)
	}
}
