// Package stale checks that no result depends on what memory held before a run. Only tests import it.
package stale

import (
	"bytes"
	"reflect"
	"testing"
	"unsafe"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/families"
	"ortolan/internal/random"
)

// scratches finds the arena and the providers' scratch memory, wherever a session keeps them.
func scratches(v reflect.Value, seen map[unsafe.Pointer]bool) (found []*provider.Scratch) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct && v.Type() == reflect.TypeFor[provider.Scratch]() && v.CanAddr():
		return []*provider.Scratch{(*provider.Scratch)(v.Addr().UnsafePointer())}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			found = append(found, scratches(v.Field(i), seen)...)
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() > reflect.Complex128:
		for i := range v.Len() {
			found = append(found, scratches(v.Index(i), seen)...)
		}
	case kind == reflect.Pointer && !seen[v.UnsafePointer()]:
		seen[v.UnsafePointer()] = true
		fallthrough
	case kind == reflect.Interface:
		return scratches(v.Elem(), seen)
	}
	return found
}

// Families runs one in share of each family's models three times, with the memory filled in between, and requires
// equal bytes. open gives a session's options, and may give a function that fills any other memory.
func Families(t *testing.T, share int, open func(t *testing.T) (core.Options, func(value byte))) {
	t.Helper()
	for _, family := range families.All {
		t.Run(family.Name, func(t *testing.T) {
			random.Each(t, (family.Count+share-1)/share, func(t *testing.T, m *random.Model) {
				name := family.Build(m)
				m.Output(tensor.Undefined, name)
				options, fillOther := open(t)
				session := m.Load(t, options)
				want := m.Run(t, session)[name]
				// As floats, these are NaN, which spoils any sum, and a number that wins any maximum.
				for _, value := range []byte{0xff, 0x7f} {
					fill(t, session, len(options.Providers), value)
					if fillOther != nil {
						fillOther(value)
					}
					if got := m.Run(t, session)[name]; !bytes.Equal(got.Data, want.Data) {
						t.Fatalf("the result changes when memory is filled with %#x", value)
					}
				}
			})
		})
	}
}

func fill(t *testing.T, session *core.Session, providers int, value byte) {
	t.Helper()
	found := scratches(reflect.ValueOf(session), map[unsafe.Pointer]bool{})
	if len(found) < providers+2 {
		t.Fatalf("found %d blocks; want the arena, and one for each provider", len(found))
	}
	for _, scratch := range found {
		if size := len(scratch.Data); size > 0 {
			copy(unsafe.Slice(&scratch.Data[0], size+tensor.Slack), bytes.Repeat([]byte{value}, size+tensor.Slack))
		}
	}
}
