package tui

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// asciiFor gives each of our glyphs a character of the same width. Glyphs that are drawn side by side stay apart.
var asciiFor = func() map[rune]byte {
	table := map[rune]byte{}
	for glyphs, characters := range map[string]string{
		"✓✗┊·•":       "+X:.*",
		"▸◂→←↑↓":      "><><^v",
		"▁▂▃▄▅▆▇":     "_.-=+*#",
		"█▒░":         "#=.",
		"─│╌┄":        "-|.=",
		"╭╮╰╯├└┤┼╴╶":  "++++|`|+--",
		"⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏":  `||//--\\||`,
		"…×µμ°‘’“”–—": `~xuu ''""--`,
	} {
		for i, glyph := range []rune(glyphs) {
			table[glyph] = characters[i]
		}
	}
	return table
}()

// ToASCII redraws text in ASCII, cell for cell. What is not a glyph of ours becomes a "?" in each of its cells.
func ToASCII(text string) string {
	drawn := make([]byte, 0, len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r < utf8.RuneSelf {
			drawn = append(drawn, text[0])
		} else if character, ours := asciiFor[r]; ours {
			drawn = append(drawn, character)
		} else {
			cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
			drawn, size = append(drawn, strings.Repeat("?", width)...), max(size, len(cluster))
		}
		text = text[size:]
	}
	return string(drawn)
}
