package bundle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"slices"

	"unstick/probes/facts"
)

// maxString is as long as a line of a log can be.
const maxString = 1 << 20

// admit holds a bundle, which anyone may have written, to what the probes promise: rules and screens rely on that.
func admit(saved *Bundle) error {
	nodes := saved.Snapshot.Nodes
	faults := make([]error, len(nodes))
	onEachCore(len(nodes), func(i int) { faults[i] = inspect(&nodes[i]) })
	saved.Snapshot.Nodes = nil
	fault := inspect(saved)
	saved.Snapshot.Nodes = nodes
	return cmp.Or(fault, cmp.Or(faults...))
}

func inspect(pointer any) error {
	var in inspection
	walk(reflect.ValueOf(pointer), "", in.visit)
	return in.fault
}

// inspection cleans the text that it visits, in place, and keeps the first fault.
type inspection struct {
	logs  *facts.Logs // that indexes point into
	fault error
}

func (in *inspection) require(holds bool, what string) {
	if !holds && in.fault == nil {
		in.fault = fmt.Errorf("its %s is out of range", what)
	}
}

func (in *inspection) visit(v reflect.Value, field string) {
	switch v.Kind() {
	case reflect.String:
		in.require(v.Len() <= maxString, field)
		v.SetString(facts.Printable(v.String()))
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		in.number(v.Int(), field)
	case reflect.Struct:
		in.record(v.Addr().Interface())
	}
}

// number goes by the name of the field, which means the same in every fact.
func (in *inspection) number(n int64, field string) {
	switch field {
	case "World", "LocalWorld", "GlooWorld", "LocalRank", "From":
		in.require(n >= facts.Unknown && n <= facts.MaxRanks, field)
	case "Phase":
		in.require(n >= 0 && n <= int64(facts.PhaseComplete), field)
	case "Process":
		in.require(in.logs == nil || n >= facts.Unknown && n < int64(len(in.logs.Processes)), field)
	}
}

func (in *inspection) ranks(ranks ...int) {
	for _, rank := range ranks {
		in.require(rank >= 0 && rank <= facts.MaxRanks, "rank")
	}
}

func within[T any](index int, list []T) bool { return index >= 0 && index < len(list) }

func (in *inspection) record(record any) {
	switch r := record.(type) {
	case *netip.Addr:
		*r = r.WithZone("") // which may be any text
	case *facts.Cluster:
		in.logs = nil // it does not point into them
	case *facts.Logs:
		in.logs = r
		// A bundle of several nodes may keep an exception whose raisers all belong to another copy of the log.
		r.Deaths.Exceptions = slices.DeleteFunc(r.Deaths.Exceptions, func(e facts.Exception) bool { return len(e.Raisers) == 0 })
		in.require(len(r.Files) > 0 || !r.Recognised(), "number of files")
	case *facts.RASComm:
		in.ranks(r.Size)
	case *facts.RASReport:
		in.ranks(r.GPUs)
	case *facts.Placement:
		in.ranks(max(0, r.Rank), r.Nodes)
	case *facts.Job:
		in.require(len(r.Ranks) > 0, "number of ranks")
	}
	if in.logs != nil {
		in.logRecord(record)
	}
}

func (in *inspection) logRecord(record any) {
	file := func(index int) { in.require(within(index, in.logs.Files), "File") }
	switch r := record.(type) {
	case *facts.Line:
		if *r != (facts.Line{}) {
			file(r.File)
		}
	case *facts.LinePlace:
		file(r.File)
	case *facts.Excerpt:
		file(r.File)
	case *facts.Checkpoint:
		file(r.File)
	case *facts.Caller:
		in.require(r.Process != facts.Unknown, "Process")
	case *facts.Remark:
		for _, process := range r.Processes {
			in.require(within(process, in.logs.Processes), "Processes")
		}
	case *facts.Stacks:
		in.require(!slices.ContainsFunc(r.Distinct, func(stack []facts.Frame) bool { return len(stack) == 0 }), "number of frames")
	case *facts.RollCall:
		in.require(len(r.Ranks) > 0, "number of ranks")
		in.ranks(r.Ranks...)
	case *facts.Fingerprint:
		in.require(len(r.Calls) > 0, "number of calls")
	case *facts.Speaker:
		in.ranks(max(0, r.Local))
	case *facts.RecordedGroup:
		in.ranks(r.Ranks...)
	case *facts.Dump:
		file(r.File)
		in.ranks(r.Rank)
		in.require(within(r.Stack, in.logs.Recorders.Stacks), "Stack")
	case *facts.DumpPlace:
		in.require(within(r.Group, in.logs.Recorders.Groups), "Group")
	case *facts.RecordedCall:
		in.require(within(int(r.Operation), in.logs.Recorders.Operations), "Operation")
	case *facts.DumpedProcess:
		in.require(within(r.Stack, in.logs.Stacks.Distinct), "Stack")
	}
}

// AdmitNode reads the JSON of one node that has come from another machine, and holds it to what a bundle is held to.
func AdmitNode(text []byte) (facts.Node, error) {
	if err := checkSize(text); err != nil {
		return facts.Node{}, err
	}
	nodes := make([]facts.Node, 1)
	if err := json.Unmarshal(text, &nodes[0]); err != nil {
		return facts.Node{}, err
	}
	err := admit(&Bundle{Snapshot: facts.Snapshot{Nodes: nodes}})
	return nodes[0], err
}
