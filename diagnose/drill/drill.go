// Package drill turns a recorded incident into an exercise. Every judgement in it is the engine's own, made anew each time.
package drill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Incident is a drill, with what the engine makes of its recording.
type Incident struct {
	playbooks.Drill
	Result verdict.Result
	Checks []Check         // one for each step of the tree
	Found  []verdict.Cause // the right answer, in the engine's words
	// Suspects and Fixes are the answers on offer. The last of each says that nothing is wrong.
	Suspects, Fixes []Option
	Shortest        []int // indexes into Checks

	book     *playbooks.Book
	snapshot facts.Snapshot
	known    *rules.Case
}

// Check is a step as the engine judged it. One that the walk passed over has the outcome of its rule alone.
type Check struct {
	verdict.Step
	PassedOver string // why, if it was
	from       playbooks.Step
}

// Prepare judges the recording. It fails if the engine does not reach the drill's answer.
func Prepare(book *playbooks.Book, drill playbooks.Drill, snapshot facts.Snapshot) (*Incident, error) {
	if drill.Symptom != "" && book.Tree(drill.Symptom) == nil {
		return nil, fmt.Errorf("its symptom is %q, and not one of %s", drill.Symptom, strings.Join(playbooks.Symptoms, ", "))
	}
	in := &Incident{
		Drill: drill, Result: diagnose.Walk(book, snapshot, drill.Symptom),
		book: book, snapshot: snapshot, known: rules.NewCase(book, snapshot, drill.Symptom != ""),
	}
	if err := in.agree(); err != nil {
		return nil, err
	}
	for i, from := range book.Tree(in.Result.Tree).Steps {
		in.Checks = append(in.Checks, in.check(in.Result.Steps[i], from))
	}
	in.offer()
	in.Shortest = in.shortest()
	if len(in.Hints) == 0 {
		in.Hints = in.ownHints()
	}
	if in.Moral == "" && len(in.Found) > 0 && len(in.Shortest) > 0 {
		in.Moral = in.Checks[in.Shortest[0]].Why
	}
	return in, nil
}

// busy is the cause that is as good as "nothing is wrong".
const busy = "job.busy"

// proven gives the engine's finding of a cause, unless that is only a guess.
func (in *Incident) proven(id string) *verdict.Cause {
	if i := slices.IndexFunc(in.Result.Causes, func(c verdict.Cause) bool { return c.ID == id && c.Confidence != verdict.Possible }); i >= 0 {
		return &in.Result.Causes[i]
	}
	return nil
}

func (in *Incident) agree() error {
	tree := in.book.Tree(in.Result.Tree)
	walked := tree != nil && len(tree.Steps) == len(in.Result.Steps)
	if !walked || !in.Result.Found || in.snapshot.Dictated {
		return fmt.Errorf("its bundle %s holds no job and no log to examine", in.Bundle)
	}
	agrees := in.Result.Verdict != verdict.Fault || slices.Contains(in.Causes, in.Result.Causes[0].ID)
	for _, id := range in.Causes {
		if cause := in.proven(id); cause != nil {
			in.Found = append(in.Found, *cause)
		} else {
			agrees = false
		}
	}
	if agrees && !slices.ContainsFunc(in.Decoys, func(d playbooks.Decoy) bool { return d.Cause != busy && in.proven(d.Cause) != nil }) {
		return nil
	}
	var found []string
	for _, cause := range in.Result.Causes {
		found = append(found, fmt.Sprintf("%s (%s)", cause.ID, cause.Confidence))
	}
	return fmt.Errorf("its answer is %s, but the engine finds %s",
		cmp.Or(strings.Join(in.Causes, " and "), "that nothing is wrong"), cmp.Or(strings.Join(found, ", "), "no cause"))
}

func (in *Incident) check(step verdict.Step, from playbooks.Step) Check {
	check := Check{Step: step, from: from}
	if step.Status != verdict.Skipped || from.Question != nil {
		return check
	}
	outcome := in.known.Run(from.Rule)
	if outcome.Status == verdict.Skipped || outcome.Status == verdict.Pending {
		return check
	}
	check.PassedOver = strings.TrimPrefix(step.Detail, "Skipped: ")
	check.Status, check.Detail, check.Evidence = outcome.Status, outcome.Detail, outcome.Evidence
	if all := slices.Concat(outcome.Findings, outcome.Notes); len(all) > 0 {
		check.Status, check.Detail = verdict.Suspect, cmp.Or(outcome.Detail, all[0].Summary)
	}
	check.Detail = strings.TrimSuffix(check.Detail, ".")
	for _, id := range outcome.RulesOut {
		if slices.Contains(in.Result.RuledOut, id) {
			check.RuledOut = append(check.RuledOut, id)
		}
	}
	return check
}

// Subject says what was recorded.
func (in *Incident) Subject() string { return in.Result.Subject }

// uses reports whether a lesson is about that check, in this tree or in the one that it is borrowed from.
func (in *Incident) uses(lesson playbooks.Lesson, check int) bool {
	step := in.Checks[check].from
	return slices.Contains(lesson.Steps, in.Result.Tree+" "+step.ID) || slices.Contains(lesson.Steps, step.Like)
}

// Linked gives the lessons that the drill names, or else those of the steps that solve it.
func (in *Incident) Linked(lessons []playbooks.Lesson) []playbooks.Lesson {
	return slices.DeleteFunc(slices.Clone(lessons), func(lesson playbooks.Lesson) bool {
		if len(in.Lessons) > 0 {
			return !slices.Contains(in.Lessons, lesson.ID)
		}
		return !slices.ContainsFunc(in.Shortest, func(check int) bool { return in.uses(lesson, check) })
	})
}

// shortest gives the fewest steps that show the causes. For a healthy job they rule out the wrong answers instead.
// It takes the step that settles most, again and again, which is exact for up to two causes.
func (in *Incident) shortest() (path []int) {
	open, settles := slices.Clone(in.Causes), func(c Check) []string { return c.Found }
	if len(open) == 0 {
		settles, open = Check.clears, []string{busy}
		for _, option := range in.Suspects {
			open = append(open, option.Cause)
		}
	}
	for {
		best, most := 0, 0
		for i, check := range in.Checks {
			worth := 0
			for _, id := range open {
				if slices.Contains(settles(check), id) {
					worth += 2
				}
			}
			if worth > 0 && check.Status == verdict.Fail {
				worth++ // proof beats suspicion
			}
			if worth > most {
				best, most = i, worth
			}
		}
		if most == 0 {
			slices.Sort(path)
			return path
		}
		path = append(path, best)
		open = slices.DeleteFunc(open, func(id string) bool { return slices.Contains(settles(in.Checks[best]), id) })
	}
}

// clears gives the causes that a step rules out, or passes after looking for them.
func (c Check) clears() []string {
	if c.Status == verdict.Pass {
		return slices.Concat(c.RuledOut, c.from.Causes)
	}
	return c.RuledOut
}

func (in *Incident) ownHints() []string {
	hints := []string{"Start with what is cheap: is the job at work, and what did it last say? The loudest error is often a victim's."}
	if len(in.Found) == 0 {
		return append(hints, "A fault needs something that this job uses, and that failed while it ran. There may be none.")
	}
	for _, i := range in.Shortest {
		part, _, _ := strings.Cut(in.Checks[i].ID, ".")
		hints = append(hints, "Look among the steps that begin with "+part+".", "Check step "+in.Checks[i].ID+": "+in.Checks[i].Title)
	}
	return hints
}
