package prose

import (
	"encoding/json"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/probes/facts"
)

// SetCommand writes NAME=VALUE settings as the launcher wants them.
func SetCommand(launcher facts.Launcher, settings []string) string {
	words := make([]string, len(settings))
	for i, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		// zsh would take an unquoted "=eth0" for the path of a command.
		quoted := name + "=" + shellescape.Quote(value)
		if strings.HasPrefix(value, "=") && !strings.Contains(quoted, "'") {
			quoted = name + "='" + value + "'"
		}
		switch launcher {
		case facts.Docker:
			words[i] = "-e " + quoted
		case facts.MPI:
			words[i] = "-x " + quoted
		case facts.Kubernetes:
			text, _ := json.Marshal(value) // a string always marshals, and JSON is YAML
			words[i] = fmt.Sprintf("{name: %s, value: %s}", name, text)
		default:
			words[i] = quoted
		}
	}
	switch list := strings.Join(words, " "); launcher {
	case facts.Docker:
		return "docker run " + list + " ..."
	case facts.MPI:
		return "mpirun " + list + " ..."
	case facts.Kubernetes:
		return "env: [" + strings.Join(words, ", ") + "]  # in the container's spec"
	case facts.Slurm:
		return "export " + list + "  # in the batch script, before srun"
	default:
		return "export " + list
	}
}

// CommandByHand gives what a node without unstick can run in the command's place, if anything.
func CommandByHand(command string) string {
	command = strings.Replace(command, "unstick topology", "nvidia-smi topo -m", 1)
	if strings.Contains(command, "unstick") && !strings.HasPrefix(command, "unstick model") { // which runs anywhere
		return ""
	}
	return command
}
