package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Key describes one setting.
type Key struct {
	Name, Help, Arg, Default string
	Enum                     []string
	// Policy is set where a repository may set the key, and FileOnly where it has no flag or variable.
	Policy, FileOnly bool

	path, whole bool
	field       reflect.StructField
}

// Keys lists the keys of Settings in the order of the documentation. Callers share the list.
func Keys() []Key { return settingsKeys() }

var settingsKeys = sync.OnceValue(func() []Key { return keysOf(reflect.TypeFor[Settings]()) })

// KeyNamed returns a key that exists.
func KeyNamed(name string) Key {
	keys := Keys()
	return keys[slices.IndexFunc(keys, func(k Key) bool { return k.Name == name })]
}

func keysOf(t reflect.Type) []Key {
	keys := make([]Key, 0, t.NumField())
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		is := textfile.SplitList(field.Tag.Get("is"))
		keys = append(keys, Key{
			Name: name, Help: field.Tag.Get("help"), Arg: field.Tag.Get("arg"), Default: field.Tag.Get("default"),
			Enum:   textfile.SplitList(field.Tag.Get("enum")),
			Policy: slices.Contains(is, "policy"), FileOnly: slices.Contains(is, "file"),
			path: slices.Contains(is, "path"), whole: slices.Contains(is, "whole"), field: field,
		})
	}
	return keys
}

// Flag is the name of the key's flag, without dashes in front.
func (k Key) Flag() string { return strings.ReplaceAll(k.Name, "_", "-") }

// Variable is the name of the key's environment variable.
func (k Key) Variable() string { return "TRIBUNAL_" + strings.ToUpper(k.Name) }

// Switch reports whether the key is true or false, so that its flag takes no value.
func (k Key) Switch() bool { return k.field.Type.Kind() == reflect.Bool }

// Value is the key's value in the settings, as a file would give it.
func (k Key) Value(s *Settings) any {
	value := k.in(reflect.ValueOf(s).Elem()).Interface()
	if d, ok := value.(time.Duration); ok {
		return d.String()
	}
	return value
}

func (k Key) in(parent reflect.Value) reflect.Value { return parent.FieldByIndex(k.field.Index) }

// set replaces v with what the texts say. A list takes them all, anything else the last.
func (k Key) set(v reflect.Value, texts []string) error {
	if v.Kind() != reflect.Slice {
		return k.parse(v, texts[len(texts)-1])
	}
	var items []string
	for _, text := range texts {
		if k.whole {
			items = append(items, text)
		} else {
			items = append(items, textfile.SplitList(text)...)
		}
	}
	if len(items) == 0 && len(texts) > 0 {
		return errors.New("the value is empty")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := k.parse(v.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

func (k Key) parse(v reflect.Value, text string) error {
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case word == "":
		return errors.New("the value is empty")
	case len(k.Enum) > 0:
		if s, err := review.ParseSeverity(word); err == nil && v.Type() == reflect.TypeFor[review.Severity]() {
			word = string(s)
		}
		if !slices.Contains(k.Enum, word) {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(k.Enum, ", "))
		}
		v.SetString(word)
	case v.Type() == reflect.TypeFor[time.Duration]():
		if _, err := strconv.ParseFloat(word, 64); err == nil {
			word += "s"
		}
		d, err := time.ParseDuration(word)
		if err != nil || d <= 0 {
			return fmt.Errorf("%q is not a time above zero, such as 90s or 10m", text)
		}
		v.SetInt(int64(d))
	case v.Kind() == reflect.Bool:
		on := slices.Contains([]string{"true", "yes", "on", "1"}, word)
		if !on && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
			return fmt.Errorf("%q is not true or false", text)
		}
		v.SetBool(on)
	case v.Kind() == reflect.Int:
		n, err := strconv.Atoi(word)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		v.SetInt(int64(n))
		return k.bounds(float64(n))
	case v.Kind() == reflect.Float64:
		n, err := strconv.ParseFloat(strings.TrimPrefix(word, "$"), 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return fmt.Errorf("%q is not a number", text)
		}
		v.SetFloat(n)
		return k.bounds(n)
	default:
		v.SetString(text)
	}
	return nil
}

func (k Key) bounds(n float64) error {
	if least, ok := k.bound("min"); ok && n < least {
		return fmt.Errorf("it must be at least %s", k.field.Tag.Get("min"))
	}
	if most, ok := k.bound("max"); ok && n > most {
		return fmt.Errorf("it must be at most %s", k.field.Tag.Get("max"))
	}
	return nil
}

func (k Key) bound(tag string) (float64, bool) {
	n, err := strconv.ParseFloat(k.field.Tag.Get(tag), 64)
	return n, err == nil
}
