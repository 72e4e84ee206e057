package redact

import (
	"net/netip"
	"reflect"
	"sync"

	"unstick/probes/facts"
)

type field struct {
	index int
	role  role
}

var plans sync.Map // of []field, by the type of a struct

// fieldsOf lists the fields that may hold a name, or share memory.
func fieldsOf(t reflect.Type) []field {
	if plan, ok := plans.Load(t); ok {
		return plan.([]field)
	}
	var plan []field
	for i := range t.NumField() {
		if f := t.Field(i); f.IsExported() && !isFlat(f.Type) {
			plan = append(plan, field{i, fieldRoles[f.Name]})
		}
	}
	plans.Store(t, plan)
	return plan
}

var (
	stringType  = reflect.TypeFor[string]()
	addressType = reflect.TypeFor[netip.Addr]()
	prefixType  = reflect.TypeFor[netip.Prefix]()
	portType    = reflect.TypeFor[netip.AddrPort]()
	rangesType  = reflect.TypeFor[[]facts.AddressRange]()
)

func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		return t != addressType && t != prefixType && t != portType && len(fieldsOf(t)) == 0
	case reflect.String, reflect.Slice, reflect.Array, reflect.Map, reflect.Pointer:
		return false
	}
	return true
}

type roleText struct {
	role role
	text string
}

// rewritten is a text's alias, and the size of the table before it was made.
type rewritten struct {
	alias     string
	tableSize int
}

// size rises with anything that may change how a text is rewritten.
func (t *Table) size() int { return t.known.learnt + len(t.entries) + len(t.addresses) }

// walker visits every value by reflection, so that a fact added later is covered without a word here.
type walker struct {
	rewriter
	done, earlier map[roleText]rewritten
}

// learnFrom takes the names that have a type of their own. It leaves maps to rewrite, which finds the same a round later.
func (w *walker) learnFrom(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if r := typeRoles[v.Type()]; r != prose && r != pathName {
			w.as(r, v.String())
		}
	case reflect.Struct:
		if address, ok := v.Addr().Interface().(*netip.Addr); ok {
			w.address(*address)
		}
		for _, f := range fieldsOf(v.Type()) {
			w.learnFrom(v.Field(f.index))
		}
	case reflect.Pointer:
		w.learnFrom(v.Elem())
	case reflect.Slice:
		if v.Type() != rangesType && !isFlat(v.Type().Elem()) {
			for i := range v.Len() {
				w.learnFrom(v.Index(i))
			}
		}
	}
}

// rewrite changes v in place, after giving it its own copy of whatever it points to.
func (w *walker) rewrite(v reflect.Value, r role) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 {
			v.SetString(w.cached(roleOf(v.Type(), r), v.String()))
		}
	case reflect.Struct:
		w.rewriteStruct(v)
	case reflect.Pointer:
		if !v.IsNil() {
			own := reflect.New(v.Type().Elem())
			own.Elem().Set(v.Elem())
			w.rewrite(own.Elem(), r)
			v.Set(own)
		}
	case reflect.Slice, reflect.Array:
		w.rewriteList(v, r)
	case reflect.Map:
		w.rewriteMap(v, r)
	}
}

func (w *walker) rewriteStruct(v reflect.Value) {
	switch value := v.Addr().Interface().(type) {
	case *netip.Addr:
		*value = w.address(*value)
	case *netip.Prefix:
		*value = w.subnet(*value)
	case *netip.AddrPort:
		*value = netip.AddrPortFrom(w.address(value.Addr()), value.Port())
	default:
		for _, f := range fieldsOf(v.Type()) {
			w.rewrite(v.Field(f.index), f.role)
		}
	}
}

func (w *walker) rewriteList(v reflect.Value, r role) {
	switch {
	case v.Len() == 0:
		return
	case v.Type() == rangesType:
		v.Set(reflect.ValueOf(w.ranges(v.Interface().([]facts.AddressRange))))
		return
	case v.Kind() == reflect.Slice:
		own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(own, v)
		v.Set(own)
	}
	if !isFlat(v.Type().Elem()) {
		for i := range v.Len() {
			w.rewrite(v.Index(i), r)
		}
	}
}

// rewriteMap reads a value in the light of its key, such as MASTER_ADDR.
func (w *walker) rewriteMap(v reflect.Value, r role) {
	if v.IsNil() {
		return
	}
	own := reflect.MakeMapWithSize(v.Type(), v.Len())
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for pair := v.MapRange(); pair.Next(); {
		key.SetIterKey(pair)
		value.SetIterValue(pair)
		valueRole := r
		if key.Kind() == reflect.String && r == prose {
			valueRole = cueOf(key.String())
		}
		w.rewrite(key, term)
		w.rewrite(value, valueRole)
		own.SetMapIndex(key, value)
	}
	v.Set(own)
}

func (w *walker) cached(r role, text string) string {
	key := roleText{r, text}
	result, done := w.done[key]
	if done {
		return result.alias
	}
	if result, done = w.earlier[key]; !done {
		result.tableSize = w.size()
		result.alias = w.as(r, text)
	}
	w.done[key] = result
	return result.alias
}
