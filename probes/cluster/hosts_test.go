package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestHostLists(t *testing.T) {
	for list, want := range map[string]string{
		"gpu[08-10,40],me@login": "gpu08 gpu09 gpu10 gpu40 me@login", "r[1-2]n[9-10].x": "r1n9.x r1n10.x r2n9.x r2n10.x",
		"a b\nc,": "a b c", "a:8,b:8": "a b", "192.0.2.[1-2],2001:db8::1": "192.0.2.1 192.0.2.2 2001:db8::1",
		"-oProxyCommand=x": "not the name", "me@-x": "not the name", "-me@x": "not the name", "a;b": "not the name", "a]": "not the name",
		"gpu[1-": "lacks its ]", "gpu[3-1]": "not a range", "gpu[]": "not a range", ",": "names no host",
		"n[1-4000000000]": "more than 20000", "[0-99][0-99][0-99]": "more than 20000", "./none": "no such file",
	} {
		hosts, err := namedHosts(list)
		if got := strings.Join(hosts, " "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q, %v; want %s", list, got, err, want)
		}
	}
}

func TestHostFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# rack 1\ngpu1 slots=8 max_slots=8\n\n\tgpu2:8 # new\ngpu1\ngpu3 8\ngpu[4-5]\ngpu6:4:ifhn=ib0"
	utf16 := "\xff\xfe"
	for _, c := range clean {
		utf16 += string(c) + "\x00"
	}
	file := t.TempDir() + "/hosts"
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n"), strings.ReplaceAll(clean, "\n", "\r"), utf16} {
		if writeFile(t, file, text); fmt.Sprint(sshTo(t, file).hosts) != "[gpu1 gpu2 gpu3 gpu4 gpu5 gpu6]" {
			t.Errorf("%q gives %v", text, sshTo(t, file).hosts)
		}
	}
	writeFile(t, file, "a\n-J b\n")
	if _, err := NewSSH(file); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}

func TestSSHNeverPromptsNorTouchesHostKeyChecks(t *testing.T) {
	args := sshTo(t, "me@gpu1").Command("gpu1", bootstrap)
	line := strings.Join(args, " ")
	if !slices.Contains(args, "BatchMode=yes") || !strings.Contains(line, " -- me@gpu1 ") || strings.Contains(line, "Host") || strings.ContainsAny(line, "!\\\n") {
		t.Error(line)
	}
}

func FuzzHostList(f *testing.F) {
	f.Add("me@gpu[01-03,7]x,b:8")
	f.Fuzz(func(t *testing.T, list string) {
		hosts, _ := expandHosts(nil, list)
		for _, host := range hosts {
			if host[0] == '-' || strings.ContainsAny(host, " ;$`'\"") {
				t.Errorf("it let %q through", host)
			}
		}
	})
}
