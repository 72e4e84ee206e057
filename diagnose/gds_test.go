package diagnose

import (
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// gdsCase is a small change to a node on which the job does direct I/O to /scratch. says is as in slowCase.
type gdsCase struct {
	name       string
	change     func(*scene)
	want, says string
}

// gdsCases is added to by the file of each area.
var gdsCases []gdsCase

func gdsScene(t testing.TB) *scene {
	t.Helper()
	s := slowScene(t, hgxNode)
	s.symptom = playbooks.GDSCheckpoint
	s.withGDSStack()
	s.withScratch()
	return s
}

func TestGDSCases(t *testing.T) {
	for _, test := range gdsCases {
		s := gdsScene(t)
		test.change(s)
		result := s.walk(t)
		if !meets(result, test.want) || test.says == "" && result.Verdict == verdict.Fault {
			t.Errorf("%s: got %s, want %s\n%s", test.name, outline(result), test.want, result.Summary)
			continue
		}
		for text := range strings.SplitSeq(test.says, "|") {
			if text != "" && !strings.Contains(wordsOf(result.Causes[0]), text) {
				t.Errorf("%s: %q is not in %s", test.name, text, wordsOf(result.Causes[0]))
			}
		}
	}
}
