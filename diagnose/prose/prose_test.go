package prose

import "testing"

func TestCapitalised(t *testing.T) {
	for text, want := range map[string]string{"": "", "go on": "Go on", "état": "État", "→ next": "→ next"} {
		if got := Capitalised(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
