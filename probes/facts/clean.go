package facts

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// maxText bounds a line in the Snapshot. NCCL's and PyTorch's longest messages fit.
const maxText = 2000

const secretName = `[\w.-]*(?:token|secret|passw(?:or)?d|credentials?|(?:api|access|private|secret|auth)[_-]?key)`

// In each pattern the first group is kept and the rest is masked.
var secrets = sync.OnceValue(func() []*regexp.Regexp {
	const value = `(?:"[^"]*"|'[^']*'|[^\s"',;&]+)`
	return []*regexp.Regexp{
		regexp.MustCompile(`(?i)(\b(?:bearer|authorization["']?\s*[:=]\s*["']?(?:basic|token))\s+)[\w.~+/=-]{8,}`),
		regexp.MustCompile(`(?i)(` + secretName + `["']?\s*[=:]\s*)` + value),
		regexp.MustCompile(`(?i)(--` + secretName + `\s+)` + value),
		regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+(@)`),
		regexp.MustCompile(`\b(hf_|gh[pousr]_|sk-|AKIA)[\w-]{16,}`),
	}
})

// secretHints spares nearly every line the patterns, which cost far more than a search.
var secretHints = []string{
	"token", "secret", "passw", "credential", "key", "bearer", "authorization", "://",
	"hf_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "sk-", "akia",
}

// hintStarts marks the first three bytes of each hint, by their five low bits, which do not depend on case.
var hintStarts = func() (starts [32][32]uint32) {
	for _, hint := range secretHints {
		starts[hint[0]%32][hint[1]%32] |= 1 << (hint[2] % 32)
	}
	return starts
}()

func hasHint(text string) bool {
	for i := 2; i < len(text); i++ {
		if hintStarts[text[i-2]%32][text[i-1]%32]>>(text[i]%32)&1 != 0 && slices.ContainsFunc(secretHints, func(hint string) bool {
			rest := text[i-2:]
			return len(rest) >= len(hint) && strings.EqualFold(rest[:len(hint)], hint)
		}) {
			return true
		}
	}
	return false
}

// Clean makes outside text fit to enter a Snapshot: secrets masked, no control characters, bounded in length.
func Clean(text string) string {
	cut := len(text) > maxText
	if cut {
		text = text[:maxText]
	}
	text = Printable(text)
	if hasHint(text) {
		for _, secret := range secrets() {
			text = secret.ReplaceAllString(text, "${1}***${2}")
		}
	}
	if cut {
		text += "…"
	}
	return text
}

// Printable replaces whatever a terminal would act on, or would draw in another order.
func Printable(text string) string {
	plain := 0
	for plain < len(text) && text[plain]-' ' <= '~'-' ' {
		plain++
	}
	return text[:plain] + strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case unicode.IsControl(r), unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return utf8.RuneError
		}
		return r
	}, text[plain:])
}
