package playbooks

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

func clipped(text string) string {
	if runes := []rune(text); len(runes) > 60 {
		return string(runes[:60]) + "..."
	}
	return text
}

// nearest gives the choice that the word is probably a slip for, if any.
func nearest(word string, choices []string) (best string) {
	word = strings.ToLower(clipped(word))
	least := 2 + len(word)/4
	for _, choice := range choices {
		edits := levenshtein.ComputeDistance(word, choice)
		if len(word) > 3 && strings.Contains(choice, word) {
			edits = min(edits, 2)
		}
		if edits < least {
			best, least = choice, edits
		}
	}
	return best
}

func suggest(word string, choices []string) string {
	if best := nearest(word, choices); best != "" {
		return "did you mean " + best + "?"
	}
	return "use one of " + strings.Join(choices, ", ")
}
