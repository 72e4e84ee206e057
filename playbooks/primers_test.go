package playbooks

import (
	"regexp"
	"strings"
	"testing"
)

func TestPrimersFitTheirCauses(t *testing.T) {
	book, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	list, err := readLists[Primer](embeddedPrimers, "primers/*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	causeID := regexp.MustCompile(`\b(rendezvous|launch|net|rdma|host|gpu|pcie|job|collective|storage|gds)\.[a-z][a-z0-9-]+`)
	sentenceEnd := regexp.MustCompile(`\.( |$)`)
	count := map[string]int{}
	for _, primer := range list {
		count[primer.Cause]++
		if count[primer.Cause] > 1 || book.Cause(primer.Cause) == nil {
			t.Errorf("%s is no cause, or has a primer already", primer.Cause)
		}
		for _, text := range []string{primer.Means, primer.Signs, primer.LooksLike} {
			if n := len(sentenceEnd.FindAllString(text, -1)); n < 2 || n > 3 {
				t.Errorf("%s: want two or three sentences, got %q", primer.Cause, text)
			}
		}
		for _, id := range causeID.FindAllString(strings.Join([]string{primer.Means, primer.Signs, primer.LooksLike, primer.Limits}, " "), -1) {
			if book.Cause(id) == nil {
				t.Errorf("%s: %s is no cause", primer.Cause, id)
			}
		}
	}
}

func BenchmarkPrimers(b *testing.B) {
	for b.Loop() {
		if _, err := Primers(); err != nil {
			b.Fatal(err)
		}
	}
}
