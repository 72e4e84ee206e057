package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"

	"unstick/diagnose/verdict"
)

const (
	leastPlotWidth, leastPlotHeight = 30, 6
	levelMark                       = "┄"
)

// Plot draws bus bandwidth against size, on a scale of doublings, in at most that many columns and lines. It gives
// nothing for a run without two sizes or without any bandwidth, or if there is too little room.
func Plot(b verdict.Benchmark, width, height int) []string {
	top := 0.0
	for _, p := range b.Points {
		top = max(top, p.Bus)
	}
	if len(b.Points) < 2 || top == 0 || width < leastPlotWidth || height < leastPlotHeight {
		return nil
	}
	legend := "bus bandwidth in GB/s"
	if r := b.Reference; r != nil {
		top = max(top, r.Bus)
		legend += fmt.Sprintf("   %s %s %s", strings.Repeat(levelMark, 2), r.Kind, verdict.Bandwidth(r.Bus))
	}
	const labelWidth, axisWidth = 5, 2
	columns, rows := width-labelWidth-axisWidth, height-3
	// In units of rows, so that asciigraph's rounding adds none.
	step := top / float64(rows)
	series, characters := [][]float64{resample(b.Points, columns, step)}, []asciigraph.CharSet{asciigraph.DefaultCharSet}
	if b.Reference != nil {
		series = slices.Insert(series, 0, slices.Repeat([]float64{math.Round(b.Reference.Bus / step)}, columns))
		characters = slices.Insert(characters, 0, asciigraph.CreateCharSet(levelMark))
	}
	chart := asciigraph.PlotMany(series, asciigraph.Height(rows), asciigraph.LowerBound(0), asciigraph.UpperBound(float64(rows)),
		asciigraph.Offset(axisWidth), asciigraph.SeriesChars(characters...),
		asciigraph.YAxisValueFormatter(func(row float64) string { return fmt.Sprintf("%*s", labelWidth-1, axisLabel(row*step, top)) }))
	margin := strings.Repeat(" ", labelWidth)
	lines := append(strings.Split(chart, "\n"), margin+sizeLabels(b.Points, columns), margin+legend)
	for i, line := range lines {
		runes := []rune(strings.TrimRight(line, " "))
		lines[i] = string(runes[:min(len(runes), width)])
	}
	return lines
}

func axisLabel(value, top float64) string {
	switch {
	case top < 1:
		return fmt.Sprintf("%.2f", value)
	case top < 20:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.0f", value)
}

func doublings(p verdict.Point) float64 { return math.Log2(float64(p.Bytes)) }

// resample joins the points by straight lines, and gives each column's height in whole steps.
func resample(points []verdict.Point, columns int, step float64) []float64 {
	first, last := doublings(points[0]), doublings(points[len(points)-1])
	heights, next := make([]float64, columns), 1
	for column := range heights {
		at := first + (last-first)*float64(column)/float64(columns-1)
		for next < len(points)-1 && doublings(points[next]) < at {
			next++
		}
		from, to := points[next-1], points[next]
		share := (at - doublings(from)) / (doublings(to) - doublings(from))
		heights[column] = math.Round((from.Bus + share*(to.Bus-from.Bus)) / step)
	}
	return heights
}

// sizeLabels names as many of the sizes as fit, from the largest down.
func sizeLabels(points []verdict.Point, columns int) string {
	const gap = 3
	first, last := doublings(points[0]), doublings(points[len(points)-1])
	line := []byte(strings.Repeat(" ", columns+1))
	free := len(line)
	for _, p := range slices.Backward(points) {
		label := verdict.MessageSize(p.Bytes)
		column := 1 + int(math.Round((doublings(p)-first)/(last-first)*float64(columns-1)))
		if start := min(max(column-len(label)/2, 0), len(line)-len(label)); start+len(label) <= free {
			copy(line[start:], label)
			free = start - gap
		}
	}
	return string(line)
}
