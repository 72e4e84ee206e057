package cost

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// unit reads and writes one kind of quantity.
type unit struct {
	name    string // for a flag's help
	example string // what to write instead of something unreadable
	scale   func(suffix string) float64
	format  func(float64) string
	whole   bool
}

// Several rails may be written as a product: 8x400Gb/s.
var quantity = regexp.MustCompile(`^(?:(\d+) ?[x×] ?)?(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?([A-Za-zµμ/%]*)$`)

func (u unit) parse(text string) (float64, error) {
	match := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || u.scale(match[3]) == 0 {
		return 0, fmt.Errorf("write %s", u.example)
	}
	// Too many digits give an infinity, which no setting's range holds.
	value, _ := strconv.ParseFloat(match[2], 64)
	if match[1] != "" {
		times, _ := strconv.ParseFloat(match[1], 64)
		value *= times
	}
	value *= u.scale(match[3])
	if u.whole && value != math.Trunc(value) {
		return 0, fmt.Errorf("write %s", u.example)
	}
	return value, nil
}

func anyCase(scales map[string]float64) func(string) float64 {
	return func(suffix string) float64 { return scales[strings.ToLower(suffix)] }
}

var prefixes = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": tera, "p": 1e15, "ki": KiB, "mi": MiB, "gi": GiB}

var (
	rateSuffix  = regexp.MustCompile(`^([kKmMgGtT]i?)?(b|bit|B)(?:/s|/sec|ps)$`)
	flopsSuffix = regexp.MustCompile(`^([gtp])f(?:lop(?:s|/s|s/s)?)?$`)
)

var (
	wholeNumber = unit{"N", "a whole number, such as 8", anyCase(map[string]float64{"": 1}), plainNumber, true}
	largeNumber = unit{"N", "a number, such as 4096, 350M or 7B",
		anyCase(map[string]float64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "g": 1e9, "t": tera}), FormatCount, false}
	duration = unit{"TIME", "a time with its unit, such as 5us or 0.2ms",
		anyCase(map[string]float64{"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1}), FormatTime, false}
	share    = unit{"PERCENT", "a percentage, such as 50%", anyCase(map[string]float64{"%": 0.01}), FormatShare, false}
	byteSize = unit{"SIZE", "a size, such as 4B, 25MiB or 1GB",
		func(suffix string) float64 { return prefixes[strings.TrimSuffix(strings.ToLower(suffix), "b")] }, FormatSize, false}
	// A bare 400G is refused: bits and bytes are a factor of eight apart, and both are common.
	byteRate = unit{"RATE", "a rate with its unit, such as 8x400Gb/s or 50GB/s", func(suffix string) float64 {
		match := rateSuffix.FindStringSubmatch(suffix)
		switch {
		case match == nil:
			return 0
		case match[2] == "B":
			return prefixes[strings.ToLower(match[1])]
		}
		return prefixes[strings.ToLower(match[1])] / 8
	}, FormatRate, false}
	flopRate = unit{"FLOPS", "a speed with its unit, such as 400TFLOPS or 1.2PFLOPS", func(suffix string) float64 {
		if match := flopsSuffix.FindStringSubmatch(strings.ToLower(suffix)); match != nil {
			return prefixes[match[1]]
		}
		return 0
	}, func(v float64) string { return scaled(v/1e9, 1000, " GFLOPS", " TFLOPS", " PFLOPS") }, false}
)

func plainNumber(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// scaled writes three digits, and never an exponent, in the largest unit that leaves at least 1.
func scaled(v, base float64, units ...string) string {
	for ; v >= base-0.5 && len(units) > 1; units = units[1:] {
		v /= base
	}
	if v < 100 {
		v, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", v), 64)
		return plainNumber(v) + units[0]
	}
	return fmt.Sprintf("%.0f%s", v, units[0])
}

// FormatCount gives "4096" or "7B".
func FormatCount(v float64) string {
	if v < 1e6 {
		return plainNumber(math.Round(v))
	}
	return scaled(v/1e6, 1000, "M", "B", "T")
}

// FormatTime gives "8.5 µs".
func FormatTime(seconds float64) string {
	const hour = 3600
	if seconds >= hour {
		return scaled(seconds/hour, 24, " h", " days")
	}
	return scaled(seconds*1e6, 1000, " µs", " ms", " s")
}

// FormatSize gives "25 MiB".
func FormatSize(bytes float64) string {
	return scaled(bytes, KiB, " B", " KiB", " MiB", " GiB", " TiB")
}

// FormatRate gives "50 GB/s".
func FormatRate(rate float64) string {
	if rate < GB {
		return scaled(rate, 1000, " B/s", " kB/s", " MB/s")
	}
	return scaled(rate/GB, 1000, " GB/s")
}

// FormatShare gives a percentage, and keeps 0% and 100% for when they are true.
func FormatShare(share float64) string {
	switch {
	case share > 0 && share < 0.005:
		return "<1%"
	case share >= 0.995 && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
