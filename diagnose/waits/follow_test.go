package waits

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"unstick/diagnose/verdict"
)

// job runs ranks on a grid. In each step a rank calls on its row, then on its column, then on the whole job.
type job struct {
	groups []Group
	of     [][3]int // for each rank, its groups in that order
}

func newJob(rows, columns int) job {
	j := job{groups: make([]Group, rows+columns+1)}
	for rank := range rows * columns {
		j.of = append(j.of, [3]int{rank / columns, rows + rank%columns, rows + columns})
		for _, i := range j.of[rank] {
			j.groups[i].Name, j.groups[i].Members = fmt.Sprint("group ", i), append(j.groups[i].Members, rank)
		}
	}
	return j
}

// hang plays step 10 with a rank that stops before one of its three calls.
func (j job) hang(culprit, stopsBefore int, waiting Tristate) Scene {
	blocked := map[int]int{culprit: stopsBefore} // at which of its calls
	stuck := map[int]bool{}
	for call := range 3 {
		for rank := range blocked {
			stuck[j.of[rank][call]] = stuck[j.of[rank][call]] || blocked[rank] <= call
		}
		for rank, groups := range j.of {
			if _, already := blocked[rank]; !already && stuck[groups[call]] {
				blocked[rank] = call
			}
		}
	}
	scene := Scene{Groups: slices.Clone(j.groups), Whole: true}
	for rank, groups := range j.of {
		for call, i := range groups {
			place := Place{Rank: rank, Entered: 10, Waiting: No}
			if call > blocked[rank] || call == blocked[rank] && rank == culprit {
				place.Entered = 9
			} else if call == blocked[rank] {
				place.Waiting, place.Calls = Yes, []Call{{Seq: 10, Op: "all_reduce"}}
			}
			if waiting == Perhaps {
				place.Waiting = Perhaps
			}
			scene.Groups[i].Places = append(scene.Groups[i].Places, place)
		}
	}
	return scene
}

func (s Scene) without(rank int) Scene {
	s.Groups = slices.Clone(s.Groups)
	for i := range s.Groups {
		s.Groups[i].Places = slices.DeleteFunc(slices.Clone(s.Groups[i].Places), func(p Place) bool { return p.Rank == rank })
	}
	return s
}

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(a, b int) { list[a], list[b] = list[b], list[a] })
}

func TestOnlyTheRankThatStoppedIsNamed(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 6))
		j := newJob(2+random.IntN(4), 3+random.IntN(4))
		culprit := random.IntN(len(j.of))
		victim := (culprit + 1 + random.IntN(len(j.of)-1)) % len(j.of)
		scene := j.hang(culprit, random.IntN(3), []Tristate{Yes, Perhaps}[random.IntN(2)])
		shuffle(random, scene.Groups)
		for _, group := range scene.Groups {
			shuffle(random, group.Places)
		}
		check := func(about string, scene Scene, kind Kind, culprits ...int) Conclusion {
			got := Follow(scene)
			if got.Kind != kind || !slices.Equal(got.Culprits, culprits) {
				t.Fatalf("seed %d, %s: kind %d and culprits %v, want %d and %v", seed, about, got.Kind, got.Culprits, kind, culprits)
			}
			return got
		}
		if got := check("every rank", scene, Absent, culprit); got.States[victim] != verdict.Waiting || !slices.Equal(got.Waits[0].Behind, []int{culprit}) {
			t.Fatalf("seed %d: the victim is %s, and the first wait is for %v", seed, got.States[victim], got.Waits[0].Behind)
		}
		if scene.Groups[0].Places[0].Waiting == Perhaps {
			continue // counters alone do not show a wait for a rank that has none
		}
		lost := scene.without(culprit)
		check("no dump of the culprit's", lost, Unheard, culprit)
		lost.Whole = false
		check("an excerpt", lost, Unclear)
		if got := check("no dump of a victim's", scene.without(victim), Absent, culprit); got.States[victim] != verdict.Silent {
			t.Fatalf("seed %d: the victim without a dump is %s", seed, got.States[victim])
		}
	}
}

func in(call Call, ranks ...int) (places []Place) {
	for _, rank := range ranks {
		places = append(places, Place{Rank: rank, Entered: call.Seq, Waiting: Yes, Calls: []Call{call}})
	}
	return places
}

func after(seq int64, ranks ...int) (places []Place) {
	for _, rank := range ranks {
		places = append(places, Place{Rank: rank, Entered: seq, Waiting: No})
	}
	return places
}

func group(places ...[]Place) Group {
	g := Group{Places: slices.Concat(places...)}
	for _, place := range g.Places {
		g.Members = append(g.Members, place.Rank)
	}
	return g
}

func TestConclusions(t *testing.T) {
	sum := Call{Seq: 5, Op: "all_reduce", Size: "8", Type: "float"}
	afterBatch := func(call Call, ranks ...int) []Place {
		places := in(call, ranks...)
		for i := range places {
			places[i].Calls = []Call{{Seq: 4, Op: "all_reduce", Size: "1"}, {Seq: 4, Op: "all_reduce", Size: "2"}, call}
		}
		return places
	}
	for _, test := range []struct {
		about    string
		groups   []Group
		kind     Kind
		culprits []int
	}{
		{"nothing", nil, Flowing, nil},
		{"all have finished", []Group{group(after(5, 0, 1))}, Flowing, nil},
		{"another operation", []Group{group(in(sum, 0, 2), in(Call{Seq: 5, Op: "broadcast"}, 1))}, Mismatched, []int{1}},
		{"another size", []Group{group(in(sum, 0, 1), in(Call{Seq: 5, Size: "9"}, 2))}, Mismatched, []int{2}},
		{"another type, and a tie", []Group{group(in(sum, 0), in(Call{Seq: 5, Type: "half"}, 1))}, Mismatched, nil},
		{"a batch is no mismatch", []Group{group(afterBatch(sum, 0, 1))}, Stalled, nil},
		{"a batch hides no later one", []Group{group(afterBatch(sum, 0, 1), afterBatch(Call{Seq: 5, Op: "broadcast"}, 2))}, Mismatched, []int{2}},
		{"what is unknown is no mismatch", []Group{group(in(sum, 0), in(Call{Seq: 5}, 1))}, Stalled, nil},
		{"a stall holds up another group", []Group{group(in(sum, 2), after(4, 1)), group(in(sum, 0, 1))}, Stalled, nil},
		{"two ranks cross", []Group{group(in(sum, 0), after(4, 1)), group(in(sum, 1), after(4, 0))}, Deadlock, nil},
		{"one rank takes two groups in the other order", []Group{group(in(sum, 0, 1, 2), after(4, 3)), group(in(sum, 3), after(4, 0, 1, 2))}, Deadlock, []int{3}},
		{"a ring of three", []Group{group(in(sum, 0), after(4, 1)), group(in(sum, 1), after(4, 2)), group(in(sum, 2), after(4, 0))}, Deadlock, nil},
		{"one rank calls alone", []Group{group(in(sum, 0), after(4, 1, 2, 3))}, Absent, nil},
	} {
		if got := Follow(Scene{Groups: test.groups, Whole: true}); got.Kind != test.kind || !slices.Equal(got.Culprits, test.culprits) {
			t.Errorf("%s: kind %d and culprits %v", test.about, got.Kind, got.Culprits)
		}
	}
}

func BenchmarkFollow(b *testing.B) {
	for _, rows := range []int{400, 4000} {
		scene := newJob(rows, 8).hang(1234, 0, Yes)
		b.Run(fmt.Sprint(rows*8, " ranks"), func(b *testing.B) {
			for b.Loop() {
				Follow(scene)
			}
		})
	}
}
