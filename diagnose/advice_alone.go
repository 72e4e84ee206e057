package diagnose

import (
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// AdviceFor gives the advice that a finding would get with no job and no log in sight.
func AdviceFor(book *playbooks.Book, finding verdict.Finding) []verdict.Advice {
	w := walk{Case: rules.NewCase(&playbooks.Book{}, facts.Snapshot{}, false), book: book, values: map[string]string{}}
	return w.advice(book.Cause(finding.Cause), finding)
}
