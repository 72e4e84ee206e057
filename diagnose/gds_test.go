package diagnose

import (
	"testing"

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
		expectWords(t, test.name, s.walk(t), test.want, test.says)
	}
}
