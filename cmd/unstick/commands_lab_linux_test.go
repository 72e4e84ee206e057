package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"unstick/playbooks"
)

// pasteEach runs the files of $dir on node a, eight at a time. Those that watch are cut short.
const pasteEach = `[ "$(hostname)" = node-a ] || exit 0
export PID=$(pgrep -ox rank) LOG=$(ls /run/job/*.log) TERM=dumb MASTER_ADDR=node-a
ls "$dir"/*.sh | xargs -P8 -n1 bash -c 'sudo() { "$@"; }; export -f sudo; timeout 1.5 bash "$0" >/dev/null 2>"$0.err" </dev/null; :'`

// labValues fills the placeholders of the playbooks, and the words in capitals that a user replaces.
var labValues = map[string]string{
	"pid": "$PID", "pids": "$PID", "late_pid": "$PID", "holder_pid": "$PID", "viewer": "$PID", "culprit_pid": "$PID", "victim_pid": "$PID", "PID": "$PID",
	"log": "$LOG", "LOG": "$LOG", "checkpoint": "$LOG", "FILE": "$LOG", "plugin": "/run/bin/rank", "name": "rank", "NAME": "rank", "SCRIPT": "rank",
	"directory": "/run/job", "build_root": "/run/job", "silent_mount": "/run/job", "DIR": "/run/job",
	"peer": "10.0.0.2", "caller": "10.0.0.2", "subnet": "10.0.0.2", "PEER": "10.0.0.2", "SERVER": "10.0.0.2",
	"master": "node-a", "MASTER": "node-a", "node": "node-b", "NODE": "node-b", "master_port": "29500", "PORT": "29500",
	"interface": "eth0", "roce": "rail0", "IFACE": "eth0", "device": "mlx5_0", "DEV": "mlx5_0", "device_port": "1",
	"bus": "0000:10:00.0", "bridge": "0000:00:01.0", "GPU": "0", "controller": "nvme0", "drive": "/dev/nvme0n1", "DEVICE": "/dev/nvme0n1",
	"namespace": "team", "pod": "train-0", "pod_container": "main", "slurm_job": "4242",
}

// readingCommands gives those of the steps, of the prompts, and of the advice that only tests.
func readingCommands(t *testing.T, book *playbooks.Book) []string {
	templates := map[string]bool{}
	steps := slices.Clone(book.Fleet)
	for _, tree := range book.Trees {
		steps = append(steps, tree.Steps...)
	}
	for _, step := range steps {
		for _, command := range step.Commands {
			templates[command] = true
		}
	}
	for _, prompt := range book.Prompts {
		templates[prompt.Command] = true
	}
	for _, cause := range book.Causes {
		for _, advice := range cause.Advice {
			if advice.Kind != "test" || cause.ID == "pcie.link-degraded" { // whose {device} is not an adapter
				continue
			}
			templates[advice.Command] = true
			for _, command := range advice.Launchers {
				templates[command] = true
			}
		}
	}
	var commands []string
	capitals := regexp.MustCompile(`[ /=:][A-Z]+\b,?`) // with a comma, it is the name of a column
	for _, template := range slices.Sorted(maps.Keys(templates)) {
		template = capitals.ReplaceAllStringFunc(template, func(word string) string {
			if value, known := labValues[word[1:]]; known {
				return word[:1] + value
			}
			return word
		})
		command, ok := playbooks.Fill(template, labValues, nil)
		if !ok {
			t.Errorf("labValues lacks a placeholder of %q", template)
		}
		commands = append(commands, command)
	}
	return commands
}

// The lab lacks much that the commands look at, so this holds them only to being understood by the programs that are installed.
func TestLabCommandsAreUnderstood(t *testing.T) {
	needLab(t)
	t.Parallel()
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	dir, commands := t.TempDir(), readingCommands(t, book)
	for i, command := range commands {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".sh")), []byte(command), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	runLab(t, "roce-healthy", "2.30.7", "dir="+dir+"\n"+pasteEach, "LAB_LIMIT=120")
	misuse := regexp.MustCompile(`(?i)usage:|syntax error|--help|garbage|(unknown|invalid|unrecognized|illegal) (option|flag|shorthand|argument|column|command|field|user-defined)`)
	for i, command := range commands {
		if said := nodeFile(t, dir, fmt.Sprint(i, ".sh.err")); misuse.MatchString(said) {
			t.Errorf("%s\n%s", command, said)
		} else if first, _, _ := strings.Cut(said, "\n"); first != "" {
			t.Logf("%s: %s", command, first)
		}
	}
}
