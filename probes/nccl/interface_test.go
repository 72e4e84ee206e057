package nccl

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
)

// parseLink reads a line of "ip -br addr".
func parseLink(line string) facts.Link {
	fields := strings.Fields(line)
	name, _, _ := strings.Cut(fields[0], "@")
	link := facts.Link{Name: name, Running: fields[1] != "DOWN"}
	for _, text := range fields[2:] {
		prefix := netip.MustParsePrefix(text)
		address := facts.LinkAddress{Address: facts.Address{Addr: prefix.Addr()}, Bits: prefix.Bits()}
		if text == "10.1.9.1/24" {
			address.Label = "eth1:x" // which the brief listing does not show
		}
		link.Addresses = append(link.Addresses, address)
	}
	return link
}

// parseSettings reads "A=1 B=2", after an optional "file 'LINE': ". That file counts from 2.23, if NCCL can parse it.
func parseSettings(text string, version facts.Version) SocketSettings {
	values := map[string]string{}
	if rest, ok := strings.CutPrefix(text, "file '"); ok {
		var line string
		line, text, _ = strings.Cut(rest, "': ")
		if name, value, _ := strings.Cut(line, "="); version.Since(2, 23) {
			values[name] = value
		}
	}
	for _, setting := range strings.Split(" "+text, " NCCL_")[1:] {
		name, value, _ := strings.Cut(setting, "=")
		values["NCCL_"+name] = value
	}
	return SocketSettings{version, values["NCCL_SOCKET_IFNAME"], values["NCCL_SOCKET_FAMILY"], values["NCCL_COMM_ID"]}
}

// The tables hold what the real library chose.
func TestBootstrapMatchesEveryRecordedChoice(t *testing.T) {
	tables, _ := filepath.Glob("../../testdata/interface-choice/*.txt")
	rows := 0
	for _, table := range tables {
		version := facts.ParseVersion(strings.TrimSuffix(filepath.Base(table), ".txt"))
		text, err := os.ReadFile(table)
		if err != nil {
			t.Fatal(err)
		}
		var links []facts.Link
		for line := range strings.Lines(string(text)) {
			settings, want, isRow := strings.Cut(strings.TrimSuffix(line, "\n"), " => ")
			switch name, _, _ := strings.Cut(line, " "); {
			case !isRow:
				links = append(links, parseLink(line))
				continue
			case strings.Contains(settings, " added: "):
				links = append(links, parseLink(name+" UP 10.7.0.1/24"))
			case strings.Contains(settings, " removed: "):
				links = slices.DeleteFunc(links, func(l facts.Link) bool { return l.Name == name })
			}
			rows++
			choice, known := Bootstrap(links, parseSettings(settings, version))
			got := "a warning"
			if len(choice.Interfaces) > 0 {
				got = fmt.Sprint(choice.Interfaces[0].Name, ":", choice.Interfaces[0].Address.Address)
			}
			if !strings.HasSuffix(want, "<0>") {
				want = "a warning"
			}
			if want, _, _ = strings.Cut(strings.TrimSuffix(want, "<0>"), "%"); got != want || !known {
				t.Errorf("%s, %s: got %s, want %s", version, settings, got, want)
			}
		}
	}
	if rows != 3*35 {
		t.Errorf("checked %d rows", rows)
	}
}

func TestACommIDWithAHostNameCannotBeReproduced(t *testing.T) {
	if _, known := Bootstrap([]facts.Link{parseLink("eth0 UP 10.0.0.1/24")}, SocketSettings{CommID: "node-a:29400"}); known {
		t.Error("the choice was claimed to be known")
	}
}
