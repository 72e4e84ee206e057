package rules

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/network"
)

// namespace starts a process in a network namespace that ends with the test.
func namespace(t *testing.T) int {
	t.Helper()
	if os.Getenv("UNSTICK_LAB") == "" || os.Geteuid() != 0 {
		t.Skip("needs root, nftables, iptables and nc; set UNSTICK_LAB=1")
	}
	holder := exec.Command("unshare", "--net", "--mount", "sh", "-c", "mount -t sysfs sys /sys; echo; exec sleep 120")
	ready, err := holder.StdoutPipe()
	if err = errors.Join(err, holder.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return holder.Process.Pid
}

func inside(pid int, script string) *exec.Cmd {
	return exec.Command("nsenter", "-t", fmt.Sprint(pid), "-n", "sh", "-ec", script)
}

func mustRun(t *testing.T, pid int, script string) {
	t.Helper()
	if said, err := inside(pid, script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, said)
	}
}

// wired gives two namespaces, with 192.0.2.1 and 192.0.2.2 on eth0.
func wired(t *testing.T) (server, client int) {
	t.Helper()
	server, client = namespace(t), namespace(t)
	mustRun(t, server, fmt.Sprintf("ip link add eth0 type veth peer name eth0 netns %d; ip addr add 192.0.2.1/24 dev eth0; ip link set eth0 up; ip link set lo up", client))
	mustRun(t, client, "ip addr add 192.0.2.2/24 dev eth0; ip link set eth0 up")
	return server, client
}

func nftInput(policy, rules string) string {
	return fmt.Sprintf("nft 'table inet t { chain in { type filter hook input priority 0; policy %s; %s; }; }'", policy, rules)
}

// firewallScripts are run on the server. The kernel decides what is right for each.
func firewallScripts() []string {
	scripts := []string{
		nftInput("drop", "tcp dport 22 accept"),
		nftInput("drop", "ct state established,related accept; tcp dport { 22, 29500 } accept"),
		nftInput("drop", "tcp dport { 22, 30000-50000 } accept"),
		nftInput("drop", "tcp dport { 22, 30000-39999, 40001-65535 } accept"),
		nftInput("drop", "ip saddr 192.0.2.0/24 accept"),
		nftInput("drop", "ip saddr 192.0.3.0/24 accept"),
		nftInput("drop", "ip saddr 192.0.2.0/30 accept"),
		nftInput("drop", "ip saddr { 192.0.2.3-192.0.2.9, 10.0.0.0/8 } accept"),
		nftInput("drop", "ct state vmap { established : accept, invalid : drop, new : accept }"),
		nftInput("drop", "ct state { established, related } accept"),
		nftInput("accept", "tcp dport >= 32768 drop"), nftInput("accept", "tcp dport < 1024 drop"),
		nftInput("accept", "tcp dport > 40000 drop"), nftInput("accept", "tcp dport != 22 reject"),
		nftInput("accept", "udp dport 1-65535 drop"), nftInput("accept", "ct state invalid drop"),
		nftInput("accept", "tcp flags syn drop"), nftInput("accept", "tcp flags & (syn | ack) != syn ct state new drop"),
		nftInput("accept", `iifname "eth*" ip protocol tcp drop`), nftInput("accept", `iifname "eth" drop`),
		nftInput("accept", `iifname { "eth1", "eth0" } drop`), nftInput("accept", "iif lo drop"), nftInput("accept", "iif != lo ip protocol tcp drop"),
		nftInput("accept", "ip6 saddr ::/0 drop"), nftInput("accept", "meta mark 7 drop"), nftInput("accept", "ip daddr 192.0.2.1 tcp sport 1024-65535 drop"),
		nftInput("accept", "tcp dport 1024-65535 ct state new counter drop"), nftInput("accept", "tcp dport 1024-39999 drop"),
		nftInput("accept", "ip saddr 192.0.2.2-192.0.2.9 drop"), nftInput("accept", "tcp dport != 30000-50000 drop"),
		nftInput("accept", "meta skgid 9 drop"), nftInput("accept", "ip saddr . tcp dport { 192.0.2.9 . 22 } drop"),
		`nft 'table inet t { flags dormant; chain in { type filter hook input priority 0; policy drop; }; }'`,
		`nft 'table inet t { chain f { type filter hook forward priority 0; policy drop; }; }'`,
		`nft 'table ip t { chain out { type filter hook output priority 0; ct state established drop; }; }'`,
		`nft 'table ip t { chain pre { type filter hook prerouting priority -300; tcp dport 40000 drop; }; }'`,
		`nft 'table inet t { set peers { type ipv4_addr; elements = { 192.0.2.2 }; }; chain in { type filter hook input priority 0; ip saddr @peers drop; }; }'`,
	}
	for _, zone := range []string{"tcp dport 22 accept", "accept"} {
		scripts = append(scripts, fmt.Sprintf(`nft 'table inet firewalld { chain public { %s; }; chain zones { iifname vmap { "eth0" : goto public }; accept; };
			chain in { type filter hook input priority 10; ct state { established, related } accept; jump zones; reject with icmpx admin-prohibited; }; }'`, zone))
	}
	for _, program := range []string{"iptables-nft", "iptables-legacy"} {
		for _, script := range []string{
			"X -P INPUT DROP; X -A INPUT -p tcp --dport 22 -j ACCEPT",
			"X -P INPUT DROP; X -A INPUT -p tcp -m multiport --dports 22,32768:60999 -j ACCEPT",
			"X -P INPUT DROP; X -A INPUT -p tcp -m multiport --dports 22,29400:29500 -j ACCEPT",
			"X -P INPUT DROP; X -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT",
			"X -P INPUT DROP; X -A INPUT -m state --state NEW,ESTABLISHED -j ACCEPT",
			"X -A INPUT -p tcp --syn -m comment --comment '-j a note' -j REJECT",
			"X -A INPUT -p tcp ! --syn -m conntrack --ctstate NEW -j DROP",
			"X -A INPUT ! -s 192.0.2.0/24 -j DROP", "X -A INPUT -i eth+ -p tcp -j DROP", "X -A INPUT -p udp -j DROP", "X -P FORWARD DROP",
			"X -N ours; X -A ours -s 192.0.2.2 -j RETURN; X -A ours -j DROP; X -A INPUT -j ours",
			"X -N ours; X -A ours -s 192.0.2.3 -j RETURN; X -A ours -p tcp -j DROP; X -A INPUT -j ours",
		} {
			scripts = append(scripts, strings.ReplaceAll(script, "X -", program+" -w -"))
		}
	}
	return scripts
}

func TestFirewallModelAgreesWithTheKernel(t *testing.T) {
	for _, script := range firewallScripts() {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			server, client := wired(t)
			listener := inside(server, "exec nc -lk 192.0.2.1 40000")
			if err := listener.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _, _ = listener.Process.Kill(), listener.Wait() }()
			mustRun(t, client, "for i in $(seq 100); do nc -z -w1 192.0.2.1 40000 && exit; sleep .1; done; exit 1")
			mustRun(t, server, script)
			blocked := inside(client, "nc -z -w1 192.0.2.1 40000").Run() != nil

			rules, err := network.ReadFirewall(host.Machine{}, facts.Job{PID: server})
			if err != nil {
				t.Fatal(err)
			}
			syn := packet{facts.HookIn, "eth0", only(facts.ParseAddress("192.0.2.2")), only(facts.ParseAddress("192.0.2.1")), facts.Span{First: 32768, Last: 60999}, onePort(40000), false}
			if site := (&Case{Firewall: &rules}).handshake(syn); (site != nil) != blocked {
				t.Errorf("the kernel blocks it: %v; the model's drop: %v\n%+v", blocked, site, rules)
			}
		})
	}
}

// A user who may not enter the job's namespace must see what netlink shows, as far as /proc has it.
func TestProcFallbackAgreesWithNetlink(t *testing.T) {
	server, client := wired(t)
	mustRun(t, server, nftInput("accept", "ip protocol tcp drop"))
	mustRun(t, client, "ip link add br0 up type bridge; ip addr add 172.18.0.1/16 dev br0; ip route add default via 192.0.2.7")
	for _, peer := range []string{"192.0.2.1", "198.51.100.1"} {
		caller := inside(client, "exec nc "+peer+" 40000")
		if err := caller.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = caller.Process.Kill(), caller.Wait() }()
	}
	job := facts.Job{PID: client, Denied: true}
	view := func(m host.Machine) (got []string, fromProc bool) {
		links, err := network.ReadLinks(m, &job)
		sockets, socketsErr := network.ReadSockets(m, job)
		if err = errors.Join(err, socketsErr); err != nil {
			t.Fatal(err)
		}
		for _, link := range filter(links.List, func(l facts.Link) bool { return len(l.Addresses) > 0 }) {
			got = append(got, fmt.Sprint(link.Index, link.Name, link.MTU, link.Up, link.Kind == "bridge", link.Addresses[0]))
		}
		for _, socket := range sockets.List {
			got = append(got, fmt.Sprint(socket.State, socket.Local, socket.Remote))
		}
		for _, route := range sockets.Paths {
			got = append(got, fmt.Sprint(route))
		}
		return sortedSet(got), links.FromProc && sockets.FromProc
	}
	// A machine that is not the running one does not use netlink.
	elsewhere := host.Machine{Root: t.TempDir()}
	if err := errors.Join(os.Mkdir(elsewhere.Path("proc"), 0o700), os.Symlink(fmt.Sprint("/proc/", client), elsewhere.Proc(client))); err != nil {
		t.Fatal(err)
	}
	var want, got []string
	var fromProc bool
	for range 20 {
		time.Sleep(100 * time.Millisecond)
		want, _ = view(host.Machine{})
		if got, fromProc = view(elsewhere); len(want) == 6 && reflect.DeepEqual(got, want) {
			break
		}
	}
	if len(want) != 6 || !reflect.DeepEqual(got, want) || !fromProc {
		t.Errorf("/proc:   %q\nnetlink: %q", got, want)
	}
}
