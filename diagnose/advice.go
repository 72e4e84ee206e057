package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/prose"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

func (w *walk) advice(cause *playbooks.Cause, finding verdict.Finding) []verdict.Advice {
	values := maps.Clone(w.values)
	maps.Copy(values, finding.Values)
	if namesInterface(cause.ID) {
		values["candidate"] = cmp.Or(w.StatedInterface(), values["candidate"])
	}
	if w.Job == nil && w.Launcher() == facts.Shell {
		values["offline"] = "yes" // so the launcher is not known
	}
	if finding.Confidence == verdict.Possible {
		values["unproven"] = "yes"
	}
	if w.slow {
		values["slow"] = "yes" // so a slower way round is no help
	}
	if len(finding.Request) > 0 {
		values["request"] = "yes"
	}
	if slices.Contains(finding.Hosts, values[playbooks.ThisNode]) {
		values[playbooks.ThatNode] = values[playbooks.ThisNode]
	}
	all := []verdict.Advice{}
	for _, from := range cause.Advice {
		text, ok := playbooks.Fill(from.Text, values, nil)
		command, where, commandOK := w.adviceCommand(from, values)
		if ok && commandOK && from.Applies(values) {
			all = append(all, verdict.Advice{Kind: verdict.AdviceKind(from.Kind), Text: text, Command: command, Where: cmp.Or(verdict.Place(from.Where), where)})
		}
	}
	return all
}

func (w *walk) adviceCommand(from playbooks.Advice, values map[string]string) (string, verdict.Place, bool) {
	if len(from.Set) > 0 {
		settings := make([]string, len(from.Set))
		for i, template := range from.Set {
			var ok bool
			if settings[i], ok = playbooks.Fill(template, values, nil); !ok {
				return "", verdict.Anywhere, false
			}
		}
		return prose.SetCommand(w.Launcher(), settings), verdict.Anywhere, true
	}
	if template, own := from.Launchers[w.Launcher()]; own {
		switch command, ok := playbooks.Fill(template, values, shellescape.Quote); {
		case ok && w.Launcher() == facts.Docker: // which alone knows only its own node
			return command, verdict.OnItsNode, true
		case ok:
			return command, verdict.Anywhere, true
		}
	}
	command, ok := playbooks.Fill(from.Command, values, shellescape.Quote)
	return w.inJobsNetwork(command), verdict.OnItsNode, ok
}

func (w *walk) stepCommand(step playbooks.Step) string {
	return w.inJobsNetwork(playbooks.FillFirst(step.Commands, w.values, shellescape.Quote))
}

// networkCommand matches the start of a command whose answer depends on the network namespace, or a quoted value,
// inside which nothing is a command.
var networkCommand = regexp.MustCompile(`'[^']*'|(?:^|; )(?:sudo )?(?:ip|ss|nft|ip6?tables[a-z-]*|ping|tracepath|ethtool|sysctl) `)

// inJobsNetwork makes network commands show the job's view, when that is not this shell's.
func (w *walk) inJobsNetwork(command string) string {
	if !w.InOtherNamespace() {
		return command
	}
	return networkCommand.ReplaceAllStringFunc(command, func(start string) string {
		if start[0] == '\'' {
			return start
		}
		rest := strings.TrimPrefix(start, "; ")
		return fmt.Sprintf("%ssudo nsenter -t %d -n %s", start[:len(start)-len(rest)], w.Job.PID, strings.TrimPrefix(rest, "sudo "))
	})
}

// firstAdvice is nil for a cause all of whose advice needs values that are not known.
func firstAdvice(cause verdict.Cause) *verdict.Advice {
	if len(cause.Advice) == 0 {
		return nil
	}
	return &cause.Advice[0]
}

// AdviceFor gives the advice that a finding would get with no job and no log in sight.
func AdviceFor(book *playbooks.Book, finding verdict.Finding) []verdict.Advice {
	w := walk{Case: rules.NewCase(&playbooks.Book{}, facts.Snapshot{}, false), book: book, values: map[string]string{}} // no signature is needed
	return w.advice(book.Cause(finding.Cause), finding)
}
