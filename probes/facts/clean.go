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

// Clean makes outside text fit to enter a Snapshot: secrets masked, no control characters, bounded in length.
func Clean(text string) string {
	cut := len(text) > maxText
	if cut {
		text = text[:maxText]
	}
	text = Printable(text)
	lower := strings.ToLower(text)
	if slices.ContainsFunc(secretHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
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
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~':
			return r
		case r == '\t':
			return ' '
		case unicode.IsControl(r), unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return utf8.RuneError
		}
		return r
	}, text)
}
