package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks/glossary"
	"unstick/probes/facts"
)

// codeKind is one list of codes.
type codeKind struct {
	id, label string
	words     string // that ask for it, beside its id
	prefix    string // of its names, which people leave out
	terms     func() []glossary.Term
	onRequest bool // a bare number is not taken for one of these
	// message gives NCCL's line for a code, whose signature has the causes.
	message func(code int, term glossary.Term) string
}

var codeKinds = []codeKind{
	{id: "xid", label: "Xid", words: "nvrm gpu"},
	{id: "sxid", label: "SXid", words: "nvswitch"},
	{
		id: "status", label: "RDMA completion status", words: "rdma ib ibv wc cqe completion", prefix: "IBV_WC_", terms: glossary.Statuses,
		message: func(code int, _ glossary.Term) string {
			return fmt.Sprintf("NCCL WARN NET/IB : Got completion with error %d, opcode 0", code)
		},
	},
	{id: "vendor", label: "RDMA vendor error", words: "rdma ib syndrome", terms: glossary.VendorErrors},
	{id: "event", label: "RDMA async event", words: "rdma ib ibv async", prefix: "IBV_EVENT_", terms: glossary.Events, onRequest: true},
	{
		id: "nccl", label: "NCCL result", words: "result status", prefix: "nccl", terms: glossary.Results,
		message: func(_ int, term glossary.Term) string { return term.Name + ": " + strings.Join(term.Printed, "") },
	},
	{id: "cufile", label: "cuFile error", words: "gds status result", prefix: "CU_FILE_", terms: cufileTerms(false)},
	{id: "errno", label: "errno", words: "cufile gds", terms: cufileTerms(true)},
	{id: "exit", label: "Exit status", words: "exitcode exited signal status", terms: glossary.Exits},
	{id: "nvml", label: "NVML error", words: "result", prefix: "NVML_ERROR_", terms: glossary.NVML},
	{id: "throttle", label: "Throttle reason", words: "reason reasons clock clocks", terms: glossary.Throttles, onRequest: true},
	{id: "state", words: "ras", terms: glossary.States, onRequest: true},
}

func kindOf(id string) codeKind {
	kind, _ := find(codeKinds, func(k codeKind) bool { return k.id == id })
	return kind
}

// cufileTerms puts the rules' table of results into words.
func cufileTerms(errnos bool) func() []glossary.Term {
	return sync.OnceValue(func() (terms []glossary.Term) {
		for _, result := range rules.CufileResults() {
			if result.Errno == errnos {
				terms = append(terms, cufileTerm(result))
			}
		}
		if errnos {
			return append(terms, glossary.Errnos()...)
		}
		// Only the numbers that mean nothing have a role there.
		return append(terms, slices.DeleteFunc(slices.Clone(glossary.Cufile()), func(t glossary.Term) bool { return t.Role == "" })...)
	})
}

func cufileTerm(result rules.CufileResult) glossary.Term {
	term := glossary.Term{Name: result.Name, Codes: []int{result.Number}, Printed: []string{result.Text}, Causes: result.Causes, Role: string(verdict.Depends)}
	if result.Errno {
		term.Means, term.Because = "A system call failed: "+result.Text+".", "Any program can report it. The causes below are for a call of cuFile's."
		return term
	}
	words, _ := termFor(glossary.Cufile(), result.Number)
	term.Means = words.Means
	switch {
	case len(result.Causes) == 0:
		term.Role, term.Because = string(verdict.IsCause), "The fault is in how the program calls cuFile, and nothing on the node causes it."
	case result.Confidence != verdict.Possible:
		term.Role, term.Because = string(verdict.IsCause), sureness(result.Confidence, result.Causes[0])
		return term
	default:
		term.Role, term.Because = string(verdict.IsEffect), "The code does not name the cause, and cufile.log mostly does."
	}
	term.Check, term.Command = "Give unstick the job's cufile.log, from its working directory.", "unstick check cufile.log"
	return term
}

func sureness(confidence verdict.Confidence, cause string) string {
	if confidence == verdict.Confirmed {
		return "It proves " + cause + "."
	}
	return "It makes " + cause + " likely."
}

// code is a number, with what was said beside it.
type code struct {
	number   int
	severity string // of an Xid
	signal   bool   // it is negative, or is called one
}

// parseCode reads a text that has one number, and otherwise only words that say what kind it is.
func parseCode(text string) (kinds []codeKind, c code, is bool) {
	text = strings.ReplaceAll(strings.ToLower(text), "non-fatal", "nonfatal")
	numbers, narrowed := 0, false
	kinds = slices.Clone(codeKinds)
	for _, word := range codeWords().FindAllString(text, -1) {
		switch number, err := parseNumber(word); {
		case err == nil:
			numbers, c.number, c.signal = numbers+1, max(number, -number), c.signal || number < 0
		case word == "fatal" || word == "nonfatal":
			c.severity = word
		case !slices.Contains([]string{"error", "err", "code", "with", "return", "returned", "ret"}, word):
			narrowed, c.signal = true, c.signal || word == "signal"
			kinds = slices.DeleteFunc(kinds, func(k codeKind) bool { return k.id != word && !slices.Contains(strings.Fields(k.words), word) })
		}
	}
	if !narrowed {
		// Only signals and cuFile's results are printed with a minus.
		kinds = slices.DeleteFunc(kinds, func(k codeKind) bool {
			return k.onRequest || c.signal && !slices.Contains([]string{"exit", "cufile", "errno"}, k.id)
		})
	}
	return kinds, c, numbers == 1 && len(kinds) > 0
}

var codeWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`0x[0-9a-f]+|(?:\B-)?\d+|\pL+`) })

func parseNumber(word string) (int, error) {
	if hex, is := strings.CutPrefix(word, "0x"); is {
		number, err := strconv.ParseInt(hex, 16, 32)
		return int(number), err
	}
	return strconv.Atoi(word)
}

// numbered gives each thing that a number could be. A kind that is asked for by its id leaves no others.
func (e *explainer) numbered(text string) (entries []verdict.Entry, isCode bool) {
	kinds, c, isCode := parseCode(text)
	if !isCode {
		return nil, false
	}
	words := codeWords().FindAllString(strings.ToLower(text), -1)
	for _, kind := range kinds {
		if entry, is := e.coded(kind, c); is && slices.Contains(words, kind.id) {
			return []verdict.Entry{entry}, true
		} else if is {
			entries = append(entries, entry)
		}
	}
	return entries, true
}

const firstSignalStatus = 128

func (e *explainer) coded(kind codeKind, c code) (verdict.Entry, bool) {
	if kind.terms == nil {
		return e.gpuCode(facts.GPUMessage{Kind: facts.GPUMessageKind(kind.id), Code: c.number, Severity: c.severity})
	}
	if kind.id == "exit" && c.signal {
		c.number += firstSignalStatus
	}
	term, is := termFor(kind.terms(), c.number)
	if !is {
		return verdict.Entry{}, false
	}
	return e.entryFor(kind, term, c.number), true
}

func (e *explainer) entryFor(kind codeKind, term glossary.Term, number int) verdict.Entry {
	entry := verdict.Entry{Kind: kind.id, ID: "state " + term.Name, Title: term.Name}
	if len(term.Codes) > 0 {
		written := strconv.Itoa(number)
		if kind.id == "throttle" {
			written = fmt.Sprintf("%#x", number)
		}
		entry.ID, entry.Title = kind.id+" "+written, strings.TrimSuffix(kind.label+" "+written+": "+term.Name, ": ")
		detail(&entry, "Printed", strings.Join(term.Printed, "; "))
	}
	take(&entry, term)
	causes := term.Causes
	if kind.message != nil {
		for _, m := range e.scan([]string{kind.message(number, term)}).Matches {
			causes = append(causesOf(e.signature(m.Signature)), causes...)
		}
	}
	e.pointTo(&entry, causes, nil)
	return entry
}

// longestName is more than any code has, in its name or in words.
const longestName = 80

// named finds a code by its name, with or without its prefix, or by the words that are printed for it.
func (e *explainer) named(text string) (entries []verdict.Entry) {
	if len(text) > longestName {
		return nil
	}
	for _, kind := range codeKinds {
		if kind.terms == nil {
			continue
		}
		name := text
		if first, rest, _ := strings.Cut(text, " "); strings.EqualFold(first, kind.id) || slices.Contains(strings.Fields(kind.words), strings.ToLower(first)) {
			name = cmp.Or(rest, text)
		}
		if term, is := find(kind.terms(), func(t glossary.Term) bool {
			return t.Name != "" && (strings.EqualFold(t.Name, name) || strings.EqualFold(t.Name, kind.prefix+name)) ||
				slices.ContainsFunc(t.Printed, func(words string) bool { return strings.EqualFold(words, text) || strings.EqualFold(words, name) })
		}); is {
			entries = append(entries, e.entryFor(kind, term, firstCode(term)))
		}
	}
	return entries
}

func looksLikeName(text string) bool {
	return !strings.ContainsAny(text, " =:(") && slices.ContainsFunc(codeKinds, func(k codeKind) bool {
		return strings.HasSuffix(k.prefix, "_") && strings.HasPrefix(text, k.prefix)
	})
}

func firstCode(term glossary.Term) int {
	if len(term.Codes) == 0 {
		return 0
	}
	return term.Codes[0]
}

// codePatterns find a code inside a longer line, where only its surroundings say what kind it is.
var codePatterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"xid":    regexp.MustCompile(`(?i)\bxid(?: \([^)]*\))?(?: error| code)?[ :=]+(\d{1,3})(?:$|[^\w.:]|[.:](?:$|\s))`),
		"sxid":   regexp.MustCompile(`(?i)\bsxid(?: \([^)]*\))?(?: error| code)?[ :=]+(\d{5})\b`),
		"status": regexp.MustCompile(`(?i)\b(?:completion|cqe)\b.*?\b(?:with error|status)[ =:]+(?:\w+\()?(\d{1,2})\b`),
		"vendor": regexp.MustCompile(`(?i)\bvendor[ _]err(?:or)?[ =:]+(0x[0-9a-f]+|\d+)`),
		"nccl":   regexp.MustCompile(`\w\.(?:cc|cu|h):\d+ (?:\(\w+\) )?-> (\d)\b`),
		"exit":   regexp.MustCompile(`(?i)\bexit(?:ed with)? ?(?:code|status)[ =:]+(-?\d+)\b`),
	}
})

var severityWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:non-?)?fatal\b`) })

// codesIn gives the codes that a line mentions: by a number in its context, or by a name that only one list has.
func (e *explainer) codesIn(line string) (entries []verdict.Entry) {
	words := strings.FieldsFunc(line, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	_, event, announces := strings.Cut(line, "event")
	for _, kind := range codeKinds {
		if pattern := codePatterns()[kind.id]; pattern != nil {
			if match := pattern.FindStringSubmatch(line); match != nil {
				number, _ := parseNumber(strings.ToLower(match[1]))
				if entry, is := e.coded(kind, code{max(number, -number), severityWord().FindString(line), number < 0}); is {
					entries = append(entries, entry)
					continue
				}
			}
		}
		if kind.terms == nil || kind.prefix == "" && kind.id != "state" {
			continue
		}
		if term, is := find(kind.terms(), func(t glossary.Term) bool {
			const plainWord = len("INCOMPLETE") // a shorter name may be anybody's
			return len(t.Name) > plainWord && slices.Contains(words, t.Name) ||
				kind.id == "event" && announces && len(t.Printed) > 0 && strings.Contains(event, ": "+t.Printed[0])
		}); is {
			entries = append(entries, e.entryFor(kind, term, firstCode(term)))
		}
	}
	return entries
}
