package playbooks

import "testing"

func TestAdviceAppliesByItsConditions(t *testing.T) {
	values := map[string]string{"variable": "WORLD_SIZE", "pid": "7", "peer": ""}
	for _, test := range []struct {
		when, unless string
		want         bool
	}{
		{"", "", true},
		{"pid variable", "peer", true},
		{"pid peer", "", false},
		{"", "peer pid", false},
		{"variable=WORLD_SIZE", "", true},
		{"variable=NCCL_NET", "", false},
		{"", "variable=NCCL_NET", true},
	} {
		if got := (Advice{When: test.when, Unless: test.unless}).Applies(values); got != test.want {
			t.Errorf("when %q, unless %q: got %v", test.when, test.unless, got)
		}
	}
}
