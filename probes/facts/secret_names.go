package facts

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// secrecy is what a name says of its value.
type secrecy int

const (
	public   secrecy = iota
	ifRandom         // "key" and "signature" name much else
	ifText           // "token" also names a piece of a model's input, and counts of those
	always
)

var (
	// A name that ends in one of these says something about a secret, and does not hold it.
	aboutSecret = []string{"file", "path", "dir", "name", "ref", "type", "len", "length", "size", "count", "enabled", "stdin", "url", "uri", "py", "cpp", "go", "error"}
	kindsOfKey  = []string{
		"api", "access", "private", "secret", "auth", "account", "license", "client", "app", "encryption", "signing", "subscription", "master", "ssh", "dc", "wandb",
	}
	modelTokens = []string{
		"eos", "bos", "eod", "eot", "pad", "unk", "sep", "cls", "mask", "per", "next", "first", "last", "special", "start", "stop", "end", "image", "video", "audio", "unexpected",
	}
)

// nameWords splits at punctuation and at camel case, and leaves out numbers.
func nameWords(name string, words []string) []string {
	for start, i := 0, 0; i <= len(name); i++ {
		isLetter := i < len(name) && kindOf(name[i])|0x20 == 'a'
		if isLetter && (i == 0 || kindOf(name[i-1]) != 'a' || kindOf(name[i]) != 'A') {
			continue
		}
		if start < i {
			words = append(words, strings.ToLower(name[start:i]))
		}
		start = i
		if !isLetter {
			start++
		}
	}
	return words
}

func secrecyOf(name string) (most secrecy) {
	words := nameWords(name, make([]string, 0, 8))
	if len(words) == 0 || slices.Contains(aboutSecret, words[len(words)-1]) {
		return public
	}
	before := ""
	for i, word := range words {
		ends := func(endings ...string) bool {
			return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
		}
		switch last := i == len(words)-1; {
		case ends("password", "passwd", "passphrase", "secret", "secrets", "credential", "credentials", "cookie", "cookies", "authorization"),
			ends("key", "keys") && (slices.Contains(kindsOfKey, before) || slices.Contains(kindsOfKey, strings.TrimSuffix(word, "key"))),
			last && (word == "pwd" && name != "PWD" || word == "repr" || strings.HasSuffix(name, "_PASS") || name == "SSHPASS"):
			return always
		case ends("token") && slices.Contains(modelTokens, before):
		case last && (ends("token") || word == "auth"):
			most = ifText
		case ends("token"), word == "auth", word == "bearer", last && slices.Contains([]string{"key", "sig", "signature", "pass"}, word):
			most = max(most, ifRandom)
		}
		before = word
	}
	return most
}

// SecretName is true of a variable that is better not collected at all.
func SecretName(name string) bool {
	return secrecyOf(name) >= ifText || strings.HasSuffix(name, "_KEY") && !strings.HasSuffix(name, "_P_KEY") // which names an InfiniBand partition
}

// separator is what stands between a name and its value. Its group matches a mere space, which says less.
var separator = sync.OnceValue(func() *regexp.Regexp {
	const (
		quote  = `\\*["']`
		colour = `(?:(?:\x1b|\\u001b)\[[\d;]*m)*`
	)
	return regexp.MustCompile(`^` + colour + `(?:` + strings.Join([]string{
		quote + `, *` + quote + `value` + quote + `: *`,               // Kubernetes
		`(?:` + quote + `\]?)?[ \t]*(?:=>|[=:]|%3[Dd]|\\u003d)[ \t]*`, // variables, reprs, JSON, YAML and URLs
		` \.{3,} `, ` set (?:by environment )?to `, // Megatron and DeepSpeed; NCCL
		`(` + quote + `, *|[ \t]+(?:is +)?)`,
	}, "|") + `)` + colour)
})

// namedValue finds the value after a name that holds a hint.
func namedValue(text string, start, end int) span {
	const longestName = 100
	from := max(0, start-longestName)
	from, end = from+wordStart(text[from:], start-from, "_.-"), wordEnd(text[:min(len(text), end+longestName)], end, "_.-")
	name := text[from:end]
	level := secrecyOf(name)
	if strings.EqualFold(name, "key") && from > 0 && text[from-1] == ' ' { // "API key"
		level = secrecyOf(text[wordStart(text, from-1, ""):end])
	}
	if level == public {
		return span{}
	}
	between := separator().FindStringSubmatchIndex(text[end:])
	if between == nil {
		return span{}
	}
	value, quoted := valueAt(text, end+between[1])
	said := text[value.from:value.to]
	switch spaced := between[2] >= 0; {
	case spaced && strings.HasPrefix(name, "--"):
		if strings.HasPrefix(said, "--") {
			return span{}
		}
	case spaced && strings.EqualFold(name, "bearer") && len(said) >= 8 && strings.ContainsAny(said, "0123456789"),
		spaced && name == "password" && strings.Contains(text[:from], " login "): // .netrc
		level = always
	case spaced && quoted && level == always && from > 1 && text[from-2] == '(': // an item of a Python dictionary
	case spaced:
		level = ifRandom
	case !quoted && (hasSuffixFold(name, "authorization") || hasSuffixFold(name, "cookie")) && strings.HasPrefix(text[end:], ":"):
		value.to = headerEnd(text, from, value.from)
	}
	if !holdsSecret(level, said) {
		return span{}
	}
	return value
}

func hasSuffixFold(text, suffix string) bool {
	return strings.EqualFold(text[max(0, len(text)-len(suffix)):], suffix)
}

// headerEnd is the end of the line, or of the quotes around the header.
func headerEnd(text string, name, value int) int {
	if name > 0 && (text[name-1] == '"' || text[name-1] == '\'') {
		if length := strings.IndexByte(text[value:], text[name-1]); length >= 0 {
			return value + length
		}
	}
	return len(text)
}

var placeholders = []string{"none", "null", "nil", "true", "false", "<nil>", "(null)"}

func holdsSecret(level secrecy, value string) bool {
	const longestCount = 12
	switch {
	case level == ifRandom:
		return looksRandom(value)
	case value == "", slices.Contains(placeholders, strings.ToLower(value)),
		value[0] == '$' && strings.Trim(value, "${}_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "":
		return false
	case level == ifText: // a count, "<eos>", or a traceback's "token=args.hf_token"
		isCount := len(value) <= longestCount && strings.Trim(strings.TrimSuffix(value, "ms"), "0123456789.,:e+-") == ""
		return !isCount && value[0] != '<' && (!strings.HasSuffix(value, "token") || strings.ContainsAny(value, "0123456789-"))
	}
	return true
}

// valueAt leaves out the quotes. A value whose closing quote is missing was cut, and runs to the end.
func valueAt(text string, at int) (value span, quoted bool) {
	rest := strings.TrimLeft(strings.TrimPrefix(text[at:], "b"), `\`)
	switch {
	case rest != "" && (rest[0] == '"' || rest[0] == '\''):
		from := len(text) - len(rest) + 1
		depth := strings.Count(text[at:from], `\`) // of JSON within JSON
		for i, slashes := from, 0; i < len(text); i++ {
			if text[i] == rest[0] && slashes%(2*depth+2) == depth {
				return span{from, i - depth}, true
			}
			slashes++
			if text[i] != '\\' {
				slashes = 0
			}
		}
		return span{from, len(text)}, true
	case strings.HasPrefix(text[at:], "{"): // its members have names of their own
		return span{}, false
	case strings.HasPrefix(text[at:], "["), strings.HasPrefix(text[at:], "("):
		list, _, _ := strings.Cut(text[at+1:], map[byte]string{'[': "]", '(': ")"}[text[at]])
		return span{at + 1, at + 1 + len(list)}, false
	}
	end := at
	for end < len(text) && !endsValue(text, end) {
		end++
	}
	return span{at, at + len(strings.TrimRight(text[at:end], `,;)]}\`))}, false
}

// endsValue lets a password hold any punctuation that does not begin the next NAME=VALUE.
func endsValue(text string, at int) bool {
	switch text[at] {
	case '"', '\'':
		return at+1 == len(text) || kindOf(text[at+1]) == 0 || strings.IndexByte(`,\`, text[at-1]) >= 0
	case ',', ';', '&':
		next := wordEnd(text, at+1, "_-")
		return next > at+1 && strings.HasPrefix(text[next:], "=")
	case '\\':
		return strings.HasPrefix(text[at:], `\n"`)
	}
	return text[at] <= ' '
}
