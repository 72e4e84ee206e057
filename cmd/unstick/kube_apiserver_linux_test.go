package main

import (
	"os"
	"strings"
	"testing"
)

func TestKubeAgainstARealAPIServer(t *testing.T) {
	programs := os.Getenv("UNSTICK_KUBE_BIN")
	if programs == "" {
		t.Skip("set UNSTICK_KUBE_BIN to a folder with etcd, kube-apiserver, kube-scheduler and kubectl; they run in namespaces of their own")
	}
	cases := [][]string{
		{"job=wide", "no node has enough free GPUs", "status 3"},
		{"job=starved", "starved-1 was killed for lack of memory", "starved-0 (unreachable)", "status 1"},
		{"job=starved --context viewer", "starved-1 was killed for lack of memory", "starved-0 (access refused)", "status 1"},
		{"job=none", "no pod in kubectl's current namespace", "status 2"},
	}
	args := []string{programs, "sh", "-c", `for flags; do "$0" check --kube $flags; echo "status $? NEXT"; done`, binary}
	for _, c := range cases {
		args = append(args, c[0])
	}
	printed := runScript(t, nil, "../../testdata/lab/kube/apiserver.sh", args...)
	reports := strings.Split(strings.Join(strings.Fields(printed), " "), "NEXT")
	for i, c := range cases {
		for _, words := range c[1:] {
			if !strings.Contains(reports[i], words) {
				t.Errorf("%s: lacks %q\n%s", c[0], words, reports[i])
			}
		}
	}
}
