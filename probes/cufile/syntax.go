package cufile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// libcufile reads its file with JsonCpp's old reader, whose dialect no Go parser has. It takes comments, but not before
// a colon; no trailing commas; line ends within strings; leading zeros; and anything at all after the first value.

type kind int

const (
	null kind = iota
	boolean
	number
	text
	list
	object
)

// value is a piece of the file. Those within an object have a name.
type value struct {
	kind   kind
	name   string
	at     int    // the offset of its name, or else its own
	token  string // of a scalar; a string's is unquoted
	number float64
	items  []value
}

type syntaxError struct {
	at                  int
	problem, correction string
}

// maxDepth is JsonCpp's own limit.
const maxDepth = 1000

var (
	filler      = regexp.MustCompile(`^(?:[ \t\r\n]+|//[^\r\n]*|/\*(?s:.*?)\*/)*`)
	stringToken = regexp.MustCompile(`^"(?:[^"\\]|\\(?s:.))*"`)
	escape      = regexp.MustCompile(`\\(?:u[dD][89abAB][[:xdigit:]]{2}(?:\\u[[:xdigit:]]{4})?|u[[:xdigit:]]{4}|(?s:.))`)
	numberToken = regexp.MustCompile(`^[-\d]\d*(?:\.\d*)?(?:[eE][-+]?\d*)?`)
	word        = regexp.MustCompile(`^[^\s,:{}\[\]]{1,30}|^(?s:.)`)
)

type parser struct {
	source string
	at     int
}

func parse(source string) (value, *syntaxError) {
	p := parser{source: source}
	switch p.skip(); {
	case strings.HasPrefix(source, "\ufeff"):
		return value{}, &syntaxError{0, "the file starts with a byte order mark", "save the text as UTF-8 without that mark"}
	case strings.HasPrefix(source, "\xff\xfe"), strings.HasPrefix(source, "\xfe\xff"):
		return value{}, &syntaxError{0, "the file is in UTF-16", "save the text as UTF-8 without a byte order mark"}
	case p.rest() == "":
		return value{}, &syntaxError{0, "the file is empty", "write {} for the defaults"}
	}
	return p.value(0)
}

func (p *parser) rest() string { return p.source[p.at:] }

func (p *parser) take(token *regexp.Regexp) string {
	taken := token.FindString(p.rest())
	p.at += len(taken)
	return taken
}

func (p *parser) skip() { p.take(filler) }

func (p *parser) skipSpace() { p.at = len(p.source) - len(strings.TrimLeft(p.rest(), " \t\r\n")) }

func (p *parser) accept(literal string) bool {
	found := strings.HasPrefix(p.rest(), literal)
	if found {
		p.at += len(literal)
	}
	return found
}

func (p *parser) expected(what string) *syntaxError {
	switch rest := p.rest(); {
	case rest == "":
		return &syntaxError{len(strings.TrimRight(p.source, " \t\r\n")), "the file ends where " + what + " is due", "close every { and ["}
	case rest[0] == '#':
		return &syntaxError{p.at, "a comment starts with #", "start that comment with //"}
	case strings.HasPrefix(rest, "/*") && !strings.Contains(rest, "*/"):
		return &syntaxError{p.at, "a comment is never closed", "close that comment with */"}
	case rest[0] == '"' && !stringToken.MatchString(rest):
		return &syntaxError{p.at, "a string is never closed", "close that string"}
	}
	found := strings.Trim(strconv.QuoteToGraphic(word.FindString(p.rest())), `"`)
	return &syntaxError{p.at, fmt.Sprintf("%s stands where %s is due", strings.ReplaceAll(found, `\"`, ""), what), "put " + what + " there"}
}

func (p *parser) value(depth int) (v value, err *syntaxError) {
	p.skip()
	switch v.at = p.at; {
	case depth >= maxDepth:
		err = &syntaxError{p.at, "the brackets go too deep", "remove them"}
	case p.accept("{"):
		v.kind = object
		v.items, err = p.items(depth, "}", p.skip, p.member)
	case p.accept("["):
		v.kind = list
		v.items, err = p.items(depth, "]", p.skipSpace, p.value)
	case p.accept("true"):
		v.kind, v.token, v.number = boolean, "true", 1
	case p.accept("false"):
		v.kind, v.token = boolean, "false"
	case p.accept("null"):
	case numberToken.MatchString(p.rest()):
		v.kind, v.token = number, p.take(numberToken)
		var bad error
		if v.number, bad = strconv.ParseFloat(v.token, 64); bad != nil && v.token != "-" {
			err = &syntaxError{v.at, v.token + " is not a number", "correct that number"}
		}
	default:
		v.kind = text
		v.token, err = p.quoted("true, false, a number or a string in double quotes")
	}
	return v, err
}

// items reads up to the closer. An empty object may hold a comment, and an empty list may not.
func (p *parser) items(depth int, closer string, skipInEmpty func(), next func(int) (value, *syntaxError)) (items []value, err *syntaxError) {
	if skipInEmpty(); p.accept(closer) {
		return nil, nil
	}
	if start := p.at; closer == "]" {
		if p.skip(); p.accept(closer) {
			return nil, &syntaxError{start, "a list holds only a comment", "move that comment out of the brackets"}
		}
	}
	for {
		item, err := next(depth + 1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		end := p.at
		if p.skip(); p.accept(closer) {
			return items, nil
		}
		comma := p.at
		if !p.accept(",") {
			if strings.HasPrefix(p.rest(), `"`) {
				return nil, &syntaxError{end - 1, "a comma is missing after the value", "add that comma"}
			}
			return nil, p.expected("a comma or " + closer)
		}
		if p.skip(); p.accept(closer) {
			if closer == "}" && item.name == "" {
				return items, nil // JsonCpp takes an empty name for the start of the object
			}
			return nil, &syntaxError{comma, "a comma stands before the closing " + closer, "remove that comma"}
		}
	}
}

func (p *parser) member(depth int) (value, *syntaxError) {
	at := p.at
	name, err := p.quoted("a key in double quotes")
	if err != nil {
		return value{}, err
	}
	if p.skipSpace(); !p.accept(":") {
		return value{}, p.expected("a colon")
	}
	v, err := p.value(depth)
	v.name, v.at = name, at
	return v, err
}

func (p *parser) quoted(what string) (content string, err *syntaxError) {
	at := p.at
	token := p.take(stringToken)
	if token == "" {
		return "", p.expected(what)
	}
	content = escape.ReplaceAllStringFunc(token[1:len(token)-1], func(sequence string) string {
		var decoded string
		halfPair := len(sequence) == 6 && strings.ToLower(sequence) >= `\ud800` && strings.ToLower(sequence) < `\udc00`
		if json.Unmarshal([]byte(`"`+sequence+`"`), &decoded) != nil || halfPair {
			err = &syntaxError{at, "a string has a bad escape", "double that backslash"}
		}
		return decoded
	})
	return content, err
}
