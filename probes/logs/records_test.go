package logs

import (
	"fmt"
	"strings"
	"testing"
)

func TestRecordsBecomeLines(t *testing.T) {
	docker := func(stream, text string) string {
		return fmt.Sprintf(`{"log":%q,"stream":%q,"time":"2026-03-01T10:00:00Z"}`+"\n", text, stream)
	}
	const at = "2026-03-01T10:00:00Z "
	bar := strings.Repeat("#", 16<<10)
	for name, test := range map[string]struct{ records, want string }{
		"Docker's pieces": {docker("stderr", bar+"out of") + docker("stdout", "step\n") + docker("stderr", " memory\n"), "\nstep\n" + bar + "out of memory\n"},
		"a shipper's":     {docker("stderr", "one") + docker("stderr", "two"), "one\ntwo\n"},
		"a torn one":      {`{"log":"step 2 ` + docker("stderr", "failed\n"), "step 2 \rfailed\n"},
		"a program's own": {`{"log":"train","msg":"failed"}`, `{"log":"train","msg":"failed"}`},
		"CRI's pieces": {
			at + "stderr P out\n" + at + "stdout F step\n" + at + "stderr P  of\n" + at + "stderr F  memory\n",
			"\n" + at + "stdout F step\n\n" + at + "stderr F out of memory\n",
		},
		"one that never ends": {at + "stderr P failed\n" + at + "stdout F step\n", "\n" + at + "stdout F step\rfailed\n"},
	} {
		if got := string(appendLines(nil, []byte(test.records))); got != test.want {
			t.Errorf("%s: got %.200q", name, got)
		}
	}
}
