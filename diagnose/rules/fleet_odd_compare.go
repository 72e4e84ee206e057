package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// faction is the nodes that agree on a trait.
type faction struct {
	value string
	worth float64
	nodes []*Case
}

func (c faction) hosts() []string {
	hosts := make([]string, len(c.nodes))
	for i, node := range c.nodes {
		hosts[i] = string(node.Subject.Host)
	}
	return hosts
}

// difference sets some nodes against their siblings. In an even split each side has one.
type difference struct {
	area, source, trait string
	odd, usual          faction
}

func (d difference) split() bool { return len(d.odd.nodes) == len(d.usual.nodes) }

func (d difference) worse() bool { return d.odd.worth < d.usual.worth }

// column is one trait across siblings.
type column struct {
	shelf    *Shelf // of the first node that has it
	trait    string
	private  bool
	factions []faction
	places   map[string]int // of the factions, by value
}

func (col *column) enter(c *Case, value string, worth float64) {
	at, known := col.places[value]
	if !known {
		at, col.places[value] = len(col.factions), len(col.factions)
		col.factions = append(col.factions, faction{value: value, worth: worth})
	}
	col.factions[at].nodes = append(col.factions[at].nodes, c)
}

// oneOfEachKind leaves one trait of each kind, with every value that it has and the least worth.
func oneOfEachKind(traits []Trait) []Trait {
	kinds := traits[:0]
	for _, trait := range traits {
		trait.Name = cmp.Or(trait.kind, trait.Name)
		i := slices.IndexFunc(kinds, func(t Trait) bool { return t.Name == trait.Name })
		if i < 0 {
			kinds = append(kinds, trait)
		} else if pool := &kinds[i]; pool.Value != trait.Value {
			pool.Value = strings.Join(sortedSet(append(strings.Split(pool.Value, " and "), trait.Value)), " and ")
			pool.worth = min(pool.worth, trait.worth)
		}
	}
	return kinds
}

// survey is what one node brings to the comparison.
type survey struct {
	shelves []*Shelf
	slowest facts.GPULoad
}

func (f *Fleet) surveys() map[*Case]*survey {
	surveys := make(map[*Case]*survey, len(f.Nodes))
	for _, c := range f.Nodes {
		surveys[c] = &survey{}
	}
	f.EachNode(func(i int) {
		c := f.Nodes[i]
		gpus := c.workingGPUs()
		*surveys[c] = survey{c.fleetInventory(gpus), c.slowestBusyGPU(gpus)}
	})
	return surveys
}

// columnsOf leaves a node out of a column if it could not read that source.
func columnsOf(siblings []*Case, surveys map[*Case]*survey) (columns []*column) {
	byName, readers := map[[2]string]*column{}, map[string][]*Case{}
	for _, c := range siblings {
		for _, shelf := range surveys[c].shelves {
			readers[shelf.Source] = append(readers[shelf.Source], c)
			for _, trait := range oneOfEachKind(shelf.Traits) {
				col := byName[[2]string{shelf.Source, trait.Name}]
				if col == nil {
					col = &column{shelf: shelf, trait: trait.Name, places: map[string]int{}}
					byName[[2]string{shelf.Source, trait.Name}], columns = col, append(columns, col)
				}
				col.private = col.private || trait.Private
				col.enter(c, trait.Value, trait.worth)
			}
		}
	}
	for _, col := range columns {
		if !col.shelf.Partial {
			col.enterUnset(readers[col.shelf.Source])
		}
	}
	return columns
}

const unset = "not set"

func (col *column) enterUnset(readers []*Case) {
	if len(col.factions) == 1 && len(col.factions[0].nodes) == len(readers) {
		return
	}
	entered := map[*Case]bool{}
	for _, faction := range col.factions {
		for _, c := range faction.nodes {
			entered[c] = true
		}
	}
	for _, c := range readers {
		if !entered[c] {
			col.enter(c, unset, 0)
		}
	}
}

func largestFirst(factions []faction) []faction {
	slices.SortStableFunc(factions, func(a, b faction) int { return len(b.nodes) - len(a.nodes) })
	return factions
}

// withoutOwnValues is for names, addresses and paths, which each node or rack may have of its own. They count only
// where nearly all share one. Otherwise all that is left to compare is whether there is one.
func withoutOwnValues(factions []faction) []faction {
	own := filter(factions, func(c faction) bool { return c.value != unset })
	if len(own) < 2 || len(own[1].nodes) == 1 && len(own[0].nodes) >= 2*(len(own)-1) {
		return factions
	}
	set := faction{value: "set"}
	for _, c := range own {
		set.nodes = append(set.nodes, c.nodes...)
	}
	return largestFirst(append(filter(factions, func(c faction) bool { return c.value == unset }), set))
}

func (col *column) differences() (found []difference) {
	factions := largestFirst(col.factions)
	if col.private {
		factions = withoutOwnValues(factions)
	}
	for i, odd := range factions {
		d := difference{area: col.shelf.Area, source: col.shelf.Source, trait: col.trait, odd: odd, usual: factions[0]}
		if i == 0 && len(factions) > 1 {
			d.usual = factions[1]
		}
		// The only node of its rack has a subnet to itself, and reaches the others all the same.
		routed := col.trait == traitSubnet && odd.nodes[0].talksFrom(odd.nodes[0].bootstrap.address)
		if len(factions) > 1 && (i > 0 || d.split()) && !routed {
			found = append(found, d)
		}
	}
	return found
}

// slowClocks has room for the spread between chips. A GPU that computes at its power cap is always slower than one
// that only waits, so it is held only against others at theirs.
func slowClocks(siblings []*Case, surveys map[*Case]*survey) (found []difference) {
	busy := filter(siblings, func(c *Case) bool { return surveys[c].slowest.Clock > 0 })
	slices.SortStableFunc(busy, func(a, b *Case) int { return surveys[a].slowest.Clock - surveys[b].slowest.Clock })
	for _, capped := range []bool{false, true} {
		peers, share := busy, slowClock
		if capped {
			peers, share = filter(busy, func(c *Case) bool { return atPowerCap(surveys[c].slowest) }), slowCappedClock
		}
		if len(peers) < 2 {
			continue
		}
		usual := float64(surveys[peers[len(peers)/2]].slowest.Clock)
		behind := slices.IndexFunc(peers, func(c *Case) bool { return float64(surveys[c].slowest.Clock) >= share*usual })
		col := column{places: map[string]int{}}
		for _, c := range filter(peers[:behind], func(c *Case) bool { return atPowerCap(surveys[c].slowest) == capped }) {
			col.enter(c, roughClock(float64(surveys[c].slowest.Clock)), float64(surveys[c].slowest.Clock))
		}
		for _, odd := range col.factions {
			found = append(found, difference{"links", "NVML", traitClock, odd, faction{roughClock(usual), usual, peers[behind:]}})
		}
	}
	return found
}

// roughClock lets nodes that are about as slow fold together.
func roughClock(megahertz float64) string {
	return fmt.Sprintf("about %d MHz", int(megahertz+25)/50*50)
}

func (f *Fleet) compare() (found []difference, compared int) {
	surveys := f.surveys()
	for _, siblings := range f.siblings() {
		if len(siblings) < 2 {
			continue
		}
		compared += len(siblings)
		for _, col := range columnsOf(siblings, surveys) {
			found = append(found, col.differences()...)
		}
		found = append(found, slowClocks(siblings, surveys)...)
	}
	return found, compared
}

// Differences gives, by host, what sets a node apart from most others of its hardware.
// In an even split each side is set against the other.
func (f *Fleet) Differences() map[facts.Host][]verdict.Change {
	found, _ := f.compared()
	byHost := map[facts.Host][]verdict.Change{}
	for _, d := range found {
		for _, c := range d.odd.nodes {
			byHost[c.Subject.Host] = append(byHost[c.Subject.Host], verdict.Change{Area: d.area, What: d.trait, Old: d.usual.value, New: d.odd.value})
		}
	}
	return byHost
}
