package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/store"
)

// amendItem reads, changes and stores one item of the call's review, in one transaction.
func amendItem[T any, P interface {
	*T
	store.Document
}](ctx context.Context, c *Call, kind store.Kind, id string, fn func(store.Writer, P) error) (item T, err error) {
	err = c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) (err error) {
		if item, err = store.ReadItem[T](ctx, c.Store, kind, c.Place.ReviewID, id); err != nil {
			return err
		}
		if err := fn(w, &item); err != nil {
			return err
		}
		return w.Put(kind, P(&item))
	})
	return item, err
}

func (c *Call) deleteItem(ctx context.Context, kind store.Kind, id string) (Deleted, error) {
	return Deleted{id}, c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		return w.Delete(kind, store.Item{ID: id, RunID: c.Place.RunID})
	})
}

// Expectation turns an overwrite of someone else's edit into a conflict.
type Expectation struct {
	Expect map[string]any `json:"expect,omitempty" doc:"Fields with the values that you last read. If one differs now, the answer is 409 and nothing changes."`
}

// check compares the expected values with a thing's JSON. A missing field equals a zero value.
func (e Expectation) check(thing any) error {
	if len(e.Expect) == 0 {
		return nil
	}
	current, err := fieldsOf[any](thing)
	if err != nil {
		return err
	}
	zero := func(v any) bool { return v == nil || reflect.ValueOf(v).IsZero() }
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(e.Expect)) {
		if want := e.Expect[name]; !reflect.DeepEqual(want, current[name]) && (!zero(want) || !zero(current[name])) {
			changed = append(changed, name)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	problem := Fail(http.StatusConflict, "%s changed since you read it: read it again and redo your edit", strings.Join(changed, ", "))
	problem.Fields = changed
	return problem
}

// fieldsOf is a struct's JSON object, by field.
func fieldsOf[V any](thing any) (fields map[string]V, err error) {
	raw, err := json.Marshal(thing)
	if err == nil {
		err = json.Unmarshal(raw, &fields)
	}
	return fields, err
}

// set copies a field of a patch, if it was given.
func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}
