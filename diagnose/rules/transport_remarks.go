package rules

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func (c *Case) remarks(kinds ...facts.RemarkKind) []facts.Remark {
	return filter(c.remarked, func(r facts.Remark) bool { return slices.Contains(kinds, r.Kind) })
}

func (c *Case) quoteRemark(r facts.Remark) verdict.Evidence { return c.quote(r.Line) }

// hostsIn names the hosts that made the remarks.
func (c *Case) hostsIn(remarks ...facts.Remark) []string {
	var hosts []string
	for _, remark := range remarks {
		for _, process := range remark.Processes {
			if host := string(c.Logs.Processes[process].Host); len(hosts) == 0 || hosts[len(hosts)-1] != host {
				hosts = append(hosts, host)
			}
		}
	}
	return sortedSet(hosts)
}

// notLogged is the outcome of a step that only NCCL's log could settle.
func (c *Case) notLogged(what string) Outcome {
	if c.Logs == nil && c.Job == nil {
		return c.without(facts.KindLogs, "the logs")
	}
	return unknown("No log line shows " + what)
}

func isTCP(r facts.Remark) bool { return r.Detail == "Socket" }

func isDirect(r facts.Remark) bool { return r.Direct }

func isCopied(r facts.Remark) bool { return !r.Direct }
