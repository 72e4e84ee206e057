package verdict

import (
	"encoding"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"unstick/diagnose/verdict/verdicttest"
)

const resultSchema = "../../docs/result.schema.json"

// constants gives the values of this package's constants of a named string type.
func constants(t *testing.T) map[string][]any {
	values := map[string][]any{}
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				kind, named := spec.Type.(*ast.Ident)
				if text, literal := spec.Values[0].(*ast.BasicLit); named && literal {
					values[kind.Name] = append(values[kind.Name], strings.Trim(text.Value, `"`))
				}
			}
		}
	}
	return values
}

type describer struct {
	*testing.T
	constants map[string][]any
}

func (d describer) match(where string, kind reflect.Type, schema *jsonschema.Schema) {
	if schema.Ref != nil {
		schema = schema.Ref
	}
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	want := "string"
	switch {
	case kind.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case kind.Kind() == reflect.Struct:
		want = "object"
		d.matchFields(where, kind, schema)
	case kind.Kind() == reflect.Slice:
		if want = "array"; schema.Items2020 != nil {
			d.match(where+"[]", kind.Elem(), schema.Items2020)
		}
	case kind.Kind() != reflect.String:
		want = map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number"}[kind.Kind()]
	case d.constants[kind.Name()] != nil && (schema.Enum == nil || !slices.Equal(schema.Enum.Values, d.constants[kind.Name()])):
		d.Errorf("%s: the enum should be %q", where, d.constants[kind.Name()])
	}
	if schema.Types == nil || !slices.Equal(schema.Types.ToStrings(), []string{want}) {
		d.Errorf("%s: the type should be %s", where, want)
	}
}

func (d describer) matchFields(where string, kind reflect.Type, schema *jsonschema.Schema) {
	if schema.AdditionalProperties != nil {
		d.Errorf("%s would refuse the fields of a later release", where)
	}
	unmatched := maps.Clone(schema.Properties)
	for _, field := range reflect.VisibleFields(kind) {
		name, optional, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || name == "-" || !field.IsExported() {
			continue
		}
		delete(unmatched, name)
		switch property := schema.Properties[name]; {
		case property == nil || property.Description == "":
			d.Errorf("%s.%s (%s) is not described", where, name, field.Name)
		case slices.Contains(schema.Required, name) != (optional == ""):
			d.Errorf("%s.%s must be required if it is always printed, and only then", where, name)
		default:
			d.match(where+"."+name, field.Type, property)
		}
	}
	for name := range unmatched {
		d.Errorf("%s.%s is described, and does not exist", where, name)
	}
}

func TestTheSchemasDescribeEveryField(t *testing.T) {
	type anyResult struct {
		Result
		Time    time.Time `json:"time,omitzero"`    // of --follow
		Network Mesh      `json:"network,omitzero"` // of a NetResult
	}
	for path, kind := range map[string]reflect.Type{resultSchema: reflect.TypeFor[anyResult](), "../../docs/explain.schema.json": reflect.TypeFor[Explanation]()} {
		schema, err := jsonschema.NewCompiler().Compile(path)
		if err != nil {
			t.Fatal(err)
		}
		describer{t, constants(t)}.match(filepath.Base(path), kind, schema)
	}
}

func TestOutputIsHeldStrictly(t *testing.T) {
	const good = `{"schema": 1, "symptom": "", "verdict": "clear", "title": "", "summary": "", "subject": "", "causes": [], "notes": [],
		"ruled_out": [], "steps": [], "as_of": "2026-01-02T03:04:05Z", "meanwhile": [{"kind": "fix", "text": ""}]}`
	verdicttest.Conform(t, resultSchema, []byte(good))
	for old, bad := range map[string]string{
		`"clear"`: `"fine"`, `"notes": []`: `"notes": null`, `"title": "",`: "", `"text": ""`: `"text": "", "new": 1`, "T03": " 03",
	} {
		if verdicttest.Check(resultSchema, []byte(strings.Replace(good, old, bad, 1))) == nil {
			t.Errorf("%q passes in place of %q", bad, old)
		}
	}
}
