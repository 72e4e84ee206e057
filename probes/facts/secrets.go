package facts

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const mask = "***"

// span is where a secret lies in a text. An empty one is no secret.
type span struct{ from, to int }

// hint is a literal, in either case, near which a secret may lie. find is given where the literal starts and ends.
type hint struct {
	literal string
	find    func(text string, start, end int) span
}

var hints = slices.Concat(
	hintsFor(namedValue, "token", "secret", "pass", "pwd", "credential", "key", "auth", "bearer", "cookie", "sig", "repr"),
	hintsFor(inURL, "://"),
	hintsFor(inCommand, "login ", "sshpass ", "curl "),
	hintsFor(inPEM, "private key-----"),
	hintsFor(func(text string, start, _ int) span { return keyLine(text[:start]) }, `\n"`), // a line's end in Docker's JSON
	prefixed(func(body string) bool { return len(body) >= 16 && !strings.ContainsAny(body[:16], "_-.") }, "hf_", "AKIA", "ASIA", "eyJ", "npm_", "gsk_"),
	prefixed(looksRandom, "sk-", "sk_live_", "dapi", "hvs.", "xai-"),
	prefixed(func(body string) bool { return len(body) >= 16 }, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "gldt-",
		"xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-", "nvapi-", "AIza", "ya29.", "GOCSPX-", "dckr_pat_", "wandb_v1_", "pypi-AgE",
		"hooks.slack.com/services/", "discord.com/api/webhooks/"),
)

func hintsFor(find func(string, int, int) span, literals ...string) (list []hint) {
	for _, literal := range literals {
		list = append(list, hint{literal, find})
	}
	return list
}

// hintStarts marks the first three bytes of each hint, by their five low bits, which do not depend on case.
var hintStarts = func() (starts [32][32]uint32) {
	for _, h := range hints {
		starts[h.literal[0]%32][h.literal[1]%32] |= 1 << (h.literal[2] % 32)
	}
	return starts
}()

// findSecrets gives them in order. Most lines cost it one look-up for each byte.
func findSecrets(text string) (found []span) {
	const near = 40
	for i := 2; i < len(text); i++ {
		if hintStarts[text[i-2]%32][text[i-1]%32]>>(text[i]%32)&1 == 0 {
			continue
		}
		if secret := secretNear(text, i-2); secret.from < secret.to {
			found = append(found, secret)
			// Another name may end a secret, but looking all through a long one would take quadratic time.
			if secret.from-i < near {
				i = max(i, secret.to-near)
			}
		}
	}
	if secret := keyLine(text); secret.from < secret.to {
		found = append(found, secret)
	}
	return joined(found)
}

func secretNear(text string, start int) span {
	for i := range hints {
		h := &hints[i]
		if end := start + len(h.literal); h.literal[0]|0x20 == text[start]|0x20 && end <= len(text) && strings.EqualFold(text[start:end], h.literal) {
			if secret := h.find(text, start, end); secret.from < secret.to {
				return secret
			}
		}
	}
	return span{}
}

func joined(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })
	kept := spans[:0]
	for _, next := range spans {
		if last := len(kept) - 1; last >= 0 && next.from <= kept[last].to {
			kept[last].to = max(kept[last].to, next.to)
		} else {
			kept = append(kept, next)
		}
	}
	return kept
}

// kindOf is 'a', 'A' or '0' for a letter or a digit, and otherwise 0.
func kindOf(b byte) byte {
	switch {
	case b-'a' < 26:
		return 'a'
	case b-'A' < 26:
		return 'A'
	case b-'0' < 10:
		return '0'
	}
	return 0
}

// wordEnd passes letters, digits and the other characters given.
func wordEnd(text string, at int, others string) int {
	for at < len(text) && (kindOf(text[at]) != 0 || strings.IndexByte(others, text[at]) >= 0) {
		at++
	}
	return at
}

func wordStart(text string, at int, others string) int {
	for at > 0 && (kindOf(text[at-1]) != 0 || strings.IndexByte(others, text[at-1]) >= 0) {
		at--
	}
	return at
}

// looksRandom tells a generated key from words, numbers and paths, by how often it changes between cases and digits.
func looksRandom(text string) bool {
	const shortest = 16
	changes, run, mixed := 0, 1, false
	for i := 1; i < len(text); i++ {
		before, kind := kindOf(text[i-1]), kindOf(text[i])
		if before == 0 || kind == 0 {
			run, mixed = 1, false
			continue
		}
		if before != kind && (before != 'A' || kind != 'a') {
			changes, mixed = changes+1, mixed || before == '0'
		}
		if run++; run >= shortest && mixed {
			return true
		}
	}
	return len(text) >= shortest && 5*changes >= len(text)
}

// prefixed finds the tokens that say who issued them. The prefix stays, since it tells the owner which one was printed.
func prefixed(isToken func(body string) bool, prefixes ...string) (list []hint) {
	for _, prefix := range prefixes {
		others := "_-."
		if strings.HasSuffix(prefix, "/") {
			others += "/"
		}
		list = append(list, hint{prefix, func(text string, start, end int) span {
			// An escape such as \n or %3D ends in a letter or a digit too.
			inWord := start > 0 && kindOf(text[start-1]) != 0 && !strings.ContainsAny(text[max(0, start-6):start], `\%[`)
			if text[start:end] != prefix || inWord {
				return span{}
			}
			if body := strings.TrimRight(text[end:wordEnd(text, end, others)], "."); isToken(body) {
				return span{end, end + len(body)}
			}
			return span{}
		}})
	}
	return list
}

// inURL finds the password of user:password@host, and the token of token@host.
func inURL(text string, _, from int) span {
	url := text[from:wordEnd(text, from, "-._~%!$&()*+=:@/#?^")]
	authority, _, _ := strings.Cut(url, "/")
	user, port, hasColon := strings.Cut(authority, ":")
	at := strings.LastIndexByte(authority, '@')
	if at < 0 && hasColon && strings.Trim(port, "0123456789") != "" {
		at = strings.IndexByte(url, '@') // the password has a slash
	}
	switch {
	case at < 0, strings.HasPrefix(url[at:], "@sha256:"):
		return span{}
	case looksRandom(url[:min(at, len(user))]):
		return span{from, from + at}
	}
	return span{from + len(user) + 1, from + at}
}

var secretArgument = sync.OnceValue(func() *regexp.Regexp {
	const quotable = `(?:"([^"]+)|'([^']+)|([^\s"'\\]+))`
	return regexp.MustCompile(`^(?:(?:login|sshpass) (?:\S+ +){0,6}?-p *` + quotable + `|login +(?:--\S+ +){0,3}((?:local-)?[0-9a-f]{40})` +
		`|curl (?:\S+ +){0,12}?(?:-u|--user) *["']?[^\s:]*:([^\s"'\\]+))`)
})

// inCommand knows the programs that take a secret without naming it.
func inCommand(text string, start, _ int) span {
	groups := secretArgument().FindStringSubmatchIndex(text[start:])
	for i := 2; i < len(groups); i += 2 {
		if groups[i] >= 0 {
			return span{start + groups[i], start + groups[i+1]}
		}
	}
	return span{}
}

// inPEM finds a private key that is on one line, as in JSON or a repr.
func inPEM(text string, start, end int) span {
	if !strings.Contains(text[max(0, start-len("BEGIN ENCRYPTED ")):start], "BEGIN ") {
		return span{}
	}
	body, _, _ := strings.Cut(text[end:], "-----END")
	return span{end, end + len(body)}
}

// keyLine knows a line of a PEM block by itself, since an excerpt may begin within one: base64 that fills the line
// to the width of OpenSSL, OpenSSH or MIME, or that ends in padding.
func keyLine(text string) span {
	unpadded := strings.TrimRight(text, "=")
	from := wordStart(text, len(unpadded), "+/")
	body, length := unpadded[from:], len(text)-from
	fillsLine := length == 64 || length == 70 || length == 76
	padded := len(unpadded) < len(text) && length%2 == 0
	standsAlone := from == 0 || strings.IndexByte(" \t:\"", text[from-1]) >= 0
	if !fillsLine && !padded || !standsAlone {
		return span{}
	}
	if body == strings.ToLower(body) || body == strings.ToUpper(body) || !looksRandom(body) {
		return span{}
	}
	return span{from, len(text)}
}
