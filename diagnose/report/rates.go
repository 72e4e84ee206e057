package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
)

// RateGroups splits rates into those that can be compared.
func RateGroups(rates []verdict.Rate) (groups [][]verdict.Rate) {
	for i, rate := range rates {
		if i == 0 || rate.Group != rates[i-1].Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], rate)
	}
	return groups
}

// Top is the scale that a group shares: its highest value, so that differences show on a link that is far from full.
func Top(group []verdict.Rate) (top float64) {
	for _, rate := range group {
		top = max(top, slices.Max(rate.Values))
	}
	return top
}

// Sparkline draws a bar for each value. Every bar starts at zero.
func Sparkline(values []float64, top float64) string {
	bars := []rune("▁▂▃▄▅▆▇") // full blocks would join the rows into a wall
	var line strings.Builder
	for _, value := range values {
		level := 0
		if top > 0 {
			level = int(math.Round(min(max(value/top, 0), 1) * float64(len(bars)-1)))
		}
		line.WriteRune(bars[level])
	}
	return line.String()
}

// RateSummary names the odd ones out, and then gives the range of the rest.
func RateSummary(group []verdict.Rate) string {
	var odd []string
	var usual []float64
	var limit float64
	for _, rate := range group {
		if rate.Odd {
			odd = append(odd, rate.Name+" at "+verdict.Bandwidth(rate.Mean()))
		} else {
			usual, limit = append(usual, rate.Mean()), max(limit, rate.Limit)
		}
	}
	if len(usual) == 0 {
		return strings.Join(odd, ", ") + " " + group[0].Unit
	}
	text := verdict.Bandwidth(slices.Min(usual))
	if most := verdict.Bandwidth(slices.Max(usual)); most != text {
		text += "-" + most
	}
	if limit > 0 {
		text += " of " + verdict.Bandwidth(limit)
	}
	if len(odd) > 0 {
		return fmt.Sprintf("%s; others %s %s", strings.Join(odd, ", "), text, group[0].Unit)
	}
	return text + " " + group[0].Unit
}
