package logtime

import (
	"testing"
	"time"
)

func FuzzStamp(f *testing.F) {
	for _, line := range []string{
		"2026-03-01T10:00:00.123+05:30 x", "[E301 10:00:00.5 a.cpp]", "W20260301 10:00:00,5", "Mar  1 10:00:00 node", "[Sun Mar  1 10:00:00 2026]",
		"01-03-2026 10:00:00:123", "INFO 02-29 23:59:60", "[10:00:00]", "[ 1234.567890] NVRM",
	} {
		f.Add(line, "2025-12-31 23:59:59")
	}
	f.Fuzz(func(t *testing.T, line, other string) {
		stamp := Parse(line)
		if (stamp.Clock == None) != (stamp.String() == "") {
			t.Errorf("%+v is written as %q", stamp, stamp)
		}
		near := stamp.Near(Parse(other))
		if near.Time.Format(time.TimeOnly) != stamp.Time.Format(time.TimeOnly) && !stamp.NoDay || !stamp.NoYear && !near.Time.Equal(stamp.Time) {
			t.Errorf("%v moved to %v", stamp.Time, near.Time)
		}
	})
}
