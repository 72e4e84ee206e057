// Package prose sets text for a terminal or a Markdown page, for everything that unstick prints.
package prose

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Width fits a screen share. Commands and quoted lines are never wrapped, so that they can be copied.
const Width = 79

// Wrap sets text after a label, with later lines indented as far.
func Wrap(label, text string) string {
	var p strings.Builder
	column := utf8.RuneCountInString(label)
	indent := "\n" + strings.Repeat(" ", column)
	p.WriteString(label)
	for i, word := range strings.Fields(text) {
		switch length := utf8.RuneCountInString(word); {
		case i == 0:
			column += length
		case column+1+length > Width:
			p.WriteString(indent)
			column = len(indent) - 1 + length
		default:
			p.WriteByte(' ')
			column += 1 + length
		}
		p.WriteString(word)
	}
	return p.String() + "\n"
}

var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "|", `\|`, "#", `\#`,
	"~", `\~`, "&", `\&`, "$", `\$`, "@", `\@`, "://", `\://`, "www.", `www\.`,
)

// Escape keeps names and values from outside from becoming markup, links or mentions.
func Escape(text string) string { return escaper.Replace(text) }

// Fence makes a block of code, with more backticks than the text holds in a row.
func Fence(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence + "\n"
}

var webAddress = regexp.MustCompile(`^https?://[^\s<>]+$`)

// Link gives Markdown for a title, which may be empty, and a web address to click on. Any other address stays text.
func Link(title, url string) string {
	if title != "" {
		title = Escape(title) + ": "
	}
	if webAddress.MatchString(url) {
		return title + "<" + url + ">"
	}
	return title + Escape(url)
}

// Capitalised begins a sentence with the text.
func Capitalised(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// Either chooses between two wordings.
func Either(holds bool, yes, no string) string {
	if holds {
		return yes
	}
	return no
}
