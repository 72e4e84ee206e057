package rules

import "testing"

func TestSizesKeepToThreeDigits(t *testing.T) {
	for bytes, want := range map[float64]string{0: "0 B", 999: "999 B", 999_499: "999 kB", 999_700: "1 MB", 1_250_000: "1.25 MB", 12e15: "12 PB"} {
		if got := size(bytes); got != want {
			t.Errorf("%g bytes: got %q, want %q", bytes, got, want)
		}
	}
}
