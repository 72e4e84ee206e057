package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

func inNetLab(t *testing.T, nodes int, script string) string {
	t.Helper()
	return says(t, "../../testdata/lab/net/run.sh", binary, fmt.Sprint(nodes), script)
}

const (
	dropSYN = `"tcp flags & (syn|ack) == syn drop"`
	// NCCL's default order passes over docker0, but not over the bridge of a Compose project.
	composeBridge = `ip link del to-n2; ip -n n2 link add br-0a1b2c3d4e5f up type bridge
		ip -n n2 addr add 172.18.0.1/16 dev br-0a1b2c3d4e5f; ip -n n2 link add veth0 up master br-0a1b2c3d4e5f type veth peer name veth1; ip -n n2 link set veth1 up
		ip link add to-n2 up mtu 9000 master switch type veth peer name eth0 mtu 9000 netns n2
		ip -n n2 addr add 10.7.0.2/24 dev eth0; ip -n n2 link set eth0 up; sleep 1.2`
)

func TestNetLab(t *testing.T) {
	needLab(t)
	for name, test := range map[string]struct {
		nodes             int
		fault, want, says string
	}{
		"healthy":          {4, ":", "clear", "6 pairs"},
		"healthy IPv6":     {2, "for n in 1 2; do ip -n n$n addr add fd00::$n/64 dev eth0 nodad; done; export NCCL_SOCKET_FAMILY=AF_INET6", "clear", "1 pair"},
		"one-way firewall": {8, "filter n3 input " + dropSYN, "confirmed net.firewall [n3]", "into n3"},
		"outbound reject":  {3, `filter n1 output "tcp flags & (syn|ack) == syn reject with tcp reset"`, "confirmed net.firewall [n1]", "out of n1"},
		"MTU black hole":   {4, "ip link set to-n2 mtu 1500", "confirmed net.mtu-mismatch [n2]", "into and out of n2"},
		"uneven MTU":       {2, "ip -n n2 link set eth0 mtu 1500", "clear", "TCP agrees"},
		"a bridge":         {3, composeBridge, "confirmed net.wrong-interface [n2]", "container bridge"},
		"one bad link":     {4, `filter n1 input "ip saddr 10.7.0.3 drop"`, "likely net.firewall [n1 n3]", "between n1 and n3"},
		"no path":          {3, "ip link set to-n3 nomaster", "confirmed net.no-route [n3]", "into and out of n3"},
		"loopback name":    {3, "sed -i 's/10.7.0.1 /127.0.1.1 /' hosts/n3", "confirmed rendezvous.name-resolution [n3]", "loopback"},
		"unreachable node": {4, "rm hosts/n2", "inconclusive", "Nothing is wrong between"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			said := inNetLab(t, test.nodes, fmt.Sprintf("%s\nunstick test net --format json --ssh 'n[1-%d]' || echo $?", test.fault, test.nodes))
			var result verdict.NetResult
			status, decoder := 0, json.NewDecoder(strings.NewReader(said))
			if err := decoder.Decode(&result); err != nil {
				t.Fatal(err, said)
			}
			_ = decoder.Decode(&status) // which stays 0 if nothing follows
			got := string(result.Verdict)
			if len(result.Causes) > 0 {
				got = fmt.Sprint(result.Causes[0].Confidence, " ", result.Causes[0].ID, " ", result.Causes[0].Hosts)
			}
			if got != test.want || !strings.Contains(result.Summary, test.says) || len(result.Causes) > 1 || status != result.Verdict.ExitCode() {
				t.Errorf("got %s and status %d, want %s with %q:\n%s", got, status, test.want, test.says, said)
			}
		})
	}
}

func TestNetLabLeavesNothing(t *testing.T) {
	needLab(t)
	for _, signal := range []string{"INT", "KILL"} {
		said := inNetLab(t, 2, `filter n2 input `+dropSYN+`
			env --default-signal=INT unstick test net --ssh n1,n2 & lead=$!
			until on n1 ss -Htn | grep -q SYN-SENT; do sleep 0.05; done
			on n1 ss -Hltn | awk '{ print "listens on", $4 }'
			kill -`+signal+` $lead; wait $lead || echo "status $?"
			for try in $(seq 40); do pgrep -u 65534 -r RSD >/dev/null || break; sleep 0.05; done
			echo "left:" $(on n1 ss -Hltn; on n2 ss -Hltn; pgrep -au 65534 -r RSD)`)
		if !strings.Contains(said, "listens on 10.7.0.1:") || !strings.HasSuffix(said, "left:\n") || signal == "INT" && !strings.Contains(said, "status 3") {
			t.Errorf("after SIG%s:\n%s", signal, said)
		}
	}
}

// TestNetLabBesideAJob uses real sshd and libnccl, as a user who is not root.
func TestNetLabBesideAJob(t *testing.T) {
	needLab(t)
	out, env := t.TempDir(), []string{"LAB_BINARY=" + binary, "LAB_INSTALLED=1", "LAB_USER=ada", "LAB_AS=ada"}
	runScript(t, env, "../../testdata/lab/cluster/run.sh", "firewall-one-way", "2.30.7", out, `nodes="--ssh node-a,node-b"
		unstick test net $nodes --format json
		unstick capture $nodes -o job --aliases table >&2
		unstick check $nodes --redact --aliases table --format json
		unstick check job --format json
		unstick test net $nodes --redact --aliases table --format json | tee tested
		grep -oE '.{0,40}node-[ab].{0,40}' tested
		gzip -dc <job | grep -oE '.{0,40}(node-[ab]|"ada").{0,40}'`)
	var answers []string
	for decoder := json.NewDecoder(strings.NewReader(nodeFile(t, out, "login.out"))); decoder.More(); {
		var result verdict.Result
		if err := decoder.Decode(&result); err != nil || len(result.Causes) == 0 {
			t.Fatalf("%v\n%s\n%s", err, nodeFile(t, out, "login.out"), nodeFile(t, out, "login.err"))
		}
		answers = append(answers, fmt.Sprint(result.Causes[0].ID, result.Causes[0].Hosts))
	}
	if len(answers) != 4 || answers[0] != "net.firewall[node-b]" || answers[1] != answers[2] || answers[2] != answers[3] || !strings.HasPrefix(answers[2], "net.firewall[host-") {
		t.Errorf("the test, the live job, its bundle and the test with aliases gave %v", answers)
	}
	for _, sign := range []string{"harmed", "left"} {
		if what, err := os.ReadFile(out + "/" + sign); err == nil {
			t.Errorf("%s:\n%s", sign, what)
		}
	}
}
