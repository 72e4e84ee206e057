// Package verdicttest holds JSON output to the schemas in docs.
package verdicttest

import (
	"bytes"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var compiled sync.Map // by path

// Conform fails the test unless the schema at path accepts the text. A published schema lets objects gain fields, and
// this does not: a field that it does not describe is an error.
func Conform(t testing.TB, path string, text []byte) {
	t.Helper()
	if err := Check(path, text); err != nil {
		t.Errorf("%v\nin %.300s", err, text)
	}
}

// Check is Conform, for a caller that reports the error itself.
func Check(path string, text []byte) error {
	load, _ := compiled.LoadOrStore(path, sync.OnceValues(func() (*jsonschema.Schema, error) { return compile(path) }))
	schema, err := load.(func() (*jsonschema.Schema, error))()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func compile(path string) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	closeObjects(schema)
	return schema, err
}

func closeObjects(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties = false
	}
	for _, property := range schema.Properties {
		closeObjects(property)
	}
	closeObjects(schema.Ref)
	closeObjects(schema.Items2020)
}
