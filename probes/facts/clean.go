package facts

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxText bounds a line in the Snapshot. NCCL's and PyTorch's longest messages fit.
const maxText = 2000

// Clean makes outside text fit to enter a Snapshot: secrets masked, no control characters, bounded in length.
func Clean(text string) string { return cleanBetween(text, 0, len(text)) }

// CleanPart is Clean for a piece of a line. What marks a secret may lie outside the piece.
func CleanPart(line, part string) string {
	if at := strings.Index(line, part); at >= 0 {
		return cleanBetween(line, at, at+len(part))
	}
	return Clean(part)
}

// SafeStart moves a cut in a long line past any secret that Clean would no longer know without what came before.
func SafeStart(line []byte, at int) int {
	const reach, longestName = 1000, 100
	if at == 0 {
		return 0
	}
	from := max(0, at-reach)
	for _, secret := range findSecrets(string(line[from:min(len(line), at+reach)])) {
		if from+secret.from < at+longestName {
			at = max(at, from+secret.to)
		}
	}
	return at
}

func cleanBetween(text string, from, to int) string {
	ellipsis := ""
	if to-from > maxText {
		to, ellipsis = from+maxText, "…"
	}
	// A secret that the limit cuts may show for what it is only further on.
	var masked []byte
	for _, secret := range findSecrets(text[:min(len(text), to+maxText)]) {
		if secret.to > from && secret.from < to {
			masked = append(append(masked, text[from:max(from, secret.from)]...), mask...)
			from = min(secret.to, to)
		}
	}
	return Printable(string(masked) + text[from:to] + ellipsis)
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
