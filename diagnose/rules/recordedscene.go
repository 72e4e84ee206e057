package rules

import (
	"slices"
	"strconv"

	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
)

// sameSize lists the collectives to which all members must pass as many elements. The others may be uneven.
var sameSize = []string{
	"all_reduce", "broadcast", "reduce", "_all_gather_base", "_reduce_scatter_base", "all_gather_into_tensor", "reduce_scatter_tensor",
}

// scene says where each rank's Python code is, or else its GPU, which has come only as far as its oldest unfinished call.
func (r *recording) scene(onGPUs bool) waits.Scene {
	worded := make([]waits.Call, len(r.Operations))
	for i, o := range r.Operations {
		worded[i] = waits.Call{Op: o.Name, Type: o.Type}
		if slices.Contains(sameSize, o.Name) {
			worded[i].Size = strconv.FormatInt(o.Elements, 10)
		}
	}
	scene := waits.Scene{Whole: r.whole()}
	for _, g := range r.groups {
		group := waits.Group{Name: g.name, Members: g.members, Places: make([]waits.Place, len(g.places))}
		for i, s := range g.places {
			group.Places[i] = r.place(s, worded, onGPUs)
		}
		scene.Groups = append(scene.Groups, group)
	}
	if !onGPUs {
		for _, g := range r.groups {
			scene.Groups = append(scene.Groups, r.transfers(g)...)
		}
	}
	// A rank that has made no call yet has a dump all the same.
	var idle waits.Group
	for _, d := range r.dumps {
		if len(d.Places) == 0 {
			idle.Places = append(idle.Places, waits.Place{Rank: d.Rank, Waiting: waits.No})
		}
	}
	scene.Groups = append(scene.Groups, idle)
	return scene
}

func (r *recording) place(s recordedPlace, worded []waits.Call, onGPUs bool) waits.Place {
	place := waits.Place{Rank: s.dump.Rank, Entered: s.entered, Waiting: waits.No, Evidence: func() verdict.Evidence { return r.evidence(s) }}
	oldest := s.oldest()
	if s.group.mixed {
		place.Entered = 0
		if oldest != nil {
			place.Waiting = waits.Yes
		}
		return place
	}
	place.Calls = make([]waits.Call, 0, len(s.Calls))
	for _, call := range s.Calls {
		if call.Transfer {
			continue
		}
		place.Calls = append(place.Calls, worded[call.Operation])
		place.Calls[len(place.Calls)-1].Seq = call.Seq
		if !call.Unfinished && s.counted && r.mayHaveFailed(s, call) {
			place.Waiting = waits.Perhaps
		}
	}
	// A call that another member has finished holds nobody up: this dump was only written sooner.
	if oldest == nil || s.entered <= s.group.passed {
		return place
	}
	place.Waiting = waits.Yes
	if onGPUs {
		place.Entered = oldest.Seq
		if oldest.Order != r.head[s.dump.Rank] {
			place.Entered, place.Waiting = oldest.Seq-1, waits.No
		}
	}
	return place
}

// nameStall corrects the call of a wait in which nobody is behind: a place's first call may be a finished one.
func (r *recording) nameStall(scene waits.Scene, wait *waits.Wait) {
	for i, g := range r.groups {
		if wait.Group != &scene.Groups[i] || len(wait.Behind) > 0 {
			continue
		}
		for _, s := range g.places {
			if call := s.oldest(); call != nil && s.dump.Rank == wait.Waiters[0] {
				wait.Call = waits.Call{Seq: call.Seq, Op: r.Operations[call.Operation].Name}
			}
		}
	}
}

// transfers makes a group of two for each unfinished send or receive. The peer is behind until it posts the other half.
func (r *recording) transfers(g *recordedGroup) (groups []waits.Group) {
	type transfer struct {
		rank, peer int
		name       string
	}
	unnumbered := []waits.Call{{Op: "a transfer"}}
	var unfinished []transfer
	posted := map[transfer]bool{}
	for _, s := range g.places {
		for _, call := range s.Calls {
			if call.Peer >= 0 && int(call.Peer) < len(g.members) {
				if t := (transfer{s.dump.Rank, g.members[call.Peer], r.Operations[call.Operation].Name}); !posted[t] && t.rank != t.peer {
					posted[t], unfinished = true, append(unfinished, t)
				}
			} else if call.Transfer { // for whom it waits is unknown, but it is not idle
				groups = append(groups, waits.Group{Name: g.name, Places: []waits.Place{{Rank: s.dump.Rank, Waiting: waits.Yes, Calls: unnumbered}}})
			}
		}
	}
	for _, t := range unfinished {
		half, towards := "send", "from"
		if t.name == "send" {
			half, towards = "recv", "to"
		}
		waiter := waits.Place{Rank: t.rank, Waiting: waits.Yes, Calls: unnumbered, Evidence: func() verdict.Evidence {
			return reading(r.source(r.byRank[t.rank]), "Rank %d has not finished a %s %s rank %d in %s", t.rank, t.name, towards, t.peer, g.name)
		}}
		group := waits.Group{Name: g.name, Members: []int{t.rank, t.peer}, Places: []waits.Place{waiter}}
		if r.byRank[t.peer] != nil {
			peer := waits.Place{Rank: t.peer, Entered: -1, Waiting: waits.No}
			if posted[transfer{t.peer, t.rank, half}] {
				peer.Entered = 0
			}
			group.Places = append(group.Places, peer)
		}
		groups = append(groups, group)
	}
	return groups
}
