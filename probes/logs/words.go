package logs

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"unstick/probes/facts"
)

// leadingNumber gives facts.Unknown when text does not start with a number of a size that a log would hold.
func leadingNumber(text []byte) (n int, rest []byte) {
	const maxDigits = 18
	digits := 0
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		n = 10*n + int(text[digits]-'0')
	}
	if digits == 0 || digits > maxDigits {
		return facts.Unknown, text
	}
	return n, text[digits:]
}

// numberAfter is fastest for a key that starts with a rare letter.
func numberAfter(text []byte, key string) int {
	_, rest, _ := bytes.Cut(text, []byte(key))
	n, _ := leadingNumber(rest)
	return n
}

func firstWord(text []byte) []byte {
	if end := bytes.IndexAny(text, " ,;"); end >= 0 {
		return text[:end]
	}
	return text
}

func holdsAny(text []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

var hostBytes, hexBytes = tableOf(isHostByte), tableOf(func(b byte) bool { return isDigit(b) || b >= 'a' && b <= 'f' })

func tableOf(test func(byte) bool) (table [256]bool) {
	for b := range table {
		table[b] = test(byte(b))
	}
	return table
}

func isHostByte(b byte) bool {
	return isDigit(b) || b|0x20 >= 'a' && b|0x20 <= 'z' || b == '-' || b == '_'
}

// lazyPattern compiles on first use, since most patterns never see a line.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
