package tui

import (
	"os"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/colorprofile"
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
		"╭╮╰╯├└┤┼┬╴╶": "++++|`|++--",
		"⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏":  `||//--\\||`,
		"…×µμ°‘’“”–—": `~xuu ''""--`,
	} {
		for i, glyph := range []rune(glyphs) {
			table[glyph] = characters[i]
		}
	}
	return table
}()

// forTerminal takes out what the user has asked to go without. Bubble Tea itself heeds NO_COLOR only if it is a boolean.
func forTerminal(frame string, ascii bool) string {
	if os.Getenv("NO_COLOR") != "" {
		var uncoloured strings.Builder
		_, _ = (&colorprofile.Writer{Forward: &uncoloured, Profile: colorprofile.ASCII}).WriteString(frame)
		frame = uncoloured.String()
	}
	if ascii {
		return ToASCII(frame)
	}
	return frame
}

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
