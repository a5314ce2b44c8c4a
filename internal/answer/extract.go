package answer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

const (
	maxDepth = 32
	// maxFalseStarts bounds the work that prose full of broken JSON can cause.
	maxFalseStarts = 200
)

// landmark matches what the search through prose stops at: a thinking tag, the
// start of an object, or an answer's key that no object has swallowed.
var landmark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)</?(?:think|thinking|thought|reasoning)>|\{\s*"|["'](?:findings|rulings)["']\s*:`)
})

// extract finds the one object that has key, in a tool's arguments or in prose.
func extract(raw []byte, key string) (object, error) {
	if len(raw) > MaxBytes {
		return object{}, fmt.Errorf("the answer is larger than the limit of %d MB", MaxBytes>>20)
	}
	text := strings.TrimSpace(string(textfile.Clean(raw)))
	if text == "" {
		return object{}, fmt.Errorf("the answer is empty: %s", expected(key))
	}
	var fields map[string]any
	if whole, err := decodeAll(unfence(text)); err == nil {
		fields = unwrap(whole, key)
	} else if fields, err = search(text, key); err != nil {
		return object{}, err
	}
	if fields == nil {
		return object{}, fmt.Errorf("the answer has no %q array: %s", key, expected(key))
	}
	return object{fields: fields, faults: new([]string)}, nil
}

func expected(key string) string {
	return fmt.Sprintf("call submit_%s with one JSON object whose %q is an array", key, key)
}

func unfence(text string) string {
	if _, inner, ok := strings.Cut(text, "\n"); ok && strings.HasPrefix(text, "```") {
		return strings.TrimSuffix(inner, "```")
	}
	return text
}

// unwrap returns the answer that a JSON value stands for, or nil. Models also
// send the bare list, the object as a string, or the whole tool call.
func unwrap(value any, key string) map[string]any {
	switch v := value.(type) {
	case string:
		if inner, err := decodeAll(v); err == nil {
			return unwrap(inner, key)
		}
	case []any:
		if len(v) > 0 {
			return map[string]any{key: v}
		}
	case map[string]any:
		if v[key] != nil {
			return v
		}
		for _, wrapper := range []string{"arguments", "parameters", "input", "submit" + key} {
			if inner := unwrap(v[wrapper], key); inner != nil {
				return inner
			}
		}
	}
	return nil
}

// search looks through prose for the answer. Drafts inside a thinking block do
// not count. A broken or different second answer spoils the first, because
// either could be the one that was meant.
func search(text, key string) (map[string]any, error) {
	var (
		found           map[string]any
		spoiled, broken error
		thinking        bool
	)
	for at, falseStarts := 0, 0; falseStarts <= maxFalseStarts; {
		span := landmark().FindStringIndex(text[at:])
		if span == nil {
			if thinking {
				return nil, fmt.Errorf("the answer ends inside a thinking block: %s", expected(key))
			}
			return found, spoiled
		}
		start := at + span[0]
		at += span[1]
		switch mark := text[start:at]; {
		case strings.HasPrefix(mark, "</"):
			// Some servers put the opening tag in the prompt, so it may be missing.
			if thinking || strings.TrimSpace(text[at:]) != "" {
				found, spoiled, broken, thinking = nil, nil, nil, false
			}
		case mark[0] == '<':
			thinking = true
		case thinking:
		case mark[0] == '{':
			value, size, err := decode(text[start:])
			if err != nil {
				at, falseStarts, broken = start+1, falseStarts+1, err
				if errors.Is(err, errCutOff) && spoiled == nil {
					spoiled = err
				}
				continue
			}
			at = start + size
			if answer := unwrap(value, key); found == nil {
				found = answer
			} else if answer != nil && !reflect.DeepEqual(answer, found) {
				spoiled = fmt.Errorf("the answer holds two different objects with %q: send exactly one", key)
			}
		case spoiled == nil && broken != nil:
			spoiled = broken
		case spoiled == nil:
			spoiled = fmt.Errorf("the answer is not valid JSON near %s: %s", excerpt(text[start:]), expected(key))
		}
	}
	return nil, broken
}

var errCutOff = errors.New("the JSON is cut off before its end: send the whole answer again, shorter if need be")

// decodeAll reads a text that is exactly one JSON value.
func decodeAll(text string) (any, error) {
	value, size, err := decode(text)
	if err == nil && strings.TrimSpace(text[size:]) != "" {
		return nil, fmt.Errorf("text follows the JSON: %s", excerpt(text[size:]))
	}
	return value, err
}

// decode reads the JSON value at the start of text, and says how long it is.
func decode(text string) (value any, size int, err error) {
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	value, err = decodeValue(d, 0)
	size = int(d.InputOffset())
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, 0, errCutOff
	case err != nil:
		return nil, 0, fmt.Errorf("the answer is not valid JSON near %s: %w", excerpt(text[max(0, size-20):]), err)
	}
	return value, size, nil
}

// decodeValue folds the spelling of keys and refuses a key with two values,
// where json.Unmarshal would let a later empty list erase the findings.
func decodeValue(d *json.Decoder, depth int) (any, error) {
	token, err := d.Token()
	open, nested := token.(json.Delim)
	if err != nil || !nested {
		return token, err
	}
	if depth == maxDepth {
		return nil, fmt.Errorf("nested deeper than %d levels", maxDepth)
	}
	list, fields := []any{}, map[string]any{}
	for d.More() {
		var name json.Token
		if open == '{' {
			if name, err = d.Token(); err != nil {
				return nil, err
			}
		}
		value, err := decodeValue(d, depth+1)
		if err != nil {
			return nil, err
		}
		key, named := name.(string)
		if !named {
			list = append(list, value)
			continue
		}
		if earlier, ok := fields[fold(key)]; ok && !reflect.DeepEqual(earlier, value) {
			return nil, fmt.Errorf("the key %s has two values", excerpt(key))
		}
		fields[fold(key)] = value
	}
	if _, err := d.Token(); err != nil {
		return nil, err
	}
	if open == '{' {
		return fields, nil
	}
	return list, nil
}

// fold makes same_as, sameAs and Same-As one key.
func fold(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "_", ""), "-", "")
}
