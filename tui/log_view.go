package tui

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/logs"
)

// centred in place of the top row puts the cursor in the middle of the next frame.
const centred = math.MinInt32

func (s *logScreen) view(_ *model, width, height int) []string {
	status := s.status(width - 4)
	room := height - 2 - len(status)
	lines := []string{quiet.Render("No line is from " + s.showing.filter + ".")}
	switch {
	case len(s.window.Rows) > 0:
		lines = s.rows(width-4, room)
	case s.reader.busy():
		lines = nil
	case s.showing.filter == "":
		lines = []string{quiet.Render("There is no line to show.")}
	}
	title, state := "Log", s.state()
	if row := s.current(); row.Line > 0 {
		title = fmt.Sprintf("%s:%d", s.name(row.File), row.Line)
	}
	return frame(append(fit(lines, room), status...), strong.Render(lastColumns(title, max(width/3, width-10-ansi.StringWidth(state)))), state, quiet, width)
}

func lastColumns(text string, width int) string {
	if over := ansi.StringWidth(text) - width; over > 0 {
		return ansi.TruncateLeft(text, over+1, "…")
	}
	return text
}

func (s *logScreen) state() string {
	var parts []string
	if s.showing.filter != "" {
		parts = append(parts, "only "+clip(s.showing.filter, 20))
	}
	if s.showing.group != nil {
		parts = append(parts, verdict.Thousands(s.showing.group.Count)+" lines alike")
	} else if s.showing.fold {
		parts = append(parts, "folded")
	}
	if matches := s.search.matches; matches != nil && matches.AtStart {
		if at, exact := matches.Find(s.current().Place); exact && matches.AtEnd {
			return strings.Join(append(parts, fmt.Sprintf("match %d of %d", at+1, len(matches.Rows))), ", ")
		} else if exact {
			return strings.Join(append(parts, fmt.Sprintf("match %d of many", at+1)), ", ")
		}
	}
	if at := slices.IndexFunc(s.quotes, func(quote logs.Row) bool { return quote.Place == s.current().Place }); at >= 0 {
		parts = append(parts, fmt.Sprintf("proof %d of %d", at+1, len(s.quotes)))
	}
	return strings.Join(parts, ", ")
}

func (s *logScreen) status(width int) []string {
	switch excerpted := s.window.Excerpted; {
	case s.prompt != nil:
		return []string{lastColumns(heading.Render(s.prompt.label)+s.prompt.typed, width-1) + selected.Render(" ")}
	case s.reader.busy():
		return []string{accent.Render(report.Reading(s.reader.progress))}
	case len(excerpted) == 1:
		return []string{doubtful.Render("Excerpts only: " + lastColumns(s.name(excerpted[0]), width-38) + " cannot be read again.")}
	case len(excerpted) > 1:
		return []string{doubtful.Render(fmt.Sprintf("Excerpts only: %d files cannot be read again.", len(excerpted)))}
	}
	return nil
}

// rows scrolls no further than the cursor needs, and leaves no room unused at the end.
func (s *logScreen) rows(width, height int) (lines []string) {
	var pattern *regexp.Regexp
	if text := s.search.text; text != "" && text == strings.ToLower(text) {
		pattern, _ = regexp.Compile("(?i)" + regexp.QuoteMeta(text))
	} else if text != "" {
		pattern, _ = regexp.Compile(regexp.QuoteMeta(text))
	}
	digits := len(strconv.Itoa(slices.MaxFunc(s.window.Rows, func(a, b logs.Row) int { return a.Line - b.Line }).Line))
	drawn := map[int][]string{}
	draw := func(i int) []string {
		if drawn[i] == nil {
			drawn[i] = s.row(i, digits, width, pattern)
		}
		return drawn[i]
	}
	// reachBack gives the first of the rows that fit in so many lines and end with the last.
	reachBack := func(last, room int) int {
		for room -= len(draw(last)); last > 0 && room >= len(draw(last-1)); last-- {
			room -= len(draw(last - 1))
		}
		return last
	}
	if s.top < centred/2 {
		s.top = reachBack(s.cursor, (height+len(draw(s.cursor)))/2)
	}
	s.top = min(max(s.top, reachBack(s.cursor, height)), s.cursor, reachBack(len(s.window.Rows)-1, height))
	s.page = 0
	for i := s.top; i < len(s.window.Rows) && len(lines) < height; i++ {
		if lines = append(lines, draw(i)...); len(lines) <= height || i == s.top {
			s.page++
		}
	}
	return lines
}

func (s *logScreen) row(i, digits, width int, pattern *regexp.Regexp) (lines []string) {
	row := s.window.Rows[i]
	if i > 0 && s.window.Rows[i-1].File != row.File {
		lines = append(lines, quiet.Render("── "+lastColumns(s.name(row.File), width-3)))
	}
	row.Text = s.shown(row.Text)
	mark, style := " ", plain
	if s.isQuote(row.Place) {
		mark, style = "•", heading
	} else if logs.IsError([]byte(row.Text)) {
		mark, style = "!", bad
	}
	gutter := style.Render(mark) + quiet.Render(fmt.Sprintf("%*d ", digits, row.Line))
	if i == s.cursor {
		gutter = heading.Reverse(true).Render(fmt.Sprintf("▸%*d", digits, row.Line)) + " "
	}
	indent, room := strings.Repeat(" ", digits+2), width-digits-2
	pieces := strings.Split(ansi.Hardwrap(row.Text, room, true), "\n")
	if s.unwrap {
		pieces = []string{clip(ansi.TruncateLeft(row.Text, s.shift, ""), room)}
	}
	var found [][]int
	if pattern != nil {
		found = pattern.FindAllStringIndex(strings.Join(pieces, ""), -1)
	}
	offset := 0
	for _, piece := range pieces {
		line, done := gutter, 0
		for _, match := range found {
			if from, to := max(match[0]-offset, 0), min(match[1]-offset, len(piece)); from < to {
				line, done = line+style.Render(piece[done:from])+selected.Render(piece[from:to]), to
			}
		}
		lines, gutter, offset = append(lines, line+style.Render(piece[done:])), indent, offset+len(piece)
	}
	if row.Count > 1 {
		lines = append(lines, indent+doubtful.Render(foldCaption(row)))
	}
	return lines
}

// foldCaption gives "×4,095 ranks 0-2047,2049-4095".
func foldCaption(row logs.Row) string {
	const enough = 32 // more runs than a name shows. The rest are only counted, in the last
	var ranks verdict.Spans
	for first, last := range row.Ranks.Runs() {
		if len(ranks) < enough {
			ranks = append(ranks, verdict.Span{First: first, Last: last})
		} else {
			ranks[enough-1].Last += last - first + 1
		}
	}
	switch times := "×" + verdict.Thousands(row.Count); ranks.Count() {
	case 0:
		return times
	case row.Count:
		return times + " " + ranks.Name()
	default:
		return times + " from " + ranks.Name()
	}
}
