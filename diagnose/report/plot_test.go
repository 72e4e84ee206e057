package report

import (
	"strings"
	"testing"
	"unicode/utf8"

	"unstick/diagnose/verdict"
)

func rising(peak float64) verdict.Benchmark {
	b := verdict.Benchmark{Reference: &verdict.Reference{Bus: 480, Kind: verdict.Published}}
	for size := int64(1 << 20); size <= 8<<30; size *= 2 {
		b.Points = append(b.Points, verdict.Point{Bytes: size, Bus: peak * float64(size) / float64(size+16<<20)})
	}
	return b
}

func TestPlotShowsTheGapToThePublishedLevel(t *testing.T) {
	lines := Plot(rising(160), 76, 12)
	if len(lines) != 12 || !strings.Contains(lines[0], "480") || strings.Count(lines[0], levelMark) < 60 || !strings.Contains(lines[6], "160") ||
		!strings.HasSuffix(lines[6], "────") || !strings.HasSuffix(lines[10], "8 GiB") || !strings.HasSuffix(lines[11], "published 480") {
		t.Errorf("\n%s", strings.Join(lines, "\n"))
	}
}

func TestPlotFitsItsRoom(t *testing.T) {
	for _, peak := range []float64{0, 0.02, 7, 480, 12345} {
		for _, room := range [][2]int{{-1, 0}, {29, 12}, {30, 6}, {76, 12}, {157, 41}} {
			lines := Plot(rising(peak), room[0], room[1])
			if drawn := peak > 0 && room[0] >= 30; drawn && len(lines) != room[1] || !drawn && lines != nil {
				t.Errorf("%g in %v: %d lines", peak, room, len(lines))
			}
			for _, line := range lines {
				if utf8.RuneCountInString(line) > room[0] {
					t.Errorf("%g in %v: %q", peak, room, line)
				}
			}
		}
	}
}
