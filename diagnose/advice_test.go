package diagnose

import (
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// templatesOf lists every command of the playbooks.
func templatesOf(book *playbooks.Book) (all []string) {
	steps, advice := slices.Clone(book.Fleet), []playbooks.Advice{}
	for _, tree := range book.Trees {
		steps, advice = append(steps, tree.Steps...), append(advice, tree.Meanwhile...)
	}
	for _, cause := range book.Causes {
		advice = append(advice, cause.Advice...)
	}
	for _, step := range steps {
		all = append(all, step.Commands...)
	}
	for _, prompt := range book.Prompts {
		all = append(all, prompt.Command)
	}
	for _, a := range advice {
		all = slices.AppendSeq(append(all, a.Command), maps.Values(a.Launchers))
	}
	return all
}

func commandsOf(result verdict.Result) (all []string) {
	for _, step := range result.Steps {
		all = append(all, step.Command)
	}
	for _, cause := range slices.Concat(result.Causes, result.Notes) {
		for _, advice := range cause.Advice {
			all = append(all, advice.Command)
		}
	}
	for _, advice := range []*verdict.Advice{result.Next, result.Unseen} {
		if advice != nil {
			all = append(all, advice.Command)
		}
	}
	return all
}

func TestEveryCommandParsesInSh(t *testing.T) {
	const awkward = `it's (a) "value"`
	var commands []string
	placeholder := regexp.MustCompile(`\{[A-Za-z_]+\}`)
	for _, template := range templatesOf(loadBook(t)) {
		commands = append(commands, placeholder.ReplaceAllLiteralString(template, shellescape.Quote(awkward)))
	}
	for _, launcher := range facts.Launchers {
		if launcher != facts.Kubernetes { // whose settings are YAML
			commands = append(commands, prose.SetCommand(launcher, []string{"NAME==" + awkward}))
		}
	}
	incidents, err := playbooks.Incidents()
	if err != nil {
		t.Fatal(err)
	}
	for _, incident := range incidents {
		commands = append(commands, commandsOf(recorded(t, incident.Name).walk(t))...)
	}
	for _, pair := range []string{"ib-port-down.quiet", "firewall-between.quiet", "healthy-routed.quiet"} {
		commands = append(commands, commandsOf(recordedPair(t, pair).walk(t))...)
	}
	commands = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(commands))), func(c string) bool { return strings.Contains(c, "  # in Python") })
	// After "set -n" the shell only reads.
	const parseEach = `for command; do (eval "set -n
$command") || echo "$command"; done`
	if said, err := exec.Command("sh", append([]string{"-c", parseEach, "sh"}, commands...)...).CombinedOutput(); err != nil || len(said) > 0 {
		t.Errorf("%v\n%s", err, said)
	}
}

func TestAWholeJobsAdviceSaysWhere(t *testing.T) {
	for pair, want := range map[string]string{
		"ib-port-down.quiet":       "Drain node-b, then have the cable, transceiver and switch port of mlx5_0 checked. This shows its link.",
		"mtu-mismatch.quiet":       "This ping fails until they have. Run this on node-a",
		"firewall-one-way.quiet":   "A reload undoes it.",
		"world-size-by-node.quiet": "Give the launcher the same number of nodes",
	} {
		text := recordedPair(t, pair).walk(t).Next.Text
		if !strings.Contains(text, want) || strings.Contains(text, "Run this on") != strings.Contains(want, "Run this on") {
			t.Errorf("%s: got %q, want %q", pair, text, want)
		}
	}
}
