package probes

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
	"unstick/probes/recorder/recordertest"
)

func TestADumpThatCannotBeReadIsNotTakenForAnEmptyLog(t *testing.T) {
	whole := recordertest.Hang(0, 8, 9, 1).Pickle()
	for want, dump := range map[string][]byte{"cut short": whole[:900], "must end in its rank": whole} {
		collector := Collector{Paths: []string{"-"}, Stdin: bytes.NewReader(dump), Offline: true, Timeout: time.Minute}
		if err := collector.Collect(t.Context(), 0, func(facts.Snapshot) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
