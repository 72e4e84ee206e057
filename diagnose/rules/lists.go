package rules

import (
	"fmt"
	"slices"
	"strings"
)

func countOf[T any](list []T, counts func(*T) bool) (n int) {
	for i := range list {
		if counts(&list[i]) {
			n++
		}
	}
	return n
}

// distinctInOrder drops repeats and empty texts.
func distinctInOrder(texts []string) (kept []string) {
	for _, text := range texts {
		if text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// countKinds gives "8 x A" for each text, in the order in which they first come.
func countKinds(texts []string) []string {
	kinds := distinctInOrder(texts)
	for i, kind := range kinds {
		kinds[i] = fmt.Sprintf("%d x %s", countOf(texts, func(text *string) bool { return *text == kind }), kind)
	}
	return kinds
}

// nameFew names one or two, or the first of more.
func nameFew(names []string) string {
	if len(names) <= 2 {
		return strings.Join(names, " and ")
	}
	return fmt.Sprintf("%s and %d others", names[0], len(names)-1)
}

func either(holds bool, yes, no string) string {
	if holds {
		return yes
	}
	return no
}
