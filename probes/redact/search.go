package redact

import "strings"

// Unchanged gives the longest word of a text that can be no part of an alias, if there is one. A line that shows
// the text once it has aliases had that word before, so a search need not rewrite the other lines.
func Unchanged(text string) (longest string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r < 'a' || r > 'z' }) {
		inAlias := strings.Trim(word, letters) == "" || strings.Trim(word, "abcdef") == ""
		for kind := range nouns {
			inAlias = inAlias || strings.Contains(string(kind), word)
		}
		if !inAlias && len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}
