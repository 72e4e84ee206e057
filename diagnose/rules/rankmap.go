package rules

import (
	"cmp"
	"maps"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	// usualRanksPerNode sizes the blocks of ranks whose host is unknown, when no host is known at all.
	usualRanksPerNode = 8
	// maxBlocks bounds the map of a job that only claims to be huge.
	maxBlocks = 8192
)

// mapSeat is what is known of one rank.
type mapSeat struct {
	host  facts.Host
	state verdict.RankState
}

// RankMap places every rank of the job. It is nil unless there are several, and something is known of one.
func (c *Case) RankMap(cause verdict.Cause, outcomes []Outcome, starting bool) *verdict.RankMap {
	seats := c.seats(outcomes, starting)
	perNode := ranksPerNode(seats)
	seatCulprits(seats, cause, perNode)
	maps.DeleteFunc(seats, func(number int, _ mapSeat) bool { return number < 0 || number >= facts.MaxRanks })
	if len(seats) == 0 {
		return nil
	}
	numbers, size := slices.Sorted(maps.Keys(seats)), min(c.world(), facts.MaxRanks)
	m := &verdict.RankMap{World: max(size, numbers[len(numbers)-1]+1)}
	m.AtLeast = m.World > size
	if m.World < 2 {
		return nil
	}
	b := mapBuilder{block: max(perNode, (m.World+maxBlocks-1)/maxBlocks), named: map[facts.Host]int{}, blocks: map[int]int{}}
	next := 0
	for _, number := range numbers {
		b.addSilent(next, number)
		b.add(seats[number].host, verdict.Span{First: number, Last: number, State: seats[number].state})
		next = number + 1
	}
	b.addSilent(next, m.World)
	blamed := shortNames(cause.Hosts)
	for host, i := range b.named {
		b.nodes[i].Culprit = b.nodes[i].Culprit || blamed[host.Short()]
	}
	m.Nodes, m.Hosts, m.Tallies = b.nodes, len(b.named), b.tallies()
	if m.Count(verdict.Silent) == m.World && m.Telling(m.Nodes) == verdict.Silent {
		return nil
	}
	return m
}

func shortNames(hosts []string) map[facts.Host]bool {
	names := map[facts.Host]bool{}
	for _, host := range hosts {
		names[facts.Host(host).Short()] = true
	}
	return names
}

// seats takes any source's word that a rank waits: another may have seen only the groups in which it does not.
func (c *Case) seats(outcomes []Outcome, starting bool) map[int]mapSeat {
	seats := make(map[int]mapSeat, len(c.ranks))
	starting = starting && c.anyRank(rank.waiting) // or else those that started may be waiting in their first collective
	for _, r := range c.ranks {
		s := mapSeat{r.host, verdict.Silent}
		if r.waiting() {
			s.state = verdict.Waiting
		} else if starting && r.started() {
			s.state = verdict.Done
		}
		seats[r.number] = s
	}
	for _, outcome := range outcomes {
		for number, state := range outcome.States {
			s := seats[number]
			if state == verdict.Waiting || state == verdict.Done && s.state != verdict.Waiting {
				s.state = state
			}
			s.state = cmp.Or(s.state, verdict.Silent)
			seats[number] = s
		}
	}
	return seats
}

// seatCulprits puts a culprit that has logged nothing on a host that the cause names: the one that holds the rest of
// its block of ranks, or else the only one.
func seatCulprits(seats map[int]mapSeat, cause verdict.Cause, perNode int) {
	blamed, byBlock := shortNames(cause.Hosts), map[int]facts.Host{}
	var only facts.Host
	if len(cause.Hosts) == 1 {
		only = facts.Host(cause.Hosts[0])
	}
	if len(blamed) > 0 && slices.ContainsFunc(cause.Ranks, func(number int) bool { return seats[number].host == "" }) {
		for number, s := range seats {
			if blamed[s.host.Short()] {
				byBlock[number/perNode], only = max(byBlock[number/perNode], s.host), min(only, s.host) // the short name, as NCCL logs it
			}
		}
	}
	for _, number := range cause.Ranks {
		seats[number] = mapSeat{cmp.Or(seats[number].host, byBlock[number/perNode], only), verdict.Culprit}
	}
}

func ranksPerNode(seats map[int]mapSeat) (most int) {
	counts := map[facts.Host]int{}
	for _, s := range seats {
		if s.host != "" {
			counts[s.host]++
			most = max(most, counts[s.host])
		}
	}
	// One rank on a named host is more often an excerpt than a node with one GPU.
	if most == 0 || most == 1 && len(counts) == 1 {
		return usualRanksPerNode
	}
	return most
}

// mapBuilder is given the ranks in rising order.
type mapBuilder struct {
	nodes  []verdict.Node
	all    verdict.Spans
	named  map[facts.Host]int // to an index into nodes
	blocks map[int]int        // likewise, for ranks without a host
	block  int
}

func (b *mapBuilder) addSilent(from, to int) {
	for from < to {
		end := min(to, (from/b.block+1)*b.block)
		b.add("", verdict.Span{First: from, Last: end - 1, State: verdict.Silent})
		from = end
	}
}

func (b *mapBuilder) add(host facts.Host, span verdict.Span) {
	i, seen := b.named[host]
	if host == "" {
		i, seen = b.blocks[span.First/b.block]
	}
	if !seen {
		i, b.nodes = len(b.nodes), append(b.nodes, verdict.Node{Host: string(host)})
		if host == "" {
			b.blocks[span.First/b.block] = i
		} else {
			b.named[host] = i
		}
	}
	node := &b.nodes[i]
	node.Spans, node.Culprit, b.all = node.Spans.Add(span), node.Culprit || span.State == verdict.Culprit, b.all.Add(span)
}

func (b *mapBuilder) tallies() (tallies []verdict.Tally) {
	for _, state := range verdict.RankStates {
		ranks := b.all.In(state)
		if len(ranks) == 0 {
			continue
		}
		var hosts []string
		for _, node := range b.nodes {
			if node.Host != "" && slices.ContainsFunc(node.Spans, func(span verdict.Span) bool { return span.State == state }) {
				hosts = append(hosts, node.Host)
			}
		}
		tallies = append(tallies, verdict.Tally{State: state, Count: ranks.Count(), Ranks: ranks, Hosts: verdict.FoldHosts(hosts)})
	}
	return tallies
}
