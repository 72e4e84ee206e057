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

func filter[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for i := range list {
		if keep(list[i]) {
			// Of a node's devices, or of thousands of ranks, either nearly all are kept or nearly none.
			if len(kept) == 16 || len(kept) == 1 && len(list) <= 16 {
				kept = slices.Grow(kept, len(list)-i)
			}
			kept = append(kept, list[i])
		}
	}
	return kept
}

// sieve is filter for a caller that will not change the result. It copies nothing when all are kept.
func sieve[T any](list []T, keep func(T) bool) []T {
	for i := range list {
		if !keep(list[i]) {
			return filter(list, keep)
		}
	}
	return slices.Clip(list)
}

// sortedSet gives nil for an empty list.
func sortedSet[T int | string](list []T) []T {
	set := append([]T(nil), list...)
	slices.Sort(set)
	return slices.Compact(set)
}

func isListed(rank int, sorted []int) bool {
	_, listed := slices.BinarySearch(sorted, rank)
	return listed
}

// among keeps the ranks that are in a sorted list.
func among(ranks, sorted []int) []int {
	return sortedSet(filter(ranks, func(rank int) bool { return isListed(rank, sorted) }))
}

// apartFrom keeps the ranks that are not in a sorted list.
func apartFrom(ranks, sorted []int) []int {
	return sortedSet(filter(ranks, func(rank int) bool { return !isListed(rank, sorted) }))
}
