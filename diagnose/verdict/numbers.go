package verdict

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Thousands gives "16,384".
func Thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}

// Count gives "1 rank" or "4,095 ranks".
func Count(n int, noun string) string { return Thousands(n) + " " + Plural(n, noun) }

// Plural gives the form of a noun that goes with n.
func Plural(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"):
		return noun + "es"
	}
	return noun + "s"
}

// MessageSize writes a size in the binary units that nccl-tests takes.
func MessageSize(bytes int64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	value, unit := float64(bytes), 0
	for ; value >= 999.5 && unit < len(units)-1; unit++ { // three digits would round that up to 1e+03
		value /= 1024
	}
	return fmt.Sprintf("%.3g %s", value, units[unit])
}

// Bandwidth writes GB/s to three digits or more, without an exponent.
func Bandwidth(bus float64) string {
	if bus >= 100 {
		return fmt.Sprintf("%.0f", bus)
	}
	return fmt.Sprintf("%.3g", math.Round(bus*100)/100)
}

// RoundTrip writes one as ping does.
func RoundTrip(d time.Duration) string { return fmt.Sprintf("%.3f ms", d.Seconds()*1000) }
