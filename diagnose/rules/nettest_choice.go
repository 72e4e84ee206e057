package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

const interfaceVariable = "NCCL_SOCKET_IFNAME"

// ChooseForTest works out what NCCL would use on a node. names, if given, stands for NCCL_SOCKET_IFNAME whatever else
// sets it. Next comes the job that runs there, then the shell of whoever runs the test, then the node's own settings.
func ChooseForTest(book *playbooks.Book, sight facts.NetSight, shell facts.ConfFile, names string) facts.NetChoice {
	job := NewCase(book, facts.Snapshot{Nodes: []facts.Node{sight.Node}}, false)
	files := slices.Concat([]facts.ConfFile{shell}, sight.Idle.Files)
	if job.Job != nil && job.settingsKnown() {
		files = []facts.ConfFile{{Path: "the job", Values: job.Job.Lead().Env}}
		files = append(files, job.Settings.Files...)
	}
	if names != "" {
		files = slices.Insert(files, 0, facts.ConfFile{Path: "--ifname", Values: map[string]string{interfaceVariable: names, "NCCL_COMM_ID": ""}})
	}
	c := caseWith(book, sight.Node, job, files)
	// A program may set the variable itself, and then only its listeners show it.
	if open := job.bootstrap; names == "" && open != nil && open.seen && !open.foreseen && job.isolation(open.name, open.address, open.link) == "" {
		c.bootstrap = open
	}
	choice := c.netChoice()
	choice.Outside = sight.Outside
	return choice
}

// caseWith gives the node as a job with those settings would find it.
func caseWith(book *playbooks.Book, node facts.Node, job *Case, files []facts.ConfFile) *Case {
	// A host name there would make the choice unknowable, and is nearly always on the network that NCCL takes anyway.
	for i, file := range files {
		if id := file.Values["NCCL_COMM_ID"]; id != "" {
			if _, known := nccl.Bootstrap(nil, nccl.SocketSettings{CommID: id}); !known {
				files[i].Values = maps.Clone(file.Values)
				files[i].Values["NCCL_COMM_ID"] = ""
			}
		}
	}
	node.Jobs = facts.Read("", time.Time{}, facts.Jobs{}, nil)
	node.Settings = facts.Read("", time.Time{}, facts.Settings{Version: job.version(), Files: files}, nil)
	node.Networks = map[uint64]facts.Network{0: {Links: node.Networks[job.Subject.Namespace].Links}}
	return NewCase(book, facts.Snapshot{Nodes: []facts.Node{node}}, false)
}

func (c *Case) netChoice() (choice facts.NetChoice) {
	names, file := c.setting(interfaceVariable)
	choice.Names, choice.Because = names, interfaceVariable+"="+names+" ("+string(file)+")"
	for _, link := range cmp.Or(c.Links, &facts.Links{}).List {
		link.Addresses = filter(link.Addresses, func(a facts.LinkAddress) bool {
			return !a.Address.IsLinkLocalUnicast() && c.isolation(link.Name, a.Address, &link) == ""
		})
		if link.Running && len(link.Addresses) > 0 {
			choice.Links = append(choice.Links, link)
		}
	}
	chosen := c.bootstrap
	if chosen == nil || chosen.link == nil {
		return choice
	}
	choice.Interface, choice.MTU = chosen.name, chosen.link.MTU
	choice.Address = facts.LinkAddress{Address: chosen.address, Bits: c.subnetOf(chosen.address).Bits()}
	if chosen.seen {
		choice.Because = "the job's listeners"
	} else if chosen.because != nccl.ByNames {
		choice.Because = string(chosen.because)
	}
	// Pod networks, and bridges that an admin has named, may be routed between nodes. Only a call can tell.
	mayBeRouted := podNetwork.MatchString(chosen.name) || chosen.link.Kind == "bridge" && !containerName.MatchString(chosen.name)
	if !mayBeRouted {
		choice.Isolation = c.isolation(chosen.name, chosen.address, chosen.link)
	}
	for _, port := range c.chosenPorts() {
		rail := facts.NetRail{Adapter: port.Adapter, Port: port.Number, GID: facts.Unknown}
		if port.LinkLayer == facts.Ethernet {
			rail.GID = nccl.GID(port, c.gidSettings()).Index
		}
		if !c.adapterOf(port).Management {
			choice.Rails = append(choice.Rails, rail)
		}
	}
	return choice
}
