package logs

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

var stampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\d{4}[-/](\d\d)[-/](\d\d)[ T_]|\b[IWEF](\d\d?)(\d\d) )(\d\d):(\d\d):(\d\d)`)
})

// StampOf reads a line's first time, in ISO's form or in PyTorch's. That has no year and no zone, so neither has the result.
func StampOf(line string) (time.Time, bool) {
	const leapYear = 2000
	groups := stampPattern().FindStringSubmatch(line)
	if groups == nil {
		return time.Time{}, false
	}
	var n []int
	for _, group := range groups[1:] {
		if number, err := strconv.Atoi(group); err == nil {
			n = append(n, number)
		}
	}
	return time.Date(leapYear, time.Month(n[0]), n[1], n[2], n[3], n[4], 0, time.UTC), true
}

// quietBefore gives the time from the job's last line to the scheduler's, if both have one.
func quietBefore(line, before []byte) *time.Duration {
	const linesTried = 4 // a time further back may be that of a rare line
	end, ok := StampOf(string(line))
	tried := 0
	for _, earlier := range slices.Backward(bytes.Split(before, []byte{'\n'})) {
		if len(bytes.TrimSpace(earlier)) == 0 || holdsAny(earlier, []string{"slurmstepd", "srun: ", " CANCELLED AT ", "closing signal", "death signal"}) {
			continue
		}
		if tried++; !ok || tried > linesTried {
			break
		}
		if last, stamped := StampOf(string(earlier)); stamped {
			quiet := end.Sub(last)
			return &quiet
		}
	}
	return nil
}
