package bundle

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// eachRecord passes a pointer to every struct below root, which must be a pointer too.
func eachRecord(root any, visit func(record any)) {
	walk(reflect.ValueOf(root), "", func(v reflect.Value, _ string) {
		if v.Kind() == reflect.Struct {
			visit(v.Addr().Interface())
		}
	})
}

// Variables names the variables and settings whose values the bundle holds.
func (b *Bundle) Variables() []string {
	values := map[string]string{}
	eachRecord(&b.Snapshot, func(record any) {
		switch r := record.(type) {
		case *facts.Process:
			maps.Copy(values, r.Env)
		case *facts.ConfFile:
			maps.Copy(values, r.Values)
		case *facts.LogProcess:
			maps.Copy(values, r.Settings)
		case *facts.Remark:
			if name, value, _ := strings.Cut(r.Detail, "="); r.Kind == facts.RemarkSetting || r.Kind == facts.RemarkTyped {
				values[name] = value
			}
		}
	})
	return slices.Sorted(maps.Keys(values))
}

// QuotedLines counts, for each of a bundle's logs, the lines whose text it holds.
func QuotedLines(found *facts.Logs) []int {
	quoted := map[facts.LinePlace]bool{}
	eachRecord(found, func(record any) {
		switch r := record.(type) {
		case *facts.Line:
			if r.Number > 0 {
				quoted[r.Place()] = true
			}
		case *facts.Excerpt:
			for i := range r.Lines {
				quoted[facts.LinePlace{File: r.File, Number: r.First + i}] = true
			}
		}
	})
	counts := make([]int, len(found.Files))
	for place := range quoted {
		counts[place.File]++
	}
	return counts
}
