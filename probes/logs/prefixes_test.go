package logs

import (
	"testing"

	"unstick/probes/facts"
)

func TestLabelOf(t *testing.T) {
	for line, want := range map[string]int{
		"[rank3]: x": 3, "[rank1]:[rank9]: x": 9, "[default1]:[rank9]: x": 9, "[rank1]: waits for [rank2]: x": 1, "[rank1]:[rankle]": 1,
		" 12: x": 12, "[1,7]<stdout>:x": 7, "[ranks 1 2]": facts.Unknown,
	} {
		if got := labelOf([]byte(line)); got != want {
			t.Errorf("%q: got %d, want %d", line, got, want)
		}
	}
}
