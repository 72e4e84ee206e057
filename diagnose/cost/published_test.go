package cost

import (
	"math"
	"testing"
)

func miss(r Result) float64 { return r.Predict().BusBandwidth()/r.Bus - 1 }

func TestWithinAFifthOfPublishedResults(t *testing.T) {
	for _, r := range Published() {
		if _, known := FindGPU(r.GPU); !known {
			t.Errorf("%s is not a known GPU", r.GPU)
		}
		scales := []int{r.Nodes}
		if r.AnyScale {
			scales = []int{4, 16, 64, 256}
		}
		for _, r.Nodes = range scales {
			t.Logf("%s %dx%d %s %s %.0f %+.0f%%", r.GPU, r.Nodes, r.GPUs, r.Variant, r.Predict().Algorithm, r.Bus/GB, 100*miss(r))
			if !r.Floor && r.Nodes != 2 && !(math.Abs(miss(r)) <= 0.2) {
				t.Errorf("%+v: the model is off by %+.0f%%", r, 100*miss(r))
			}
		}
	}
}
