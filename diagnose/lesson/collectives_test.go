package lesson

import (
	"math"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/cost"
)

func TestEveryAllReduceGivesTheFullSumInTheModelsSteps(t *testing.T) {
	for algorithm, simulate := range map[cost.Algorithm]func(int) []round{cost.Ring: ringAllReduce, cost.Tree: treeAllReduce, cost.Doubling: doublingAllReduce} {
		for ranks := 2; ranks <= 17; ranks++ {
			chunks, rounds := 1, simulate(ranks)
			if algorithm == cost.Ring {
				chunks = ranks
			}
			start, want := newHoldings(ranks, chunks, ownNumber), newHoldings(ranks, chunks, func(_, chunk int) int { return fullSum(ranks, chunk) })
			if got := start.after(rounds); !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s on %d ranks ends with %v", algorithm, ranks, got)
			}
			if slices.EqualFunc(start.after(rounds[:len(rounds)-1]), want, slices.Equal) {
				t.Errorf("%s on %d ranks does not need its last step", algorithm, ranks)
			}
			// Between powers of two, the model rounds a tree's depth up.
			steps, roundsUp := loneGPU().Cluster(ranks).AllReduce(algorithm, cost.GiB).Steps, algorithm == cost.Tree && ranks&(ranks-1) != 0
			if len(rounds) > steps || len(rounds) < steps && !roundsUp {
				t.Errorf("%s on %d ranks takes %d steps, and %d in the model", algorithm, ranks, len(rounds), steps)
			}
		}
	}
}

func TestEachLapIsHalfAnAllReduce(t *testing.T) {
	for ranks := 2; ranks <= 9; ranks++ {
		scattered, gathered := ownNumbers(ranks).after(ringReduceScatter(ranks)), ownShards(ranks).after(ringAllGather(ranks))
		for rank := range ranks {
			for chunk := range ranks {
				if full := fullSum(ranks, chunk); (scattered[rank][chunk] == full) != (rank == chunk) || gathered[rank][chunk] != full {
					t.Fatalf("on %d ranks: scattered %v, gathered %v", ranks, scattered, gathered)
				}
			}
		}
		e, lap := loneGPU().Cluster(ranks).AllGather(cost.GiB), ringAllGather(ranks)
		if sent := float64(len(slices.Concat(lap...))) / float64(ranks*ranks) * cost.GiB; e.Steps != len(lap) || math.Abs(sent-bytesSent(e)) > 1 {
			t.Errorf("on %d ranks, each sends %.0f bytes in %d steps; the model has %.0f in %d", ranks, sent, len(lap), bytesSent(e), e.Steps)
		}
	}
}

func TestTheTreeIsNCCLs(t *testing.T) {
	// From the drawing of 14 ranks in its source.
	for child, parent := range []int{1: 2, 4, 2, 8, 6, 4, 6, 0, 10, 12, 10, 8, 12} {
		if got := treeParent(14, child); child > 0 && got != parent {
			t.Errorf("the parent of %d is %d, not %d", child, got, parent)
		}
	}
}

func TestHowEachFigureEnds(t *testing.T) {
	const fine, deadlock, differ, wrong = "every rank finishes", "A deadlock", "do not agree", "the wrong tensor"
	for _, test := range []struct {
		figure  string
		choices []int
		want    string
	}{
		{"participation", []int{0, 0}, fine}, {"participation", []int{1, 0}, "Rank 2 is the cause"},
		{"participation", []int{1, 1}, "→ finished → finished → STUCK → waits for 2"},
		{"completion", []int{0}, "complete"}, {"completion", []int{1}, "A hang"},
		{"swap", []int{0, 1}, fine}, {"swap", []int{1, 0}, fine}, {"swap", []int{0, 0}, deadlock}, {"swap", []int{1, 1}, deadlock},
		{"shift", []int{0, 0}, deadlock}, {"shift", []int{1, 0}, fine}, {"shift", []int{2, 0}, deadlock},
		{"shift", []int{0, 1}, fine}, {"shift", []int{2, 1}, fine},
		{"in-order", []int{0, 1}, fine}, {"in-order", []int{1, 0}, wrong}, {"in-order", []int{1, 1}, differ},
		{"pipeline", []int{0}, fine}, {"pipeline", []int{3}, "→ waits for 1 → waits for 2 → STUCK → waits for 2"},
		{"mismatch", []int{0}, fine}, {"mismatch", []int{1}, differ}, {"mismatch", []int{2}, differ}, {"mismatch", []int{3}, wrong},
		{"mismatch-logs", []int{1}, "SeqNum=3, OpType=BROADCAST"}, {"mismatch-logs", []int{2}, "SeqNum=1, OpType=ALLREDUCE, NumelIn=4000"},
		{"mismatch-logs", []int{4}, "no timeout from rank 1"},
		{"circle", []int{0}, fine}, {"circle", []int{1}, "→ waits for 1 → waits for 2 → waits for 0"}, {"circle", []int{2}, "Rank 2 is the cause"},
		{"sharded-step", []int{1}, "All-gathers so far: 6 Reduce-scatters: 3"},
		// The quizzes' right replies rest on these.
		{"ring-cost", []int{4}, "64 ranks take 1.1 times as long as 16"},
		{"ring-slow-link", []int{1}, "2.0 times as long"}, {"sharded-cost", []int{1, 2}, "1.5 times the bytes"},
		{"race", []int{2, 0}, "Doubling wins"}, {"race", []int{2, 4}, "The ring wins"}, {"race", []int{4, 3}, "The tree wins"},
	} {
		got := pictured(collectiveFigures()[test.figure].At(test.choices, 99, 0))
		if !strings.Contains(strings.Join(strings.Fields(got), " "), test.want) {
			t.Errorf("%s with %v lacks %q:\n%s", test.figure, test.choices, test.want, got)
		}
	}
}

func TestNoTwoFiguresShareAName(t *testing.T) {
	if got, want := len(Figures()), len(collectiveFigures())+len(costFigures()); got != want {
		t.Errorf("%d figures have %d names", want, got)
	}
}
