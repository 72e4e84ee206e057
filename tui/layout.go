package tui

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// clip cuts a line to a width, and marks the cut.
func clip(line string, width int) string { return ansi.Truncate(line, max(0, width), "…") }

// pad makes a line exactly that wide.
func pad(line string, width int) string {
	line = clip(line, width)
	return line + strings.Repeat(" ", max(0, width-ansi.StringWidth(line)))
}

// spread puts one text at each end of a line. The left one gives way.
func spread(left, right string, width int) string {
	return pad(left, width-ansi.StringWidth(right)-1) + " " + right
}

// wrap breaks at spaces only, so that host names and options stay whole.
func wrap(text string, width int) []string {
	width = max(1, width)
	lines, used := []string{""}, 0
	for i, word := range strings.Split(text, " ") {
		length := ansi.StringWidth(word)
		if i > 0 && used+1+length > width {
			lines, used = append(lines, ""), 0
		} else if i > 0 {
			lines[len(lines)-1] += " "
			used++
		}
		pieces := strings.Split(ansi.Hardwrap(word, width, true), "\n")
		lines[len(lines)-1] += pieces[0]
		if lines, used = append(lines, pieces[1:]...), used+length; len(pieces) > 1 {
			used = ansi.StringWidth(pieces[len(pieces)-1])
		}
	}
	return lines
}

// field wraps styled text after a label, in at most limit lines; 0 is no limit.
func field(label, text string, style lipgloss.Style, width, limit int) []string {
	indent := ansi.StringWidth(label)
	lines := wrap(text, width-indent)
	if limit > 0 && len(lines) > limit {
		lines[limit-1] = clip(strings.Join(lines[limit-1:], " "), width-indent)
		lines = lines[:limit]
	}
	for i, line := range lines {
		lines[i] = label + style.Render(line)
		label = strings.Repeat(" ", indent)
	}
	return lines
}

// fit makes exactly that many lines.
func fit(lines []string, height int) []string {
	height = max(0, height)
	return append(lines[:min(len(lines), height)], make([]string, max(0, height-len(lines)))...)
}

// frame draws a border around lines, with a title at each end of its top.
func frame(lines []string, left, right string, style lipgloss.Style, width int) []string {
	if left = " " + left + " "; right != "" {
		right = " " + right + " "
	}
	if ansi.StringWidth(left+right) > width-4 {
		left, right = clip(left, width-4), ""
	}
	rule := strings.Repeat("─", max(0, width-4-ansi.StringWidth(left+right)))
	framed := []string{style.Render("╭─") + left + style.Render(rule) + right + style.Render("─╮")}
	for _, line := range lines {
		framed = append(framed, style.Render("│")+" "+pad(line, width-4)+" "+style.Render("│"))
	}
	return append(framed, style.Render("╰"+strings.Repeat("─", width-2)+"╯"))
}

// window gives the first of count rows to show in height rows, so that the cursor is among them.
func window(cursor, count, height int) int {
	return max(0, min(cursor-height/2, count-height))
}

// markScrolled shows at which ends a list goes on.
func markScrolled(rows []string, above, below bool, width int) []string {
	if above {
		rows[0] = spread(rows[0], "↑", width)
	}
	if last := len(rows) - 1; below {
		rows[last] = spread(rows[last], "↓", width)
	}
	return rows
}

func fits(line string, width int) bool { return lipgloss.Width(line) <= width }
