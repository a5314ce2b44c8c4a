package review

import (
	"reflect"
	"testing"
)

// The store hands out clones of what it keeps, so a field that is added without a line in Clone would corrupt later reads.
func TestACloneSharesNothing(t *testing.T) {
	checkClone[Finding](t)
	checkClone[Candidate](t)
	checkClone[Assignment](t)
}

func checkClone[T interface{ Clone() T }](t *testing.T) {
	var original, same T
	fill(reflect.ValueOf(&original).Elem(), 1)
	fill(reflect.ValueOf(&same).Elem(), 1)
	clone := original.Clone()
	if !reflect.DeepEqual(clone, same) {
		t.Errorf("the clone of a %T differs", original)
	}
	if fill(reflect.ValueOf(&clone).Elem(), 2); !reflect.DeepEqual(original, same) {
		t.Errorf("writing to the clone of a %T changed it to %+v", original, original)
	}
}

// fill writes to all that v reaches, through the pointers, slices and maps that it already has.
func fill(v reflect.Value, n int) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.String:
		v.SetString(string(rune('0' + n)))
	case v.CanInt():
		v.SetInt(int64(n))
	case v.CanUint():
		v.SetUint(uint64(n))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), n)
		}
	case kind == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(v.Elem(), n)
	case kind == reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		fill(v.Index(0), n)
	case kind == reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		key, value := reflect.ValueOf("key"), reflect.New(v.Type().Elem()).Elem()
		if had := v.MapIndex(key); had.IsValid() {
			value.Set(had)
		}
		fill(value, n)
		v.SetMapIndex(key, value)
	}
}
