package standin

import (
	"encoding/json"

	"github.com/tribunal-review/tribunal/internal/review"
)

type fields = map[string]any

// seen holds what the model last knew of each finding and of the run's prose, by
// id. Its edits expect that, so they conflict with a person's instead of overwriting them.
type seen map[string]fields

func newSeen(rec *review.Record) seen {
	s := seen{rec.Run.ID: fieldsOf(rec.Run.Prose)}
	for _, f := range rec.Findings {
		s[f.ID] = fieldsOf(f)
	}
	return s
}

// expect makes an edit depend on the known values of the fields that it writes.
func (s seen) expect(id string, edit fields) {
	expected := fields{}
	for name := range edit {
		if name != "finding_id" && name != "run_id" && name != "expect" {
			expected[name] = s[id][name]
		}
	}
	edit["expect"] = expected
}

func fieldsOf(value any) fields {
	all := fields{}
	// What is no JSON object has no fields, and the operation says what is wrong with it.
	_ = json.Unmarshal([]byte(compact(value)), &all)
	if all == nil {
		return fields{}
	}
	return all
}
