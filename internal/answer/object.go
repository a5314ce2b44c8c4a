package answer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
)

// maxFaults is how many faults an error lists. There is one repair, so it names as many as is useful.
const maxFaults = 12

// object is one JSON object of an answer. Its readers take null for absent, and
// note a fault instead of returning it.
type object struct {
	fields map[string]any
	// path is the object's place in the answer, ending in a dot: "findings[2].".
	path   string
	faults *[]string
}

func (o object) fail(key, format string, args ...any) {
	*o.faults = append(*o.faults, o.path+key+": "+fmt.Sprintf(format, args...))
}

// result is the answer, unless reading it noted a fault.
func (o object) result(answer review.Answer) (review.Answer, error) {
	faults := *o.faults
	if len(faults) == 0 {
		return answer, nil
	}
	if more := len(faults) - maxFaults; more > 0 {
		faults = append(faults[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	return review.Answer{}, errors.New(strings.Join(faults, "; "))
}

// excerpt shows the start of a value in an error, which goes back into a prompt.
func excerpt(value any) string {
	return frame.Line(fmt.Sprintf("%.60q", fmt.Sprint(value)))
}

func (o object) require(keys ...string) {
	for _, key := range keys {
		value := o.fields[key]
		if text, ok := value.(string); value == nil || ok && strings.TrimSpace(text) == "" {
			o.fail(key, "is required")
		}
	}
}

// entries reads a list of objects, also where it was sent as a string or as its only member.
func (o object) entries(key string, limit int) []object {
	value := o.fields[key]
	if text, ok := value.(string); ok {
		if text == "" && o.path != "" {
			return nil
		}
		var err error
		if value, err = decodeAll(unfence(strings.TrimSpace(text))); err != nil || value == nil {
			o.fail(key, "must be JSON, not the string %s", excerpt(text))
			return nil
		}
	}
	list, ok := value.([]any)
	if !ok && value != nil {
		list = []any{value}
	}
	if len(list) > limit {
		o.fail(key, "has %d entries, and the limit is %d", len(list), limit)
		return nil
	}
	var entries []object
	for i, member := range list {
		place := fmt.Sprintf("%s[%d]", key, i)
		if text, ok := member.(string); ok {
			if inner, err := decodeAll(text); err == nil {
				member = inner
			}
		}
		if fields, ok := member.(map[string]any); ok {
			entries = append(entries, object{fields, o.path + place + ".", o.faults})
		} else {
			o.fail(place, "must be an object, not %s", excerpt(member))
		}
	}
	return entries
}

func (o object) text(key string) string {
	switch v := o.fields[fold(key)].(type) {
	case nil:
	case json.Number:
		return v.String()
	case string:
		if len(v) <= maxField {
			return v
		}
		o.fail(key, "is longer than the limit of %d KB", maxField>>10)
	default:
		o.fail(key, "must be a string, not %s", excerpt(v))
	}
	return ""
}

func (o object) prose(key string) string { return strings.TrimSpace(o.text(key)) }

func (o object) word(key string) string { return strings.ToLower(o.prose(key)) }

func (o object) flag(key string) bool {
	value := o.fields[fold(key)]
	switch strings.ToLower(strings.TrimSpace(fmt.Sprint(value))) {
	case "true", "yes", "1":
		return true
	case "false", "no", "0", "", "<nil>":
	default:
		o.fail(key, "must be true or false, not %s", excerpt(value))
	}
	return false
}

// lineRange also takes the sign that a line has in the diff's gutter.
var lineRange = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:lines? ?|l|[+-])?(\d{1,9})(?:\.0+)?(?: ?(?:-|–|\.\.) ?l?(\d{1,9}))?$`)
})

// lines reads a line number or a range. Zero is unknown, and an end of zero is none.
func (o object) lines(key string) (start, end int) {
	text := o.word(key)
	if text == "" {
		return 0, 0
	}
	m := lineRange().FindStringSubmatch(text)
	if m == nil {
		o.fail(key, "must be a line number, not %s", excerpt(text))
		return 0, 0
	}
	start, _ = strconv.Atoi(m[1])
	if end, _ = strconv.Atoi(m[2]); end <= start || start == 0 {
		end = 0
	}
	return start, end
}

func (o object) severity() review.Severity {
	text := o.prose("severity")
	severity, err := review.ParseSeverity(text)
	if err != nil && text != "" {
		o.fail("severity", "unknown severity %s: use critical, high, medium or low", excerpt(text))
	}
	return severity
}

// confidence takes a word or a probability. It decides nothing, so anything else is left out.
func (o object) confidence() string {
	word := o.word("confidence")
	if word == "high" || word == "medium" || word == "low" {
		return word
	}
	switch p, err := strconv.ParseFloat(word, 64); {
	case err != nil || !(0 <= p && p <= 1):
		return ""
	case p >= 0.8:
		return "high"
	case p >= 0.5:
		return "medium"
	default:
		return "low"
	}
}
