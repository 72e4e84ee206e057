package logs

import "testing"

func TestFramesComeOff(t *testing.T) {
	for _, frame := range []string{
		"[pod/job-0/main] 2026-03-01T10:00:00.5Z ", "2026-03-01T10:00:00.5+08:00 stderr F ", "(Worker pid=9) ", "trainer  | ", "Trainer-1  | ",
		"[10:00:00] ", "[2026-03-01 10:00:00,123] ", "2026-03-01 10:00:00 ", "Mar 01 10:00:00 ",
		"Mar  1 10:00:00 login python[77]: ", "Mar 01 10:00:00.123456 DGX-1 docker/3f[77]: ", "[  123.456789] gpu7 kernel: ",
		"2026-03-01T10:00:00+0000 gpu7.example.com (python)[77]: ",
	} {
		for _, own := range []string{"", "  raise x", "Last error:", "WARNING root: x", "[rank3]: x", "3: [rank3]: x", "srun: error: x"} {
			if got := unframed([]byte(frame + own)); string(got) != own {
				t.Errorf("%q: got %q", frame+own, got)
			}
		}
	}
}

func TestALoggersLevelIsNoFrame(t *testing.T) {
	for _, frame := range []string{
		"[2026-03-01 10:00:00,123 WARNING] ", "[2026-03-01 10:00:00][WARNING] ", "Mar 01 10:00:00 WARNING ", "WARNING  | ", "2026-03-01T10:00:00 INFO main: ",
	} {
		if !isMild(unframed([]byte(frame))) {
			t.Errorf("%q has lost its level", frame)
		}
	}
}
