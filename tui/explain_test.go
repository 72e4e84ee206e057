package tui

import (
	"regexp"
	"strings"
	"testing"

	"unstick/probes/redact"
)

func TestTheExplanationScreen(t *testing.T) {
	m := walked(t, incident(t, "docker-bridge"))
	shows(t, typed(m, ""), "E explain")
	golden(t, "explain-step", typed(m, "E"))
	shows(t, typed(m, "G 1"), "Copied: export NCCL_SOCKET_IFNAME")
	shows(t, typed(m, "E"), "enter step")
	golden(t, "explain-line", typed(m, "l E"))
	fitsEveryWindow(t, m, "", "G", "esc esc E")
}

func TestEveryScreenWithEvidenceExplainsIt(t *testing.T) {
	m := walked(t, incident(t, "docker-bridge"))
	for _, keys := range []string{"enter", "v", "l", "w v", "w v i"} {
		m.Guided, m.screens = false, []screen{&walkScreen{}}
		shows(t, typed(m, keys), "E explain")
		shows(t, typed(m, "E"), "What it means", "net.wrong-interface")
	}
	m = plantedLogs(t)
	shows(t, typed(m, "e"), "E explain")
	shows(t, typed(m, "E"), "What it means", "> ")
	shows(t, typed(m, "esc ? E"), nothingToExplain)
}

func TestAnExplanationFollowsTheAliases(t *testing.T) {
	m, planted := plantedLogs(t), regexp.MustCompile(`(?i).{0,40}(zorg|10\.213\.|hunter).{0,20}`)
	named := 0
	for _, keys := range []string{"", "v", "e", "l", "l g", "l G", "w v"} {
		m.Guided, m.screens = false, []screen{&walkScreen{}}
		typed(m, keys)
		if planted.MatchString(typed(m, "E")) {
			named++
		}
		hidden := typed(m, "R")
		if shows(t, hidden, "What it means"); planted.MatchString(hidden + typed(m, "G")) {
			t.Errorf("after %q:\n%s", keys, hidden)
		}
		typed(m, "R")
	}
	if named == 0 {
		t.Error("no explanation had a name to hide")
	}
}

func TestAStepNamesItsLessons(t *testing.T) {
	m := walked(t, incident(t, "missing-rank"))
	lessons := lessonsOfStep(m.result.Tree, "3.1")
	if len(lessons) == 0 {
		t.Fatal("step 3.1 has no lesson")
	}
	shows(t, typed(m, "enter G"), "Learn more (L)", lessons[0].Title, "L lesson")
}

func TestExplainingInThePlainWalk(t *testing.T) {
	options := Options{Book: opened(t, nil).Book, Source: incident(t, "firewall"), Aliases: redact.New()}
	said, _ := plainly(t, options, false, "go to 5.5", "explain", "explain NCCL_ALGO=Tree", "explain zzyzx token=hunter2hunter2")
	shows(t, said, "EXPLAIN: net.firewall", "Here: Confirmed.", "EXPLAIN: NCCL_ALGO=Tree", "Role: A cause.", "EXPLAIN: Not known")
	if strings.Contains(said, "hunter") {
		t.Error(said)
	}
}
