package tui

import (
	"strings"
	"unicode"
)

var symbolNames = map[rune]string{
	'-': "dash", '/': "slash", '\\': "backslash", '|': "pipe", '*': "star", '.': "dot", ',': "comma", ':': "colon", ';': "semicolon",
	'_': "underscore", '=': "equals", '$': "dollar", '&': "ampersand", '>': "greater-than", '<': "less-than", '^': "caret", '~': "tilde",
	'\'': "single-quote", '"': "double-quote", '`': "backtick", '!': "exclamation", '?': "question-mark", '#': "hash", '%': "percent",
	'+': "plus", '@': "at", '(': "open-paren", ')': "close-paren", '[': "open-bracket", ']': "close-bracket", '{': "open-brace", '}': "close-brace",
}

// spelled gives a command as it is said aloud. Short options go letter by letter.
func spelled(command string) string {
	var words []string
	for word := range strings.FieldsSeq(command) {
		short := len(word) > 1 && word[0] == '-' && word[1] != '-'
		var said strings.Builder
		for _, r := range word {
			switch name, symbol := symbolNames[r]; {
			case symbol:
				said.WriteString(" " + name + " ")
			case short && unicode.IsUpper(r):
				said.WriteString(" capital " + string(r) + " ")
			case short && unicode.IsLetter(r):
				said.WriteString(" " + string(r) + " ")
			default:
				said.WriteRune(r)
			}
		}
		words = append(words, strings.Join(strings.Fields(said.String()), " "))
	}
	return strings.Join(words, " space ")
}
