package cost

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"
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
			if !r.Floor && r.Nodes != 2 && !(math.Abs(miss(r)) <= 0.2) {
				t.Errorf("%+v: the model is off by %+.0f%%", r, 100*miss(r))
			}
		}
	}
}

// heldOut are further results from two of the same sources. They were looked up after the constants were settled, and
// are only worth anything while no constant is changed to suit them.
func heldOut() (results []Result) {
	add := func(r Result, sizesAndRates ...float64) {
		for i := 0; i < len(sizesAndRates); i += 2 {
			r.Size, r.Bus = sizesAndRates[i], sizesAndRates[i+1]*GB
			results = append(results, r)
		}
	}
	const book, coreWeave = "stas00/ml-engineering", "coreweave/nccl-tests"
	add(Result{GPU: "H200 SXM", Nodes: 1, GPUs: 8, Source: book}, 32*KiB, 1.44, 32*MiB, 276, 256*MiB, 436)
	add(Result{GPU: "H200 SXM", Nodes: 1, GPUs: 6, Source: book}, 8*GiB, 436)
	add(Result{GPU: "B200", Nodes: 1, GPUs: 6, Source: book}, 8*GiB, 778)
	add(Result{GPU: "B200", Nodes: 1, GPUs: 8, Source: book}, 32*KiB, 1.2, MiB, 36.1, 32*MiB, 326, 256*MiB, 646)
	add(Result{GPU: "B200", Nodes: 4, GPUs: 8, Fabric: EFAv3, NodeRate: 3200 * Gb, Source: book}, 32*KiB, 0.01, MiB, 5.37, 32*MiB, 91.2, 256*MiB, 229)
	add(Result{GPU: "GB200", Nodes: 18, GPUs: 4, Source: coreWeave}, 512*MiB, 586)
	add(Result{GPU: "GB200", Nodes: 36, GPUs: 4, Fabric: InfiniBand, NodeRate: 1600 * Gb, Source: coreWeave}, 512*MiB, 494)
	add(Result{GPU: "GB200", Nodes: 360, GPUs: 4, Fabric: InfiniBand, NodeRate: 1600 * Gb, Source: coreWeave}, 512*MiB, 151, 8*GiB, 381)
	return results
}

func table(results []Result) string {
	text := "| Nodes × GPUs | Network of a node | Message | Published | Model | Off by | Source |\n|---|---|--:|--:|--:|--:|---|\n"
	for _, r := range results {
		nodes, network, message, floor := fmt.Sprint(r.Nodes), "", FormatSize(r.Size), ""
		if r.AnyScale {
			nodes = "n"
		}
		if r.NodeRate > 0 {
			network = fmt.Sprintf("%.0f Gb/s %s", r.NodeRate/Gb, r.Fabric.Name)
		}
		if r.Collective == AllGather {
			message = "all-gather, " + message
		}
		if r.Floor {
			floor = "floor "
		}
		off := fmt.Sprintf("%+d%%", int(math.Round(100*miss(r))))
		if math.Abs(miss(r)) > 0.2 {
			off = "**" + off + "**"
		}
		text += fmt.Sprintf("| %s | %s | %s | %s%.3g | %.3g | %s | %s |\n", strings.TrimSpace(fmt.Sprintf("%s × %d %s %s", nodes, r.GPUs, r.GPU, r.Variant)),
			cmp.Or(network, "-"), message, floor, r.Bus/GB, r.Predict().BusBandwidth()/GB, off, r.Source)
	}
	return text
}

func TestTheManualIsTrueToTheCode(t *testing.T) {
	manual, err := os.ReadFile("../../docs/model.md")
	if err != nil {
		t.Fatal(err)
	}
	wanted := []string{"\n\n" + table(Published()) + "\n", "\n\n" + table(heldOut())}
	for _, setting := range Settings() {
		wanted = append(wanted, "| `--"+setting.Flag+"` | ")
	}
	for _, algorithm := range Algorithms() {
		wanted = append(wanted, "| `"+string(algorithm)+"` | ")
	}
	for _, text := range wanted {
		if !strings.Contains(string(manual), text) {
			t.Errorf("docs/model.md lacks: %s", text)
		}
	}
}
