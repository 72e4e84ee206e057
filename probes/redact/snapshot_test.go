package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
)

const plantedText = "kestrel7 of zebulon at 10.20.30.40 (0c:42:a1:5e:77:01) ran /scratch/moonshot/plan_b.py"

// plant fills every string, address, list, map and pointer.
func plant(t *testing.T, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		byRole := map[role]string{prose: plantedText, hostName: "kestrel7.acme.com", userName: "zebulon", pathName: "/scratch/moonshot/plan_b.py", hardwareName: "0c:42:a1:5e:77:01"}
		v.SetString(byRole[typeRoles[v.Type()]])
	case reflect.Struct:
		if v.Type() == addressType {
			v.Set(reflect.ValueOf(netip.MustParseAddr("10.20.30.40")))
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				plant(t, value)
			} else if strings.HasPrefix(v.Type().PkgPath(), "unstick") {
				t.Errorf("%v.%s is unexported, so it is not redacted", v.Type(), field.Name)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		plant(t, v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		plant(t, v.Index(0))
	case reflect.Array:
		plant(t, v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		plant(t, key)
		plant(t, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Interface:
		t.Errorf("a %v is not redacted", v.Type())
	}
}

func asJSON(t *testing.T, s facts.Snapshot) string {
	t.Helper()
	data, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestNoFieldKeepsAName(t *testing.T) {
	var s facts.Snapshot
	plant(t, reflect.ValueOf(&s).Elem())
	before, table := asJSON(t, s), seeded(1)
	aliased := table.Snapshot(s)
	after := asJSON(t, aliased)
	for _, name := range []string{"kestrel", "acme", "zebulon", "10.20.30.40", "5e:77", "moonshot", "plan_b"} {
		if at := strings.Index(after, name); at >= 0 || !strings.Contains(before, name) {
			t.Errorf("%s survives %d times: %s", name, strings.Count(after, name), after[max(0, at-60):at+30])
		}
	}
	if asJSON(t, s) != before {
		t.Error("the input changed")
	}
	if !aliased.Aliased || asJSON(t, table.Snapshot(aliased)) != after || asJSON(t, table.Snapshot(s)) != after {
		t.Error("a second pass differs")
	}
}

func logsOf(logs facts.Logs) facts.Snapshot {
	return facts.Snapshot{Logs: facts.Fact[facts.Logs]{Samples: []logSample{{Value: logs}}}}
}

func TestANameLearntLaterLeavesTheCachedLogs(t *testing.T) {
	table, s := seeded(1), logsOf(facts.Logs{Excerpts: []facts.Excerpt{{Lines: []string{"waiting for Kestrel"}}}})
	table.Snapshot(s)
	s.Nodes = []facts.Node{{Host: "kestrel.acme.com"}}
	got := table.Snapshot(s)
	if line := got.Logs.Latest().Excerpts[0].Lines[0]; line != "waiting for "+string(got.Nodes[0].Host.Short()) {
		t.Errorf("got %q for %s", line, got.Nodes[0].Host)
	}
}

func TestAHostCalledByATermLeavesTheTerm(t *testing.T) {
	got := seeded(1).Snapshot(logsOf(facts.Logs{Matches: []facts.Match{{Signature: "route-unreachable", Host: "unreachable"}}})).Logs.Latest().Matches[0]
	if got.Signature != "route-unreachable" || outline(string(got.Host)) != "HOST" {
		t.Errorf("got %+v", got)
	}
}

func TestAProcessStillLooksLikeAJobs(t *testing.T) {
	got := seeded(1).Snapshot(logsOf(facts.Logs{Deaths: facts.Deaths{Exits: []facts.Exit{{Name: "train_moon.py"}}}})).Logs.Latest().Deaths.Exits[0].Name
	if !strings.HasPrefix(got, "train") || strings.Contains(got, "moon") {
		t.Errorf("got %s", got)
	}
}

func TestCommands(t *testing.T) {
	w := rewriter{Table: seeded(1), original: true}
	got := outline(w.as(commandLine, "python3 -m saturn.main --lr 0.1 --tag=venus --master_addr 10.20.30.40 conf/mars.yaml") + "; " + w.text("venus done"))
	if want := "python3 -m PATH --lr 0.1 --tag=PATH --master_addr " + w.text("10.20.30.40") + " conf/PATH.yaml; PATH done"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPaths(t *testing.T) {
	w := rewriter{Table: seeded(1)}
	w.as(hostName, "kes-01")
	for path, want := range map[string]string{
		"filer.acme.com:/vol/moon": "HOST.DOMAIN:/vol/PATH", "//filer/moon": "//HOST/PATH", "/dev/nvme0n1p2": "/dev/nvme0n1p2", "/dev/mapper/acme-moon": "/dev/mapper/PATH",
		"nccl.kes-01.4121.log": "nccl.HOST.4121.log", "slurm-81.out": "slurm-81.out", "/proc/7/root/data/moon": "/proc/7/root/data/PATH", "/данные/луна": "/PATH/PATH",
		"/opt/acme/lib/libnccl.so.2.21.5": "/opt/PATH/lib/libnccl.so.2.21.5", "torch/distributed/elastic/agent/server/api.py": "torch/distributed/elastic/agent/server/api.py",
		"/opt/lib/libnccl-net-acme.so": "/opt/lib/libnccl-net-PATH.so", "/data/lib/libstdc++.so.6": "/data/lib/libstdc++.so.6", "/data/saturn_kernel.cu": "/data/PATH_kernel.cu",
		"./libsaturn.so.1": "./libPATH.so.1", "/data/lib/libibverbs.so.1": "/data/lib/libibverbs.so.1", "transport/net_ib.cc": "transport/net_ib.cc",
		"/data/torch/saturn/x1.py": "/data/torch/PATH/x1.py", "venus-rank3-stack.txt": "PATH-rank3.txt",
	} {
		if got := outline(w.as(pathName, path)); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	for _, pair := range [][2]string{{"/mnt/pluto", "/mnt/pluto/mars/a.pt"}, {"/home/alan", "/home/alan/mars"}, {"/fs_1.d", "/fs_1.d/x"}} {
		if outer, inner := w.as(pathName, pair[0]), w.as(pathName, pair[1]); !strings.HasPrefix(inner, outer+"/") {
			t.Errorf("%s is not inside %s", inner, outer)
		}
	}
}

func sharedBits(a, b netip.Addr) (n int) {
	for n < a.BitLen() && netip.PrefixFrom(a, n+1).Contains(b) {
		n++
	}
	return n
}

// near keeps a random number of an address's leading bits.
func near(random *rand.Rand, address netip.Addr) netip.Addr {
	raw := address.AsSlice()
	for bit := random.IntN(address.BitLen()); bit < address.BitLen(); bit++ {
		raw[bit/8] ^= byte(random.IntN(2)) << (7 - bit%8)
	}
	other, _ := netip.AddrFromSlice(raw)
	return other
}

func TestAliasesKeepEveryCommonPrefix(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	class := func(a netip.Addr) [6]bool {
		return [...]bool{a.Is4(), a.IsLoopback(), a.IsUnspecified(), a.IsLinkLocalUnicast(), a.IsPrivate(), a.IsMulticast()}
	}
	for i := range 4000 {
		table := seeded(byte(i))
		a := near(random, pinned[random.IntN(len(pinned))].Addr())
		b := near(random, a)
		if a.Is4In6() || b.Is4In6() {
			continue
		}
		x, y := table.address(a), table.address(b)
		stays := slices.ContainsFunc(universal, func(p netip.Prefix) bool { return p.Contains(a) })
		if sharedBits(a, b) != sharedBits(x, y) || class(a) != class(x) || stays != (a == x) {
			t.Fatalf("%s and %s become %s and %s", a, b, x, y)
		}
	}
}

func TestARangeHoldsTheAliasesOfItsAddresses(t *testing.T) {
	random, table := rand.New(rand.NewPCG(8, 8)), seeded(1)
	for range 500 {
		ends := []netip.Addr{near(random, netip.MustParseAddr("10.20.30.40")), near(random, netip.MustParseAddr("10.20.30.40"))}
		slices.SortFunc(ends, netip.Addr.Compare)
		original := facts.AddressRange{First: facts.Address{Addr: ends[0]}, Last: facts.Address{Addr: ends[1]}}
		holds := func(a netip.Addr) func(facts.AddressRange) bool {
			return func(r facts.AddressRange) bool { return !a.Less(r.First.Addr) && !r.Last.Less(a) }
		}
		a := near(random, ends[random.IntN(2)])
		if holds(a)(original) != slices.ContainsFunc(table.ranges([]facts.AddressRange{original}), holds(table.address(a))) {
			t.Fatalf("%s against %v", a, original)
		}
	}
}

func TestCopiesOfATableAgree(t *testing.T) {
	const old, later = "kes1:1:2 [0] to 10.20.30.40<1> /home/alan/moon", "kes2:1:2 [0] to 10.20.30.41<1> /data/mars"
	table, path := New(), filepath.Join(t.TempDir(), "aliases.json")
	want := table.Text(old)
	if err := table.Save(path); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	loaded, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if len(loaded.Counts()) > 0 || outline(loaded.Text("kes1 of alan")) != "HOST of USER" || loaded.Text(old) != want || loaded.Text(later) != table.Text(later) {
		t.Errorf("got %s and %s", loaded.Text(old), loaded.Text(later))
	}
	if got := fmt.Sprint(loaded.Counts()); got != "[{address 2} {host 2} {path 2} {user 1}]" || New().Text(old) == want {
		t.Errorf("counts %s, or another key gives the same", got)
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "aliases.json")
	for content, want := range map[string]string{"": "damaged", "{": "damaged", `{"unstick_aliases":1,"key":"00"}`: "damaged", `{"unstick_aliases":2}`: "newer unstick"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func largeJob() facts.Snapshot {
	var logs facts.Logs
	for rank := range 32_000 {
		host, address := fmt.Sprintf("gpu-%04d", rank/8), facts.AddressOf([]byte{10, 1, byte(rank / 8 >> 8), byte(rank / 8)})
		line := func(text string) facts.Line {
			return facts.Line{Text: fmt.Sprintf("%s:%d:%d [%d] NCCL INFO %s", host, 1000+rank, 2000+rank, rank%8, text)}
		}
		logs.Processes = append(logs.Processes, facts.LogProcess{
			Host: facts.Host(host), Settings: map[string]string{"NCCL_SOCKET_IFNAME": "eth0"},
			Bootstrap: &facts.LoggedInterface{Name: "eth0", Address: address, Line: line("Bootstrap: Using eth0:" + address.String() + "<0>")},
			PhaseLine: line(fmt.Sprintf("ncclCommInitRank comm 0x55d0c0a1b2c0 rank %d nranks 32000 cudaDev 0 busId 1b000 commId 0x9f3a2c0d58971234 - Init START", rank)),
		})
	}
	return logsOf(logs)
}

func TestThousandsOfHostsStayApart(t *testing.T) {
	table, aliases := seeded(1), map[string]bool{}
	for i := range 4000 {
		aliases[table.alias(Host, fmt.Sprint("gpu-", i))] = true
	}
	if len(aliases) != 4000 {
		t.Errorf("%d aliases", len(aliases))
	}
}

func BenchmarkSnapshot(b *testing.B) {
	s := largeJob()
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			New().Snapshot(s)
		}
	})
	b.Run("logs that grow", func(b *testing.B) {
		table, logs := New(), *s.Logs.Latest()
		table.Snapshot(s)
		for b.Loop() {
			logs.Files = []facts.LogFile{{Lines: rand.Int()}}
			table.Snapshot(logsOf(logs))
		}
	})
	b.Run("same logs", func(b *testing.B) {
		table := New()
		table.Snapshot(s)
		for b.Loop() {
			table.Snapshot(s)
		}
	})
}
