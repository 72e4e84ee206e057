package drill

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// Option is an answer on offer.
type Option struct {
	Cause string // empty for "nothing is wrong"
	Text  string
	Right bool
	// Why and Ruling tell against a wrong cause: in the drill's words, and in the engine's.
	Why, Ruling string
}

// fewestDecoys makes a guess a poor bet.
const fewestDecoys = 3

// offer lists the answers in the order of the alphabet, which says nothing about them.
func (in *Incident) offer() {
	for _, cause := range in.Found {
		in.Suspects = append(in.Suspects, Option{Cause: cause.ID, Text: cause.Title, Right: true})
		if advice := Remedy(cause.Advice); advice != nil {
			in.offerFix(Option{Cause: cause.ID, Text: advice.Text, Right: true})
		}
	}
	for _, decoy := range in.Decoys {
		in.offerDecoy(decoy)
	}
	for _, id := range in.nearCauses() {
		if len(in.Suspects) < len(in.Found)+fewestDecoys || len(in.Fixes) < len(in.Found)+fewestDecoys-1 {
			in.offerDecoy(playbooks.Decoy{Cause: id})
		}
	}
	for _, options := range [][]Option{in.Suspects, in.Fixes} {
		slices.SortFunc(options, func(a, b Option) int { return cmp.Compare(strings.ToLower(a.Text), strings.ToLower(b.Text)) })
	}
	nothing := Option{Text: "Nothing is wrong", Right: len(in.Found) == 0}
	if !nothing.Right {
		nothing.Ruling = in.Found[0].Summary
	}
	in.Suspects = append(in.Suspects, nothing)
	in.Fixes = append(in.Fixes, Option{Text: "Change nothing, and tell the user why.", Right: !slices.ContainsFunc(in.Fixes, isRight)})
}

func isRight(option Option) bool { return option.Right }

func (in *Incident) offerFix(fix Option) {
	fix.Text = standAlone(fix.Text)
	if !slices.ContainsFunc(in.Fixes, func(o Option) bool { return o.Text == fix.Text }) {
		in.Fixes = append(in.Fixes, fix)
	}
}

func (in *Incident) offerDecoy(decoy playbooks.Decoy) {
	cause := in.book.Cause(decoy.Cause)
	if cause == nil || in.proven(cause.ID) != nil || slices.ContainsFunc(in.Suspects, func(o Option) bool { return o.Cause == cause.ID }) {
		return
	}
	in.Suspects = append(in.Suspects, Option{Cause: cause.ID, Text: cause.Title, Why: decoy.Why, Ruling: in.ruling(cause.ID)})
	if fix := cmp.Or(decoy.Fix, in.wrongFix(cause.Advice)); fix != "" {
		in.offerFix(Option{Cause: cause.ID, Text: fix})
	}
}

// wrongFix words the remedy of a cause that the job does not have, or is empty if there is none.
// It is never a test: looking does no harm, so the debrief could not call that wrong.
func (in *Incident) wrongFix(all []playbooks.Advice) string {
	values := in.standIns()
	var general, special []verdict.Advice
	for _, from := range all {
		text, ok := playbooks.Fill(from.Text, values, nil)
		_, applies := playbooks.Fill(from.Command, values, nil)
		followsAnother := strings.HasPrefix(text, "Or ") || strings.HasPrefix(text, "Until then") || strings.HasPrefix(text, "Otherwise")
		advice := verdict.Advice{Kind: verdict.AdviceKind(from.Kind), Text: text}
		switch {
		case !ok || followsAnother || advice.Kind == verdict.Test:
		case applies && (from.When == "" || values[from.When] != ""):
			general = append(general, advice)
		default:
			special = append(special, advice)
		}
	}
	if fix := cmp.Or(Remedy(general), Remedy(special)); fix != nil {
		return fix.Text
	}
	return ""
}

// aboutTheCommand is a last sentence that points at the advice's command.
var aboutTheCommand = regexp.MustCompile(` This (shows|ping) [^.]*\.$`)

// standAlone rewords advice for a list of answers, which shows neither its command nor the verdict's request.
func standAlone(advice string) string {
	return strings.Replace(aboutTheCommand.ReplaceAllString(advice, ""), "Send the request to", "Report it to", 1)
}

// standIns lets a decoy's advice name this incident's own devices, so that the right advice is not the only one that does.
func (in *Incident) standIns() map[string]string {
	values := in.known.Values()
	values["where"], values["interface"] = "the line that failed", cmp.Or(values["candidate"], "the training interface")
	for _, adapter := range value(in.known.RDMA).Adapters {
		values["device"] = cmp.Or(values["device"], adapter.Name)
	}
	for _, gpu := range value(in.known.GPUs).List {
		values["bus"] = gpu.Bus
	}
	if link := value(in.known.Links); link.Named(values["interface"]) != nil {
		values["mtu"] = number(link.Named(values["interface"]).MTU)
	}
	return values
}

// Remedy picks the advice that does most, or nil if there is none.
func Remedy(advice []verdict.Advice) *verdict.Advice {
	for _, kind := range []verdict.AdviceKind{verdict.Fix, verdict.Workaround, verdict.Test} {
		if i := slices.IndexFunc(advice, func(a verdict.Advice) bool { return a.Kind == kind }); i >= 0 {
			return &advice[i]
		}
	}
	return nil
}

// nearCauses lists decoys for a drill that has too few: first what the engine rules out, and of that what the tree
// checks nearest to the real cause. Anything that the engine so much as notes is left out, as half right.
func (in *Incident) nearCauses() []string {
	at := max(0, slices.IndexFunc(in.Checks, func(c Check) bool { return len(in.Found) > 0 && slices.Contains(c.Found, in.Found[0].ID) }))
	var ids []string
	distance := map[string]int{}
	for i, check := range in.Checks {
		for place, id := range check.from.Causes {
			if id == busy || hasCause(in.Result.Causes, id) || hasCause(in.Result.Notes, id) {
				continue
			}
			far := max(i-at, at-i) + 2*place // so that they do not all come from one step
			if !slices.Contains(check.RuledOut, id) {
				far += 2 * len(in.Checks)
			}
			if old, listed := distance[id]; !listed {
				ids, distance[id] = append(ids, id), far
			} else {
				distance[id] = min(old, far)
			}
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return distance[a] - distance[b] })
	return ids
}

func hasCause(causes []verdict.Cause, id string) bool {
	return slices.ContainsFunc(causes, func(c verdict.Cause) bool { return c.ID == id })
}

// ruling claims no more than the engine does: a step that could not look rules nothing out.
func (in *Incident) ruling(id string) string {
	for _, check := range in.Checks {
		if slices.Contains(check.RuledOut, id) && check.Status == verdict.Pass {
			return fmt.Sprintf("Step %s rules it out: %s.", check.ID, check.Detail)
		} else if slices.Contains(check.RuledOut, id) {
			return fmt.Sprintf("Step %s (%s) rules it out.", check.ID, check.Title)
		}
	}
	if hasCause(in.Result.Notes, id) {
		return "The engine notes it, but it does not explain the symptom."
	}
	if hasCause(in.Result.Causes, id) {
		return "The engine keeps it as possible, but nothing proves it."
	}
	for _, cause := range in.Found {
		if slices.Contains(in.book.Cause(cause.ID).Explains, id) {
			return "Any sign of it here is an effect of " + cause.ID + "."
		}
	}
	for _, check := range in.Checks {
		if slices.Contains(check.from.Causes, id) && check.Status == verdict.Pass {
			return fmt.Sprintf("Step %s looks for it, and passes: %s.", check.ID, check.Detail)
		}
	}
	return "No step finds a sign of it."
}
