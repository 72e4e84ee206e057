package playbooks

import "regexp"

var placeholder = regexp.MustCompile(`\{[A-Za-z_]+\}`)

// Fill replaces each {name}, passing values through quote if that is not nil. It fails if a value is unknown.
func Fill(template string, values map[string]string, quote func(string) string) (text string, ok bool) {
	ok = true
	text = placeholder.ReplaceAllStringFunc(template, func(name string) string {
		value := values[name[1:len(name)-1]]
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
