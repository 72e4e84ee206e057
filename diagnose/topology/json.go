package topology

import (
	"encoding/json"
	"math"

	"unstick/probes/facts"
)

// The JSON form is a contract: fields are only ever added.
type (
	reportJSON struct {
		Schema   int            `json:"schema"`
		Subject  facts.Host     `json:"subject"`
		Platform facts.Platform `json:"platform,omitempty"`
		Devices  []deviceJSON   `json:"devices"`
		Paths    []pathJSON     `json:"paths"`
		Marks    []Mark         `json:"marks"`
		Notes    []string       `json:"notes"`
	}
	deviceJSON struct {
		BusID    string       `json:"bus_id"`
		Kind     string       `json:"kind"`
		Name     string       `json:"name"`
		Names    []string     `json:"names,omitempty"`
		Model    string       `json:"model,omitempty"`
		Switch   string       `json:"switch,omitempty"`
		NUMA     int          `json:"numa"`
		CPUs     facts.CPUSet `json:"cpus,omitempty"`
		Link     Link         `json:"link,omitzero"`
		LineRate float64      `json:"line_rate,omitempty"` // GB/s
		Reach    Reach        `json:"reach,omitempty"`
	}
	pathJSON struct {
		GPU       string  `json:"gpu"`
		NIC       string  `json:"nic"`
		Distance  string  `json:"distance"`
		Narrowest string  `json:"narrowest,omitempty"` // the bus id below that link
		AtMost    float64 `json:"at_most,omitempty"`   // GB/s across it
	}
)

// MarshalJSON lists each switch before what lies below it, and folds nothing.
func (r Report) MarshalJSON() ([]byte, error) {
	out := reportJSON{1, r.Host, r.Platform, []deviceJSON{}, []pathJSON{}, append([]Mark{}, r.Marks...), append([]string{}, r.Notes...)}
	reach := map[*Device]Reach{}
	if r.NearnessMatters() {
		for _, p := range r.Placements() {
			reach[p.GPU] = p.Reach
		}
	}
	var list func(devices []*Device, above string)
	list = func(devices []*Device, above string) {
		for _, d := range devices {
			out.Devices = append(out.Devices, deviceJSON{
				BusID: d.BusID, Kind: d.Kind(), Name: d.Name, Names: d.Names, Model: d.Model(), Switch: above,
				NUMA: d.NUMA, CPUs: d.CPUs, Link: d.Uplink, LineRate: d.LineRate / 1e9, Reach: reach[d],
			})
			list(d.Below, d.BusID)
		}
	}
	list(r.Top, "")
	for _, gpu := range r.GPUs {
		for _, nic := range r.NICs {
			path := Between(gpu, nic)
			entry := pathJSON{GPU: gpu.Name, NIC: nic.Name, Distance: path.Distance.String()}
			if narrowest := r.Narrowest(path); narrowest != nil {
				entry.Narrowest, entry.AtMost = narrowest.BusID, math.Round(r.Rate(narrowest)/1e7)/100
			}
			out.Paths = append(out.Paths, entry)
		}
	}
	return json.Marshal(out)
}
