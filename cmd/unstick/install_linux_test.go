package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const packageLab = "../../testdata/lab/package/"

// installedSays runs a command where the .deb is installed.
func installedSays(t *testing.T, words ...string) string {
	t.Helper()
	return says(t, append([]string{packageLab + "installed.sh", released(t, "*_amd64.deb"), t.TempDir()}, words...)...)
}

// demoAndCheck is what a newcomer does first. The lab runs it outside the checkout.
const demoAndCheck = "unstick demo >&2 && unstick check --format json"

func expectDemoAndHang(t *testing.T, out string) {
	t.Helper()
	expectIn(t, nodeFile(t, out, "b.err"), "net.firewall")
	if result := nodeResult(t, out, "b"); answerOf(result, false) != "confirmed launch.missing-ranks 3" {
		t.Errorf("got %s: %s", answerOf(result, false), result.Summary)
	}
}

func TestInstallFromTheDeb(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	installedSays(t, "env", "LAB_AS=nobody", "LAB_USER=nobody", labDir+"/run.sh", "missing-rank", "2.30.7", out, "PATH=/usr/bin; "+demoAndCheck)
	expectDemoAndHang(t, out)
	expectIn(t, nodeFile(t, out, "b.out"), "NVIDIA A100") // which only NVML says
}

func TestInstallFromAGitURLWithoutACCompiler(t *testing.T) {
	needLab(t)
	t.Parallel()
	checkout, _ := filepath.Abs("../..")
	clone, tools, bin := t.TempDir(), t.TempDir(), t.TempDir()
	for _, tool := range []string{"go", "git"} {
		path, err := exec.LookPath(tool)
		if err != nil {
			t.Fatal(err)
		}
		putLink(t, tools+"/"+tool, path)
	}
	says(t, "git", "clone", "-q", "--depth=1", "file://"+checkout, clone)
	says(t, "env", "-C", clone, "-u", "CC", "-u", "CGO_ENABLED", "PATH="+tools, "GOBIN="+bin, "GOFLAGS="+goSays(t, "env", "GOFLAGS")+" -buildvcs=auto",
		"go", "install", "./cmd/unstick")
	expectIn(t, says(t, bin+"/unstick", "--version"), "commit "+says(t, "git", "-C", clone, "rev-parse", "HEAD")[:12], "NVML is left out")

	onPath := "PATH=" + bin + ":" + os.Getenv("PATH")
	expectDemoAndHang(t, runLab(t, "missing-rank", "2.30.7", demoAndCheck, onPath))
	summary := nodeResult(t, runLab(t, "idle", "2.30.7", "unstick check --format json", onPath), "a").Summary
	expectIn(t, summary, "NVML is left out")
}

func TestInstallGivesManPages(t *testing.T) {
	t.Parallel()
	pages := installedSays(t, "sh", "-ec", `export MANWIDTH=80 LC_ALL=C
		for page in unstick unstick-demo unstick-test-net; do man --warnings $page 2>&1; done`)
	expectIn(t, pages, "unstick - Find out why", "--symptom", "3  inconclusive  a symptom", "unstick-check(1)", "\n         mtu  ", "--ifname")
	if strings.Contains(pages, "warning:") || strings.Contains(pages, "__record") {
		t.Error(pages)
	}
}

func TestInstallGivesCompletions(t *testing.T) {
	t.Parallel()
	for shell, words := range map[string][]string{
		"bash": {"bash", "-c", `. /usr/share/bash-completion/bash_completion; _completion_loader unstick
			COMP_LINE=$0 COMP_POINT=${#0} COMP_WORDS=($0) COMP_CWORD=3; __start_unstick; echo "${COMPREPLY[@]}"`},
		"zsh":  {"timeout", "60", "zsh", packageLab + "complete.zsh"},
		"fish": {"fish", "-c", "complete -C $argv[1]"},
	} {
		t.Run(shell, func(t *testing.T) {
			command := append([]string{"env", "-i", "TERM=vt100", "PATH=/usr/bin:/bin", "HOME=" + t.TempDir()}, words...)
			expectIn(t, installedSays(t, append(command, "unstick check --symptom ru")...), "run-hang")
		})
	}
}

func TestInstallCanBeUndone(t *testing.T) {
	t.Parallel()
	left := installedSays(t, "sh", "-ec", `dpkg --verify unstick; files=$(dpkg -L unstick | grep unstick); dpkg --no-triggers -r unstick >&2
		for file in $files; do [ ! -e "$file" ] || echo "$file"; done`)
	if left != "" {
		t.Errorf("damaged, or left behind:\n%s", left)
	}
}
