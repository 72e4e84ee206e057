package diagnose

import (
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// truthfully is what a customer reads out whose only fault is that cause.
func truthfully(book *playbooks.Book, promptID, cause string) string {
	answers := book.Prompts[slices.IndexFunc(book.Prompts, func(p playbooks.Prompt) bool { return p.ID == promptID })].Answers
	for _, fits := range []func(playbooks.Answer) bool{
		func(a playbooks.Answer) bool { return cause != "" && a.Finds == cause },
		func(a playbooks.Answer) bool { return a.Finds == "" && slices.Contains(a.Suspects, cause) },
		func(a playbooks.Answer) bool { return len(a.Raises()) == 0 && !slices.Contains(a.Lowers(), cause) },
	} {
		if i := slices.IndexFunc(answers, fits); i >= 0 {
			return answers[i].ID
		}
	}
	return facts.DontKnow
}

func holds(result verdict.Result, cause string) bool {
	return meets(result, "likely "+cause) || meets(result, "note "+cause)
}

// converse follows Dictation.Next to its end. reached counts the questions until the cause first held.
func converse(t *testing.T, symptom, cause string) (result verdict.Result, reached, asked int) {
	book, snapshot := loadBook(t), facts.Snapshot{Dictated: true, Answers: map[string]string{}}
	for ; ; asked++ {
		result = Walk(book, snapshot, symptom)
		checkDictated(t, result)
		if reached == 0 && holds(result, cause) {
			reached = asked
		}
		next := result.Dictation.Next
		if next == "" {
			return result, reached, asked
		}
		if snapshot.Answers[next] != "" {
			t.Fatalf("%s is asked twice", next)
		}
		snapshot.Answers[next] = truthfully(book, next, cause)
	}
}

// findable gives each cause that a prompt of the tree can find, with the questions that it takes in the tree's order.
func findable(book *playbooks.Book, symptom string) map[string]int {
	places := map[string]int{}
	for i, shown := range Walk(book, facts.Snapshot{Dictated: true}, symptom).Dictation.Prompts {
		for _, answer := range book.Prompts[slices.IndexFunc(book.Prompts, func(p playbooks.Prompt) bool { return p.ID == shown.ID })].Answers {
			if answer.Finds != "" && places[answer.Finds] == 0 {
				places[answer.Finds] = i + 1
			}
		}
	}
	return places
}

func TestATruthfulCustomerReachesEveryCause(t *testing.T) {
	book := loadBook(t)
	for _, symptom := range playbooks.Symptoms {
		var weights, ours, toTheEnd, inOrder, worst, worstInOrder int
		places := findable(book, symptom)
		for cause, place := range places {
			result, reached, asked := converse(t, symptom, cause)
			if !holds(result, cause) {
				t.Errorf("%s, %s: ended after %d questions with %s", symptom, cause, asked, outline(result))
			}
			if first := slices.Concat(result.Causes, result.Notes); len(first) > 0 && first[0].Request == nil && strings.Contains(first[0].Advice[0].Text, "the request") {
				t.Errorf("%s: there is no request to send", cause)
			}
			weight := book.Weight(symptom, cause)
			weights, ours, toTheEnd, inOrder = weights+weight, ours+weight*reached, toTheEnd+weight*asked, inOrder+weight*place
			worst, worstInOrder = max(worst, reached), max(worstInOrder, place)
		}
		mean := func(sum int) float64 { return float64(sum) / float64(weights) }
		t.Logf("%s, %d causes: mean %.1f questions (%.1f until none is left), worst %d; in tree order %.1f and %d",
			symptom, len(places), mean(ours), mean(toTheEnd), worst, mean(inOrder), worstInOrder)
		if ours > inOrder {
			t.Errorf("%s: the tree's own order is quicker", symptom)
		}
	}
}

func TestAHealthyCustomerGetsNoCause(t *testing.T) {
	for _, symptom := range playbooks.Symptoms {
		if result, _, _ := converse(t, symptom, ""); result.Verdict != verdict.Inconclusive || result.Title != "Nothing is left to ask" {
			t.Errorf("%s: %s: %s", symptom, result.Title, outline(result))
		}
	}
}
