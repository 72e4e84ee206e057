package bundle

import (
	"reflect"
	"sync"
)

// walk visits every value that JSON stores, the outer ones first, with the name of the field that holds it.
// visit may change them. Maps are written to in any case, so v must not be shared.
func walk(v reflect.Value, field string, visit func(v reflect.Value, field string)) {
	visit(v, field)
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			walk(v.Elem(), field, visit)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			walk(v.Index(i), field, visit)
		}
	case reflect.Map:
		for _, old := range v.MapKeys() {
			key, value := settable(old), settable(v.MapIndex(old))
			walk(key, field, visit)
			walk(value, field, visit)
			v.SetMapIndex(old, reflect.Value{})
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		for i, name := range fieldNames(v.Type()) {
			if inner := v.Field(i); inner.CanSet() {
				walk(inner, name, visit)
			}
		}
	}
}

func settable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

var namesByType sync.Map

// fieldNames remembers them, since asking a type costs more than all the rest of a walk.
func fieldNames(t reflect.Type) []string {
	if names, known := namesByType.Load(t); known {
		return names.([]string)
	}
	var names []string
	for field := range t.Fields() {
		names = append(names, field.Name)
	}
	namesByType.Store(t, names)
	return names
}
