package textfile

import (
	"encoding/json"
	"testing"
)

func TestCheckJSONCountsObjectsAndItems(t *testing.T) {
	for text, ok := range map[string]bool{
		`{"a": 1, "b": 2, "c": 3, "d": [1, 2]}`: true,
		`["{{{,,,", "\",,,{{{"]`:                true,
		`{"a": {"b": {}}}`:                      false,
		`{"a\\": [0, null, "", 0]}`:             false,
	} {
		if err := CheckJSON([]byte(text), 2); (err == nil) != ok {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzCheckJSON(f *testing.F) {
	f.Add(`[0, "\\", {"a": [1]}, 0, 0]`)
	f.Fuzz(func(t *testing.T, text string) {
		var items []any
		if CheckJSON([]byte(text), 3) == nil && json.Unmarshal([]byte(text), &items) == nil && len(items) > 4 {
			t.Errorf("%d items passed", len(items))
		}
	})
}
