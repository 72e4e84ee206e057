package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// rasRoster numbers the ranks of a report, which counts from 0 in each communicator. Where nothing gives a rank's global
// number it gets a stand-in above all real ones, which is never shown.
type rasRoster struct {
	world   int // 0 if unknown
	whole   int // the size of a communicator whose numbers are global, or 0
	ranks   map[rasProcess][]rank
	known   map[rasSeat]int
	members map[int]facts.RASMember
	seats   map[*facts.RASComm]map[int]int
	next    int
}

type rasProcess struct {
	address facts.Address
	pid     int
}

// rasSeat tells apart the ranks of a process that has several GPUs.
type rasSeat struct {
	rasProcess
	gpu int
}

func seatOf(m facts.RASMember) rasSeat { return rasSeat{rasProcess{m.Address, m.PID}, m.GPU} }

func (c *Case) numberRAS(view rasView) *rasRoster {
	roster := &rasRoster{
		ranks: map[rasProcess][]rank{}, known: map[rasSeat]int{}, members: map[int]facts.RASMember{},
		seats: map[*facts.RASComm]map[int]int{}, next: facts.MaxRanks + 1,
	}
	for _, r := range c.ranks {
		var process rasProcess
		if r.logged != nil && r.logged.Bootstrap != nil {
			process = rasProcess{r.logged.Bootstrap.Address, r.logged.PID}
		} else if r.live != nil && c.bootstrap != nil {
			process = rasProcess{c.bootstrap.address, r.live.InnerPID}
		}
		roster.ranks[process] = append(roster.ranks[process], r)
	}
	roster.world, roster.whole = worldOf(view.now, c.world())
	// The communicators of the whole job go first, since they give the others their numbers.
	for _, whole := range []bool{true, false} {
		for _, report := range []*facts.RASReport{view.now, cmp.Or(view.before, &facts.RASReport{})} {
			for i := range report.Comms {
				if comm := &report.Comms[i]; (comm.Size == roster.whole) == whole {
					roster.seat(comm)
				}
			}
		}
	}
	return roster
}

// worldOf takes the only communicator of an excerpt for the whole job, unless something shows a larger one.
func worldOf(report *facts.RASReport, logged int) (world, whole int) {
	seats, largest, rivals := map[rasSeat]bool{}, 0, 0
	for _, comm := range report.Comms {
		if comm.Size > largest {
			largest, rivals = comm.Size, 0
		} else if comm.Size == largest {
			rivals++
		}
		for _, member := range comm.Members {
			seats[seatOf(member)] = true
		}
	}
	if world = max(report.GPUs, logged); report.Full {
		world = max(world, len(seats))
	}
	if largest >= max(world, len(seats)) && (world > 0 || rivals == 0) {
		return largest, largest
	}
	return world, 0
}

func (roster *rasRoster) seat(comm *facts.RASComm) {
	numbers := make(map[int]int, len(comm.Members))
	for _, member := range comm.Members {
		seat := seatOf(member)
		n, known := roster.known[seat]
		switch ranks := roster.ranks[seat.rasProcess]; {
		case known:
		case comm.Size == roster.whole:
			n = member.Rank
		case len(ranks) == 1 && ranks[0].number != facts.Unknown && (ranks[0].logged == nil || ranks[0].logged.Device == member.GPU):
			n = ranks[0].number
		default:
			n = roster.standIn()
		}
		numbers[member.Rank] = n
		if !known {
			roster.known[seat], roster.members[n] = n, member
		}
	}
	roster.seats[comm] = numbers
}

func (roster *rasRoster) standIn() int {
	roster.next++
	return roster.next
}

// number gives the job's number for a communicator's.
func (roster *rasRoster) number(comm *facts.RASComm, rank int) int {
	n, known := roster.seats[comm][rank]
	if !known {
		if n = rank; comm.Size != roster.whole {
			n = roster.standIn()
		}
		roster.seats[comm][rank] = n
	}
	return n
}

func (roster *rasRoster) numbers(comm *facts.RASComm, ranks []int) []int {
	numbers := make([]int, len(ranks))
	for i, rank := range ranks {
		numbers[i] = roster.number(comm, rank)
	}
	return sortedSet(numbers)
}

func isStandIn(n int) bool { return n > facts.MaxRanks }

func allGlobal(numbers []int) bool { return !slices.ContainsFunc(numbers, isStandIn) }

// missing gives the ranks that gave no data, and how many there are: text does not name them if they are many.
func (roster *rasRoster) missing(report *facts.RASReport) (numbers []int, total int) {
	lost := map[rasProcess]facts.RASProcess{}
	for _, p := range report.Lost {
		lost[rasProcess{p.Address, p.PID}] = p
	}
	for i := range report.Comms {
		if comm := &report.Comms[i]; !hasStatus(*comm, "FINALIZE") {
			numbers, total = append(numbers, roster.numbers(comm, comm.Missing.Ranks)...), max(total, comm.Missing.Size)
		}
	}
	// An excerpt may end before the communicators' entries. In a whole report, a process that none has is of no account.
	if len(report.Comms)+report.Running+report.Starting == 0 {
		for _, p := range report.Lost {
			seat := rasSeat{rasProcess: rasProcess{p.Address, p.PID}}
			if _, known := roster.known[seat]; !known {
				roster.known[seat] = roster.standIn()
				roster.members[roster.next] = facts.RASMember{RASProcess: p}
			}
			numbers = append(numbers, roster.known[seat])
		}
	}
	numbers = sortedSet(numbers)
	for _, n := range numbers {
		if member := roster.members[n]; lost[seatOf(member).rasProcess].Dead {
			member.Dead = true
			roster.members[n] = member
		}
	}
	return numbers, max(total, len(numbers))
}

// rankOf gives what /proc and the logs know of a rank, which may be nothing.
func (roster *rasRoster) rankOf(n int) rank {
	if member, named := roster.members[n]; named && len(roster.ranks[seatOf(member).rasProcess]) > 0 {
		return roster.ranks[seatOf(member).rasProcess][0]
	}
	return rank{}
}

// hosts falls back on the address by which RAS knows a node.
func (roster *rasRoster) hosts(numbers []int) []string {
	var hosts []string
	for _, n := range numbers {
		if host := roster.rankOf(n).host; host != "" {
			hosts = append(hosts, string(host))
		} else if address := roster.members[n].Address; address.IsValid() {
			hosts = append(hosts, address.String())
		}
	}
	return sortedSet(hosts)
}

// name is empty for no ranks.
func (roster *rasRoster) name(numbers []int) string {
	switch hosts := roster.hosts(numbers); {
	case len(numbers) == 0:
		return ""
	case allGlobal(numbers):
		return verdict.NameRanks(numbers)
	case len(numbers) == 1 && len(hosts) == 1:
		return fmt.Sprintf("process %d on %s", roster.members[numbers[0]].PID, hosts[0])
	case len(hosts) == 1:
		return count(len(numbers), "rank") + " on " + hosts[0]
	}
	return count(len(numbers), "rank")
}

// states takes everyone else to wait for the lost.
func (roster *rasRoster) states(lost []int) map[int]verdict.RankState {
	if len(lost) == 0 || !allGlobal(lost) || roster.whole > maxPlaces {
		return nil
	}
	states := map[int]verdict.RankState{}
	for n := range roster.whole {
		states[n] = verdict.Waiting
	}
	for _, n := range lost {
		states[n] = verdict.Silent
	}
	return states
}

// anyOtherThan prefers a rank of this node. It gives facts.Unknown if the report names no other.
func (roster *rasRoster) anyOtherThan(sorted []int) int {
	best := facts.Unknown
	for n := range roster.members {
		if isListed(n, sorted) {
			continue
		}
		near, bestNear := roster.rankOf(n).live != nil, roster.rankOf(best).live != nil
		if best == facts.Unknown || near && !bestNear || near == bestNear && n < best {
			best = n
		}
	}
	return best
}

// spyValues is Case.spyValues for ranks that perhaps only RAS knows.
func (roster *rasRoster) spyValues(culprit, victim int) map[string]string {
	values := map[string]string{}
	for role, n := range map[string]int{"culprit": culprit, "victim": victim} {
		member, named := roster.members[n]
		if !named || !member.Address.IsValid() {
			continue
		}
		values[role], values[role+"_host"], values[role+"_pid"] = strconv.Itoa(n), roster.hosts([]int{n})[0], strconv.Itoa(member.PID)
		if live := roster.rankOf(n).live; live != nil {
			values[role+"_pid"] = strconv.Itoa(live.PID)
		}
		if isStandIn(n) {
			values[role] = fmt.Sprintf("%d of its communicator", member.Rank)
		}
	}
	return values
}
