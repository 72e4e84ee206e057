package lesson

import (
	"fmt"
	"math"
	"strings"

	"unstick/diagnose/cost"
)

func spanf(tone Tone, format string, args ...any) Span {
	return Span{fmt.Sprintf(format, args...), tone}
}

func gigabits(rate float64) string { return fmt.Sprintf("%.0f Gb/s", rate/cost.Gb) }

func multiple(ratio float64) string {
	if ratio >= 10 {
		return fmt.Sprintf("%.0f×", ratio)
	}
	return fmt.Sprintf("%.1f×", ratio)
}

func toned(tone Tone, format string, args ...any) Line {
	return Line{spanf(tone, format, args...)}
}

// pointed marks the row at hand with an arrow as well as a tone.
func pointed(here bool, format string, args ...any) Line {
	if here {
		return toned(Active, "▸ "+format, args...)
	}
	return toned(Plain, "  "+format, args...)
}

// stretch is a part of a bar.
type stretch struct {
	length float64
	glyph  string
	tone   Tone
}

func computing(seconds float64) stretch { return stretch{seconds, "█", Good} }
func sending(seconds float64) stretch   { return stretch{seconds, "▒", Active} }
func waiting(seconds float64) stretch   { return stretch{seconds, "░", Bad} }
func gap(seconds float64) stretch       { return stretch{seconds, " ", Plain} }

// stacked lays stretches end to end in so many cells, which stand for full. It rounds their ends, not their lengths, so
// that rows stay in line.
func stacked(full float64, cells int, stretches ...stretch) Line {
	var line Line
	end, drawn := 0.0, 0
	for _, s := range append(stretches, gap(full)) {
		end += s.length
		if more := min(int(math.Round(end/full*float64(cells))), cells) - drawn; more > 0 {
			line, drawn = append(line, Span{strings.Repeat(s.glyph, more), s.tone}), drawn+more
		}
	}
	return line
}
