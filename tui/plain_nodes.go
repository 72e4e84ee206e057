package tui

import (
	"strings"

	"unstick/diagnose/report"
	"unstick/probes/facts"
)

func (p *plainWalk) nodeCommands() []plainCommand {
	if !p.known.Whole() {
		return nil
	}
	return []plainCommand{
		{"", "nodes", "the job's nodes, with those that are alike together", p.listNodes},
		{"", "node", "add a name, to walk that node alone", func() { p.notice = "Add its name. Type nodes for the list." }},
		{"", "job", "back from one node to the whole job", p.leaveNode},
	}
}

func (p *plainWalk) listNodes() {
	shown, rest := report.ShownGroups(p.walker.result.Nodes)
	for _, group := range shown {
		p.say(strings.ToUpper(string(group.State))+": ", report.GroupName(group)+". "+strings.Join(report.GroupReasons(group), " "))
	}
	p.say("", rest)
	p.say("", "Type node and a name to walk that node alone.")
}

func (p *plainWalk) walkNode(name string) {
	if p.openNode(facts.Printable(name)); p.notice == "" {
		p.printed, p.notice = "", "This is "+facts.Printable(name)+" alone. Type job to go back."
	}
}
