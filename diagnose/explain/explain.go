// Package explain says what an error line, a code, a variable or a cause means. Lines go through the scanner and the
// rules of a diagnosis, and codes through the rules' own tables. The glossary adds only words.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// MaxLines is where a paste becomes a log, which is for a diagnosis.
const MaxLines = 300

// ErrTooLong is for more text than that.
var ErrTooLong = fmt.Errorf("that is a whole log, and explain takes up to %d lines: give it to unstick check", MaxLines)

type explainer struct {
	book       *playbooks.Book
	scanner    *logs.Scanner         // made on first use
	signatures []playbooks.Signature // likewise
}

// Text explains a name, a code or a few pasted lines.
func Text(book *playbooks.Book, text string) (verdict.Explanation, error) {
	return (&explainer{book: book}).text(text)
}

func (e *explainer) text(text string) (verdict.Explanation, error) {
	lines := split(text)
	if len(lines) > MaxLines {
		return verdict.Explanation{}, ErrTooLong
	}
	answer := verdict.Explanation{Schema: verdict.Schema}
	if len(lines) == 1 {
		answer.Entries = e.term(facts.Clean(lines[0]))
		answer.Ambiguous = len(answer.Entries) > 1
	}
	var unknown []string
	switch {
	case len(answer.Entries) > 0:
	case len(lines) == 1 && looksLikeName(bare(lines[0])):
		unknown = []string{facts.Clean(lines[0])} // a signature for any such name would pass a misspelt one
	default:
		answer.Entries, unknown = e.lines(lines)
	}
	answer.Explained = len(answer.Entries) > 0
	if !answer.Explained {
		answer.Entries = []verdict.Entry{}
	}
	e.noteUnknown(&answer, unknown, len(lines))
	return answer, nil
}

// Findings explains the evidence on a screen, and then the causes that a diagnosis drew from it, with their own advice.
func Findings(book *playbooks.Book, evidence []verdict.Evidence, causes []verdict.Cause) verdict.Explanation {
	e := &explainer{book: book}
	answer := verdict.Explanation{Schema: verdict.Schema}
	var unknown []string
	// Each is read alone: side by side, lines from different places could pass for a traceback or a later run.
	for _, item := range evidence[:min(len(evidence), verdict.MaxEvidence)] {
		entries, strange := e.lines(split(item.Text))
		answer.Entries = withoutRepeats(append(answer.Entries, entries...))
		if item.Line > 0 {
			unknown = append(unknown, strange...)
		}
	}
	if len(causes) > 0 {
		for i := range answer.Entries {
			answer.Entries[i].Advice, answer.Entries[i].Causes = nil, nil // the diagnosis knows more than one line does
		}
	}
	for _, found := range causes {
		if cause := book.Cause(found.ID); cause != nil {
			entry := e.cause(cause)
			here := verdict.Detail{Label: "Here", Text: prose.Capitalised(string(found.Confidence)) + ". " + found.Summary}
			entry.Details = slices.Insert(entry.Details, 0, here)
			entry.Advice = found.Advice
			answer.Entries = append(answer.Entries, entry)
		}
	}
	answer.Explained = len(answer.Entries) > 0
	e.noteUnknown(&answer, unknown, len(evidence))
	return answer
}

// split gives the lines that are not blank, without colours. They may still hold secrets and control characters.
func split(text string) (lines []string) {
	text = strings.NewReplacer("\ufeff", "", "\u00a0", " ", "\u200b", "").Replace(strings.ToValidUTF8(text, "\ufffd"))
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// Spaces at the start tell a traceback's frames from its last line.
		if line = strings.TrimRight(ansi.Strip(line), " \t"); strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// term explains a text that is nothing but a name or a code. Several entries are alternatives.
func (e *explainer) term(text string) []verdict.Entry {
	text = bare(text)
	if cause := e.book.Cause(strings.ToLower(text)); cause != nil {
		return []verdict.Entry{e.cause(cause)}
	}
	if entries, isCode := e.numbered(text); isCode {
		return entries
	}
	if entry, is := e.loneVariable(text); is {
		return []verdict.Entry{entry}
	}
	return e.named(text)
}

// bare takes off what a sentence or a chat puts round a name.
func bare(text string) string {
	if strings.Contains(text, "=") {
		return strings.Trim(text, " `")
	}
	return strings.Trim(text, " `'\"“”‘’.,:;?")
}

// noteUnknown says what was not understood.
func (e *explainer) noteUnknown(answer *verdict.Explanation, unknown []string, total int) {
	const quoted = 3
	if len(unknown) == 0 {
		return
	}
	errors := slices.DeleteFunc(slices.Clone(unknown), func(line string) bool { return !logs.IsError([]byte(line)) })
	if total == 1 {
		errors = unknown
	}
	answer.Unknown = errors[:min(len(errors), quoted)]
	if answer.Explained {
		answer.Note = "unstick does not know " + verdict.Count(len(unknown), "other line") + "."
		return
	}
	subject := unknown[0]
	if len(errors) > 0 {
		subject = errors[0]
	}
	answer.Suggestions = e.suggest(bare(subject))
	answer.Note, answer.Next = notKnown(bare(subject))
}

func notKnown(text string) (note string, next *verdict.Advice) {
	const unknown = "unstick does not know this, so it cannot say whether it is a cause, an effect or harmless."
	if lesson, is := lessonNamed(text); is {
		return "That is no message, code or cause, but there is a lesson on it.", test(lesson.Title+".", "unstick learn "+lesson.ID)
	}
	switch kinds, _, isCode := parseCode(text); {
	case isCode && len(kinds) == 1 && (kinds[0].id == "xid" || kinds[0].id == "sxid"):
		return unknown + " A diagnosis never takes such a code for fatal, unless its line says so.",
			test("Read the whole line and those near it, and look the code up in NVIDIA's Xid catalogue.", "sudo dmesg -T | grep -E 'Xid|NVRM'")
	case isCode:
		return unknown, test("Give the whole line in which the number stands.", "unstick explain 'LINE'")
	case looksLikeVariable(text):
		return "unstick knows no such variable. NCCL ignores a misspelt one without a word, but a plugin or a framework may have its own.",
			test("With NCCL_DEBUG=INFO, NCCL logs each variable that it has read.", "grep 'set by environment' LOG")
	case strings.Contains(text, "NCCL WARN"):
		return unknown + " NCCL's warnings are mostly failures, and the first of all ranks' is the one to read.", checkTheLogs()
	}
	return unknown, checkTheLogs()
}

func test(text, command string) *verdict.Advice {
	return &verdict.Advice{Kind: verdict.Test, Text: text, Command: command}
}

func checkTheLogs() *verdict.Advice {
	return test("Give unstick the output of all ranks. It looks for the first fault, and for who waits for whom.", "unstick check LOG...")
}

// withoutRepeats keeps one entry for what many ranks say.
func withoutRepeats(entries []verdict.Entry) []verdict.Entry {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(entries, func(entry verdict.Entry) bool {
		key := [2]string{entry.Kind, entry.ID}
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

func find[T any](list []T, match func(T) bool) (found T, is bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return found, false
}

// detail adds one, unless it has no text.
func detail(entry *verdict.Entry, label, text string) {
	if text != "" {
		entry.Details = append(entry.Details, verdict.Detail{Label: label, Text: text})
	}
}
