package diagnose

import (
	"cmp"

	"unstick/diagnose/verdict"
)

// handOver adds what someone who was not there needs.
func (w *walk) handOver(result *verdict.Result) {
	result.AsOf, result.Aliased, result.Titles = w.snapshot.Now, w.snapshot.Aliased, map[string]string{}
	result.Stack = w.Stack()
	for _, cause := range w.book.Causes {
		result.Titles[cause.ID] = cause.Title
	}
	for _, causes := range [][]verdict.Cause{result.Causes, result.Notes} {
		for i := range causes {
			from := w.book.Cause(causes[i].ID)
			causes[i].Owner, causes[i].Contacts, causes[i].Links = verdict.Owner(from.Owner), from.Contacts, nil
			for _, link := range from.Links {
				causes[i].Links = append(causes[i].Links, verdict.Runbook(link))
			}
		}
	}
	for _, attempt := range w.snapshot.Tried {
		what := "A fix"
		if title := result.Titles[attempt.Cause]; title != "" || attempt.Step != "" {
			what += ` for "` + cmp.Or(title, attempt.Step) + `"`
		}
		result.Tried = append(result.Tried, verdict.Attempt{At: attempt.At, What: what, Outcome: attempt.Outcome})
	}
}
