package rules

import (
	"encoding/json"
	"fmt"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// loggedRanks is a job of eight ranks a node, of which the first so many have logged their start-up.
func loggedRanks(logged, world int, phase facts.Phase) *Case {
	c := &Case{}
	for number := range logged {
		host := facts.Host(fmt.Sprintf("n%04d", number/8))
		c.ranks = append(c.ranks, rank{number: number, host: host, phase: phase, logged: &facts.LogProcess{World: world}})
	}
	return c
}

func TestRankMap(t *testing.T) {
	states := func(states map[int]verdict.RankState) Outcome { return Outcome{States: states} }
	for _, test := range []struct {
		name     string
		c        *Case
		cause    verdict.Cause
		outcomes []Outcome
		starting bool
		want     string
	}{
		{
			name: "waiting in any source outranks done, and only the cause names culprits",
			c:    loggedRanks(16, 24, facts.PhaseComplete), cause: verdict.Cause{Ranks: []int{9}},
			outcomes: []Outcome{
				states(map[int]verdict.RankState{0: verdict.Waiting, 1: verdict.Done, 2: verdict.Done, 3: verdict.Culprit, 9: verdict.Waiting}),
				states(map[int]verdict.RankState{0: verdict.Done, 1: verdict.Waiting, 2: verdict.Silent}),
			},
			want: `{"world":24,"hosts":2,"states":[{"state":"culprit","count":1,"ranks":"9","hosts":"n0001"},` +
				`{"state":"waiting","count":2,"ranks":"0-1","hosts":"n0000"},{"state":"silent","count":20,"ranks":"3-8,10-23","hosts":"n[0000-0001]"},` +
				`{"state":"done","count":1,"ranks":"2","hosts":"n0000"}]}`,
		},
		{
			name: "a rank that never logged is put on the one host that the cause names",
			c:    loggedRanks(15, 16, facts.PhaseBootstrap), cause: verdict.Cause{Ranks: []int{15}, Hosts: []string{"n0001.example"}}, starting: true,
			want: `{"world":16,"hosts":2,"states":[{"state":"culprit","count":1,"ranks":"15","hosts":"n0001"},{"state":"waiting","count":15,"ranks":"0-14","hosts":"n[0000-0001]"}]}`,
		},
		{
			name: "an excerpt gives no size", c: &Case{}, outcomes: []Outcome{states(map[int]verdict.RankState{5: verdict.Waiting})},
			want: `{"world":6,"at_least":true,"hosts":0,"states":[{"state":"waiting","count":1,"ranks":"5"},{"state":"silent","count":5,"ranks":"0-4"}]}`,
		},
		{name: "all are silent", c: loggedRanks(16, 16, facts.PhaseComplete), starting: true, want: "null"},
		{name: "no rank has a number", c: &Case{ranks: []rank{{number: facts.Unknown}}}, want: "null"},
	} {
		if got, _ := json.Marshal(test.c.RankMap(test.cause, test.outcomes, test.starting)); string(got) != test.want {
			t.Errorf("%s: got %s", test.name, got)
		}
	}
}

func TestACauseMayNameANodeAndNoRank(t *testing.T) {
	m := loggedRanks(16, 16, facts.PhaseBootstrap).RankMap(verdict.Cause{Hosts: []string{"n0001"}}, nil, true)
	if m.Nodes[0].Culprit || !m.Nodes[1].Culprit || m.Count(verdict.Culprit) > 0 {
		t.Errorf("got %+v", m)
	}
}

func TestAClaimedSizeCostsLittle(t *testing.T) {
	m := loggedRanks(8, facts.MaxRanks, facts.PhaseBootstrap).RankMap(verdict.Cause{}, nil, true)
	if len(m.Nodes) > maxBlocks+1 || m.Count(verdict.Silent) != facts.MaxRanks-8 {
		t.Errorf("%d nodes, and %d silent ranks", len(m.Nodes), m.Count(verdict.Silent))
	}
}

func BenchmarkRankMap(b *testing.B) {
	const world = 32000
	c, states := loggedRanks(world, world, facts.PhaseComplete), map[int]verdict.RankState{}
	for number := range world {
		states[number] = verdict.Waiting
	}
	b.ReportAllocs()
	for b.Loop() {
		c.RankMap(verdict.Cause{Ranks: []int{9}}, []Outcome{{States: states}}, false)
	}
}
