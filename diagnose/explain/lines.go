package explain

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/playbooks/glossary"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

const (
	lineKind  = "line"
	lineTitle = "A line of a log"
	// glossedPrefix marks a signature of the glossary's, for a line that people ask about and no diagnosis needs.
	glossedPrefix = "glossary:"
)

func (e *explainer) scan(lines []string) facts.Logs {
	if e.scanner == nil {
		signatures := e.book.ForScanner()
		for _, term := range glossary.Lines() {
			if term.Printed != nil {
				signatures = append(signatures, logs.Signature{ID: glossedPrefix + term.Name, Literals: term.Printed, Fallback: true})
			}
		}
		var err error
		if e.scanner, err = logs.NewScanner(signatures); err != nil {
			panic(err) // the book was validated as it loaded
		}
	}
	text := strings.Join(lines, "\n") + "\n"
	found, _ := e.scanner.Scan(context.Background(), []logs.Input{{Name: "text", Stream: strings.NewReader(text)}}, logs.Options{ChunkSize: len(text) + 4096})
	found.Supplied = true
	return found
}

func (e *explainer) signature(id string) playbooks.Signature {
	if e.signatures == nil {
		e.signatures = e.book.Signatures()
	}
	signature, _ := find(e.signatures, func(s playbooks.Signature) bool { return s.ID == id })
	return signature
}

func causesOf(s playbooks.Signature) []string {
	if s.Cause == "" {
		return s.Suspects
	}
	return append([]string{s.Cause}, s.Suspects...)
}

// lines gives an entry for each kind of line, with causes before their effects, and the lines that are not known.
func (e *explainer) lines(raw []string) (entries []verdict.Entry, unknown []string) {
	known, retried := e.read(raw), map[string][]verdict.Entry{}
	for i, line := range raw {
		own, isKnown := known[i+1]
		clean := strings.TrimSpace(facts.Clean(line))
		if !isKnown {
			own = e.unclaimed(line, clean, len(raw) > 1, retried)
		}
		if !isKnown && len(own) == 0 {
			unknown = append(unknown, clean)
		}
		entries = append(entries, own...)
	}
	slices.SortStableFunc(entries, causesFirst)
	return withoutRepeats(entries), unknown
}

// unclaimed is for a line that the scanner makes nothing of as it stands. Lines that differ only in numbers are retried once.
func (e *explainer) unclaimed(line, clean string, oneOfSeveral bool, retried map[string][]verdict.Entry) []verdict.Entry {
	if entries := e.assignmentsIn(clean); entries != nil {
		return entries
	}
	// Among other lines, a lone number or "OK" is some program's output.
	if oneOfSeveral && len(clean) <= longestName && strings.ContainsFunc(clean, unicode.IsLetter) {
		if entries := e.term(clean); len(entries) == 1 && entries[0].Kind != "state" {
			return entries
		}
	}
	entries := e.codesIn(clean)
	if len(entries) == 0 {
		shape := strings.Join(slices.DeleteFunc(wordsOf(clean), hasDigit), " ")
		if _, done := retried[shape]; !done {
			retried[shape] = e.asNCCL(line)
		}
		entries = slices.Clone(retried[shape])
	}
	if len(entries) == 0 && strings.Contains(clean, "NCCL INFO ") && !strings.Contains(clean, "NCCL WARN") {
		entries = []verdict.Entry{e.glossed("info")}
	}
	for i := range entries {
		entries[i].Line = clean
	}
	return entries
}

// anothersLevel is how other programs' loggers mark a line. NCCL writes WARN.
var anothersLevel = regexp.MustCompile(`\bWARNING\b|[a-z]Warning: `)

// asNCCL gives a message back the prefix that people leave out when they paste it.
func (e *explainer) asNCCL(line string) []verdict.Entry {
	const prefix = "node:1:1 [0] NCCL "
	if _, message, has := strings.Cut(line, "NCCL INFO "); has {
		return e.read([]string{prefix + "INFO " + message})[1]
	}
	if strings.Contains(line, "NCCL WARN") {
		return nil
	}
	if entries := e.read([]string{prefix + "INFO " + line})[1]; len(entries) > 0 {
		return entries
	}
	if anothersLevel.MatchString(line) && !strings.Contains(line, "NCCL") {
		return nil
	}
	entries := e.read([]string{prefix + "WARN " + line})[1]
	for i := range entries {
		detail(&entries[i], "Assumes", "That NCCL printed it as a warning. Other programs use such words too.")
	}
	return entries
}
