package bundle

import (
	"bytes"
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"unstick/diagnose"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/nodetest"
	"unstick/probes/redact"
)

const (
	firstFormat = testdata + "bundles/format-1.unstick"
	storedNames = testdata + "bundles/stored.txt"
)

var (
	update = flag.Bool("update", false, "add new names to stored.txt")
	create = flag.Bool("create", false, "save the bundle of the current format, if there is none")
)

// fieldsOf lists each path in the JSON with what stands there, so that Go's own names are free to change.
func fieldsOf(t *testing.T, path string, of reflect.Type, above ...reflect.Type) (names []string) {
	t.Helper()
	switch kind := of.Kind(); {
	case slices.Contains(above, of):
		return []string{path + " again"}
	case kind == reflect.Pointer:
		return fieldsOf(t, path, of.Elem(), above...)
	case of.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return []string{path + " text"}
	case kind == reflect.Slice, kind == reflect.Array:
		return fieldsOf(t, path+"[]", of.Elem(), above...)
	case kind == reflect.Map:
		return fieldsOf(t, path+"{"+of.Key().Kind().String()+"}", of.Elem(), above...)
	case kind != reflect.Struct:
		return []string{path + " " + kind.String()}
	}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case !field.IsExported() || name == "-":
			t.Errorf("%s.%s would be lost in a bundle", of, field.Name)
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			names = append(names, fieldsOf(t, path, field.Type, append(above, of)...)...)
		case name == "":
			names = append(names, fieldsOf(t, path+"."+field.Name, field.Type, append(above, of)...)...)
		default:
			names = append(names, fieldsOf(t, path+"."+name, field.Type, append(above, of)...)...)
		}
	}
	return names
}

type noImports struct{}

func (noImports) Import(path string) (*types.Package, error) { return types.NewPackage(path, ""), nil }

// constants lists the values of the facts' own types. A number means something only by its name.
func constants() (names []string) {
	set := token.NewFileSet()
	var files []*ast.File
	for _, path := range glob("../probes/facts/*.go") {
		if !strings.HasSuffix(path, "_test.go") {
			files = append(files, must(parser.ParseFile(set, path, nil, 0)))
		}
	}
	checked, _ := (&types.Config{Importer: noImports{}, IgnoreFuncBodies: true, Error: func(error) {}}).Check("facts", set, files, nil)
	for _, name := range checked.Scope().Names() {
		constant, ok := checked.Scope().Lookup(name).(*types.Const)
		if !ok {
			continue
		}
		if named, ok := constant.Type().(*types.Named); ok && named.Obj().Name() != "Kind" || name == "Unknown" {
			names = append(names, fmt.Sprintf("constant %s = %s", name, constant.Val().ExactString()))
		}
	}
	return names
}

func idsIn(book *playbooks.Book) (names []string) {
	for _, signature := range book.Signatures() {
		names = append(names, "signature "+signature.ID)
	}
	var questions []playbooks.Question
	for _, prompt := range book.Prompts {
		questions = append(questions, prompt.Question)
	}
	for _, tree := range book.Trees {
		for _, step := range tree.Steps {
			if step.Question != nil {
				questions = append(questions, *step.Question)
			}
		}
	}
	for _, question := range questions {
		for _, answer := range question.Answers {
			names = append(names, "answer "+question.ID+" "+answer.ID)
		}
	}
	for _, symptom := range playbooks.Symptoms {
		names = append(names, "symptom "+symptom)
	}
	return names
}

func TestWhatBundlesStoreKeepsItsName(t *testing.T) {
	fields := slices.Concat(fieldsOf(t, "header ", reflect.TypeFor[Header]()), fieldsOf(t, "field ", reflect.TypeFor[facts.Snapshot]()))
	paths := map[string]bool{}
	for _, field := range fields {
		path := field[:strings.LastIndexByte(field, ' ')]
		if paths[path] {
			t.Errorf("two fields are stored as %s, so JSON drops one or both", path)
		}
		paths[path] = true
	}
	now := slices.Compact(slices.Sorted(slices.Values(slices.Concat(fields, constants(), idsIn(book())))))
	stored := strings.FieldsFunc(string(must(os.ReadFile(storedNames))), func(r rune) bool { return r == '\n' })
	for _, name := range stored {
		if _, found := slices.BinarySearch(now, name); !found {
			t.Errorf("bundles already hold this, so it must stay as it was: %s", name)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(storedNames, []byte(strings.Join(now, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if len(now) > len(stored) {
		t.Errorf("%d names are new: record them with go generate ./...", len(now)-len(stored))
	}
}

func TestABundleGivesTheSameResult(t *testing.T) {
	symptoms, turn := append([]string{""}, playbooks.Symptoms...), 0
	for name, snapshot := range corpus(t, inLab(1, 25)) {
		saved, err := reopened(t, snapshot)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		turn++
		for _, symptom := range []string{"", symptoms[turn%len(symptoms)]} {
			want, got := must(json.Marshal(diagnose.Walk(book(), snapshot, symptom))), must(json.Marshal(diagnose.Walk(book(), saved.Snapshot, symptom)))
			if !bytes.Equal(want, got) {
				t.Errorf("%s, as %q: %s", name, symptom, cmp.Diff(string(want), string(got)))
			}
		}
	}
}

// sample is a real job that hung, and beside it whatever else adds a kind of fact.
func sample(t *testing.T) facts.Snapshot {
	t.Helper()
	snapshot := recorded(testdata + "h100/rank-broadcasts.jsonl")
	for i, node := range slices.Concat(nodetest.Snapshot(t, "h100-roce").Nodes, recorded(testdata+"../playbooks/incidents/firewall.jsonl").Nodes) {
		node.Host = facts.Host(fmt.Sprint("other-", i))
		snapshot.Nodes = append(snapshot.Nodes, node)
	}
	var inputs []logs.Input
	for _, path := range glob("h100/rank-broadcasts", "dumps/py-spy", "checkpoints") {
		inputs = append(inputs, logs.Input{Name: strings.TrimPrefix(path, testdata), Path: path})
	}
	// The earlier sample of the logs holds the cases, and so leaves the verdict to the job.
	var cases []logs.Input
	filled := map[string]bool{}
	for i, test := range logCases() {
		before, alone := len(filled), scanned(t, logs.Input{Name: "log", Stream: bytes.NewReader(test.Data)})
		eachRecord(&alone, func(record any) {
			for field, value := range reflect.ValueOf(record).Elem().Fields() {
				if !value.IsZero() {
					filled[fmt.Sprintf("%T.%s", record, field.Name)] = true
				}
			}
		})
		if len(filled) > before {
			cases = append(cases, logs.Input{Name: fmt.Sprintf("case-%d.log", i), Stream: bytes.NewReader(test.Data)})
		}
	}
	snapshot.Logs = scanned(t, cases...).Merge(scanned(t, inputs...)).Logs
	snapshot.Answers = map[string]string{"other-nodes": "all"}
	snapshot.Tried = []facts.Attempt{{At: snapshot.Now, Cause: "collective.mismatch", Step: "1.1 The job", Outcome: "Nothing changed."}}
	return redact.New().Snapshot(snapshot)
}

func TestABundleOfEachFormatOpensWhole(t *testing.T) {
	for format := 1; format <= Format; format++ {
		path := fmt.Sprintf("%sbundles/format-%d.unstick", testdata, format)
		if *create && format == Format {
			if err := Save(t.Context(), path, must(Encode(sample(t), playbooks.RunHang, "")), false); err != nil {
				t.Fatal(err)
			}
		}
		saved := must(Open(path))
		result := diagnose.Walk(book(), saved.Snapshot, saved.Symptom)
		if saved.Format != format || len(saved.Snapshot.Nodes) != 3 || len(result.Causes) == 0 || result.Causes[0].ID != "collective.mismatch" {
			t.Errorf("%s: format %d, %d nodes, %s", path, saved.Format, len(saved.Snapshot.Nodes), result.Title)
		}
		_, stream, _ := bytes.Cut(must(unpack(must(os.ReadFile(path)))), []byte("{\"unstick_facts\":1}\n"))
		strict := json.NewDecoder(bytes.NewReader(stream))
		strict.DisallowUnknownFields()
		for range saved.Updates {
			if err := strict.Decode(&facts.Snapshot{}); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestALaterReleasesSignatureIsPassedOver(t *testing.T) {
	snapshot := recorded(testdata + "../playbooks/incidents/healthy.jsonl")
	want := diagnose.Walk(book(), snapshot, "")
	found := snapshot.Logs.Latest()
	for _, id := range []string{"not-yet-written", "connect-not-yet-written", "xid-not-yet-written"} {
		found.Matches = append(found.Matches, facts.Match{Signature: id, Line: facts.Line{Number: 999, Text: "NCCL INFO all is well"}, Count: 1, Last: 999})
	}
	if got := diagnose.Walk(book(), must(reopened(t, snapshot)).Snapshot, ""); got.Verdict != want.Verdict || got.Summary != want.Summary {
		t.Errorf("got %s: %s", got.Verdict, got.Summary)
	}
}
