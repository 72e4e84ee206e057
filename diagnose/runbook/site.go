package runbook

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"unstick/playbooks"
)

// expectations lists what the site's nodes should have, since the reader cannot ask unstick.
func expectations(book *playbooks.Book) (all []string) {
	for _, addition := range book.Site.Additions(time.Time{}) {
		if addition.Kind == "nodes" {
			all = append(all, addition.Text)
		}
	}
	return all
}

// siteLines turns the site's signatures into a search of the log. It has no answers if there are none.
func siteLines(book *playbooks.Book, symptom string) playbooks.Prompt {
	prompt := playbooks.Prompt{Question: playbooks.Question{Text: "Does the log have a line that your site knows?"}}
	search := []string{"grep -F -m20"}
	for _, signature := range book.Signatures() {
		if !playbooks.IsSiteID(signature.ID) || cmp.Or(signature.Symptom, symptom) != symptom {
			continue
		}
		answer := playbooks.Answer{Label: "One like: " + signature.Example, Finds: signature.Cause}
		switch {
		case signature.Cause == "":
			answer.Label = "A harmless one, like: " + signature.Example
		case signature.Confidence == "possible":
			answer.Finds, answer.Suspects = "", []string{signature.Cause}
		}
		prompt.Answers = append(prompt.Answers, answer)
		for _, literal := range signature.Literals {
			search = append(search, "-e "+shellescape.Quote(literal))
		}
	}
	prompt.Command = strings.Join(append(search, "LOG"), " ")
	return prompt
}

// withSiteLines adds that search to the step that reads the log's other errors.
func withSiteLines(prompts []playbooks.Prompt, book *playbooks.Book, symptom string, step playbooks.Step) []playbooks.Prompt {
	if step.Rule != "log-errors" {
		return prompts
	}
	return slices.DeleteFunc(append(prompts, siteLines(book, symptom)), func(p playbooks.Prompt) bool { return p.Answers == nil })
}
