package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/playbooks/glossary"
	"unstick/probes/nccl"
)

const maxSuggestions = 5

// near is a suggestion, and how far it is from what was typed.
type near struct {
	verdict.Suggestion
	distance int
}

// suggest gives names for a word, and messages for several.
func (e *explainer) suggest(text string) (suggestions []verdict.Suggestion) {
	var all []near
	if _, _, isCode := parseCode(text); isCode {
		return nil
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(text, "export "), "=")
	const fewWords = 3
	if name = strings.TrimSpace(name); len(name) <= longestName && len(strings.Fields(name)) <= fewWords {
		all = e.nearNames(name)
	}
	if !looksLikeVariable(text) && !slices.ContainsFunc(all, func(n near) bool { return n.distance < partDistance }) {
		all = append(all, e.nearMessages(text)...)
	}
	slices.SortStableFunc(all, func(a, b near) int { return a.distance - b.distance })
	for _, n := range all {
		// Beside a slip of the finger, anything else is noise.
		slip := all[0].distance < partDistance && n.distance > all[0].distance
		if len(suggestions) < maxSuggestions && !slip && !slices.ContainsFunc(suggestions, func(s verdict.Suggestion) bool { return s.Text == n.Text }) {
			if v, is := variableNamed(n.Text); is {
				n.About = firstSentence(v.Means)
			}
			suggestions = append(suggestions, n.Suggestion)
		}
	}
	return suggestions
}

// partDistance is that of a name which holds what was typed. A typo is nearer, and a message further.
const partDistance = 10

// letters makes names compare without regard to case or punctuation.
func letters(text string) string { return strings.Join(wordsOf(text), "") }

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (e *explainer) nearNames(name string) (all []near) {
	typed := letters(name)
	const shortest, lettersPerSlip, mostSlips = 3, 5, 3
	if len(typed) < shortest {
		return nil
	}
	slips := min(mostSlips, (len(typed)+2)/lettersPerSlip)
	offer := func(candidate, prefix, about string) {
		whole, distance := letters(candidate), -1
		for _, form := range []string{whole, strings.TrimPrefix(whole, letters(prefix))} {
			if max(len(form)-len(typed), len(typed)-len(form)) > slips {
				continue
			}
			if edits := levenshtein.ComputeDistance(typed, form); edits <= slips && (distance < 0 || edits < distance) {
				distance = edits
			}
		}
		if distance < 0 && strings.Contains(whole, typed) {
			distance = partDistance
		}
		if distance >= 0 {
			all = append(all, near{verdict.Suggestion{Text: candidate, About: about}, distance})
		}
	}
	for _, cause := range e.book.Causes {
		area, _, _ := strings.Cut(cause.ID, ".")
		offer(cause.ID, area, cause.Title)
	}
	for _, symptom := range playbooks.Symptoms {
		offer(symptom, "", e.book.Tree(symptom).Title)
	}
	if meant := nccl.Suggest(strings.ToUpper(name)); meant != "" {
		all = append(all, near{verdict.Suggestion{Text: meant}, 1})
	}
	for _, name := range slices.Sorted(maps.Keys(glossary.NCCLVariables())) {
		offer(name, "NCCL_", "")
	}
	for _, v := range glossary.OtherVariables() {
		offer(v.Name, "TORCH_", "")
	}
	for _, kind := range codeKinds {
		if kind.terms != nil {
			for _, term := range kind.terms() {
				offer(term.Name, kind.prefix, firstSentence(term.Means))
			}
		}
	}
	return all
}

func firstSentence(text string) string {
	if first, _, has := strings.Cut(text, ". "); has {
		return first + "."
	}
	return text
}

// nearMessages finds the examples that have most of a text's words, or whose literal the text nearly has.
func (e *explainer) nearMessages(text string) (all []near) {
	const mostWords, enough = 40, 75 // per cent
	typed := tellingWords(text)
	if typed = typed[:min(len(typed), mostWords)]; len(typed) == 0 {
		return nil
	}
	for _, s := range e.book.Signatures() {
		score := shareIn(typed, tellingWords(s.Example))
		for _, literal := range s.Literals {
			if words := tellingWords(literal); len(words) >= 3 && strings.Contains(s.Example, literal) && shareIn(words, typed) == 100 {
				score = max(score, enough)
			}
		}
		if strings.Contains(strings.ToLower(s.Example), strings.ToLower(text)) {
			score = 101
		}
		if score >= enough && len(s.Summaries) > 0 {
			about := cmp.Or(playbooks.FillFirst(s.Summaries, nil, nil), s.Cause)
			all = append(all, near{verdict.Suggestion{Text: s.Example, About: firstSentence(about)}, partDistance + 102 - score})
		}
	}
	return all
}

func hasDigit(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }

// tellingWords leaves out numbers, and words that most messages have.
func tellingWords(text string) []string {
	return slices.DeleteFunc(wordsOf(text), func(word string) bool {
		return len(word) < 3 || hasDigit(word) ||
			slices.Contains([]string{"nccl", "warn", "info", "the", "error", "with", "for", "and", "rank"}, word)
	})
}

// shareIn gives the percentage of words that are among others, give or take a slip in a long one.
func shareIn(words, others []string) int {
	const long = 6
	found := 0
	for _, word := range words {
		if slices.ContainsFunc(others, func(other string) bool {
			return word == other || len(word) >= long && word[0] == other[0] && levenshtein.ComputeDistance(word, other) <= len(word)/long+1
		}) {
			found++
		}
	}
	return 100 * found / len(words)
}
