package tui

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Watcher is a Source that can go on sampling what moves.
type Watcher interface {
	// Watch sends a reading each second, until ctx ends or the job in the Snapshot can no longer be read.
	Watch(ctx context.Context, known facts.Snapshot, send func(facts.Snapshot)) (ended bool)
}

// watch starts once a round has ended, and only while rates are on the screen.
func (m *model) watch() tea.Cmd {
	watcher, can := m.Source.(Watcher)
	page, isPage := m.top().(*pageScreen)
	wanted := m.result.Tree == playbooks.Slow || isPage && page.isRates
	if !can || !wanted || m.probing || m.watching || m.known.Whole() {
		return nil
	}
	m.watching = true
	known := m.known
	return m.stream(func(ctx context.Context, send func(facts.Snapshot)) tea.Msg {
		if watcher.Watch(ctx, known, send) {
			return noticeMsg("A rank has ended, so these readings are the last. Press r to probe again.")
		}
		return nil
	})
}

func rateStyle(rate verdict.Rate) look {
	if rate.Odd {
		return look{mark: "◂", style: bad.Bold(true)}
	}
	return look{mark: " ", style: accent}
}

// rateStrip has a line for each of the first groups, with one bar for each rail or GPU.
func rateStrip(rates []verdict.Rate, groups int) (lines []string) {
	all, nameWidth := report.RateGroups(rates), 17
	for _, group := range all {
		nameWidth = max(nameWidth, min(30, len(group[0].Group))) // in a whole job it names the node too
	}
	for _, group := range all[:min(len(all), groups)] {
		var bars strings.Builder
		for _, rate := range group {
			bars.WriteString(rateStyle(rate).style.Render(report.Sparkline([]float64{rate.Mean()}, report.Top(group))))
		}
		style := quiet
		if slices.ContainsFunc(group, func(r verdict.Rate) bool { return r.Odd }) {
			style = bad
		}
		lines = append(lines, fmt.Sprintf(" %s %s %s", quiet.Render(pad(group[0].Group, nameWidth)), bars.String(), style.Render(report.RateSummary(group))))
	}
	return lines
}

// rateLines draws each rate over time, in as many columns as fit.
func rateLines(rates []verdict.Rate, width int) (lines []string) {
	const narrowest, nameWidth, valueWidth = 37, 12, 5
	columns := max(1, min(2, (width+2)/(narrowest+2)))
	cell := (width+2)/columns - 2
	length := max(1, min(30, cell-nameWidth-valueWidth-4))
	for _, group := range report.RateGroups(rates) {
		top := report.Top(group)
		lines = append(lines, heading.Render(group[0].Group)+quiet.Render(fmt.Sprintf("  %s; a full bar is %s", group[0].Unit, verdict.Bandwidth(top))))
		rows := make([]string, (len(group)+columns-1)/columns)
		for i, rate := range group {
			l := rateStyle(rate)
			spark := fmt.Sprintf("%*s", length, report.Sparkline(rate.Values[max(0, len(rate.Values)-length):], top))
			value := fmt.Sprintf(" %*s %s", valueWidth, verdict.Bandwidth(rate.Values[len(rate.Values)-1]), l.mark)
			if rate.Odd {
				value = l.style.Render(value)
			}
			rows[i%len(rows)] += pad(pad(rate.Name, nameWidth)+" "+l.style.Render(spark)+value, cell+2)
		}
		for _, row := range rows {
			lines = append(lines, strings.TrimRight(row, " "))
		}
	}
	return lines
}

// gauges is what the slow tree shows beside its steps in a wide window, or else above them.
func gauges(result verdict.Result, width, room int) (above, beside []string) {
	const leastStep, leastList = 14, 6
	if result.Tree != playbooks.Slow {
		return nil, nil
	}
	besideWidth := width - width/2 - 4
	above, beside = rateStrip(result.Rates, min(4, room/5)), rateLines(result.Rates, besideWidth)
	if len(result.Rates) == 0 && len(result.Benchmarks) > 0 {
		above, beside = report.Plot(result.Benchmarks[0], width-1, min(12, room-leastList)), report.Plot(result.Benchmarks[0], besideWidth, min(18, room-leastStep-2))
	}
	if width < wideWidth || len(beside) == 0 || room-len(beside)-2 < leastStep {
		return above, nil
	}
	return nil, beside
}

// ratesPage shows the live rates, and the plot of each benchmark.
func ratesPage() *pageScreen {
	s := newPage(func(m *model, width int) page {
		node, lead := m.ofOneNode(width)
		p := page{title: "Rates", lines: lead}
		if node != nil {
			p.add(rateLines(node.result.Rates, width)...)
		}
		for _, benchmark := range report.Plotted(m.result) {
			p.add(spread(heading.Render(benchmark.Title), quiet.Render(clip(path.Base(benchmark.Source), width/3)), width))
			p.add(wrap(benchmark.Summary, width)...)
			p.add(append(report.Plot(benchmark, width, min(24, max(8, m.height-10))), "")...)
		}
		if node != nil && len(p.lines) == len(lead) {
			p.add(wrap("There are no rates to show. They need a live job that uses GPUs or the network, or the output of nccl-tests.", width)...)
		}
		return p
	})
	s.isRates = true
	return s
}
