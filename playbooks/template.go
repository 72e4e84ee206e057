package playbooks

import (
	"cmp"
	"regexp"
)

var placeholder = regexp.MustCompile(`\{[A-Za-z_]+\}`)

// The placeholders for the node that was examined, and for the culprit's. They are always known.
const (
	ThisNode = "this_node"
	ThatNode = "that_node"
)

var unnamed = map[string]string{ThisNode: "this node", ThatNode: "that node"}

// Fill replaces each {name}, passing values through quote if that is not nil. It fails if a value is unknown.
func Fill(template string, values map[string]string, quote func(string) string) (text string, ok bool) {
	ok = true
	text = placeholder.ReplaceAllStringFunc(template, func(name string) string {
		name = name[1 : len(name)-1]
		value := cmp.Or(values[name], unnamed[name])
		if ok = ok && value != ""; quote != nil {
			return quote(value)
		}
		return value
	})
	return text, ok
}

// FillFirst fills the first template whose values are all known.
func FillFirst(templates []string, values map[string]string, quote func(string) string) string {
	for _, template := range templates {
		if text, ok := Fill(template, values, quote); ok {
			return text
		}
	}
	return ""
}
