package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Default raises each added line that holds "BUG(severity): title". It rules such
// a finding present while its line stands in the prompt's code, and absent, quoting
// an added line of its file, once it does not. A line with "FALSE(severity): title"
// is raised and then ruled absent; one with "MAYBE(severity): title", unsure.
func Default(request *Request) Reply {
	start := strings.LastIndex(request.Prompt, `<task kind="`)
	if start < 0 {
		return Reply{Text: "There is no task."}
	}
	code := readCode(request.Prompt[:start])
	var reply Reply
	if request.Kind == string(review.Find) {
		for _, l := range code {
			if l.added && l.marker != "" {
				reply.Findings = append(reply.Findings, review.Claim{
					Location: l.Location, Title: l.title, Body: l.title + ".", Fix: "Mend it.", Severity: l.severity, Confidence: "high",
				})
			}
		}
		return reply
	}
	for i, finding := range strings.Split(request.Prompt[start:], "<finding ")[1:] {
		reply.Rulings = append(reply.Rulings, rule(request.FindingIDs[i], html.UnescapeString(finding), code))
	}
	return reply
}

func rule(id, finding string, code []codeLine) review.Ruling {
	ruling := review.Ruling{ID: id, Ruling: review.Absent, Reason: "The marked line is gone."}
	for _, l := range code {
		switch {
		case l.marker != "" && strings.Contains(finding, l.title+"."):
			presence := map[string]review.Presence{"BUG": review.Present, "FALSE": review.Absent, "MAYBE": review.Unsure}
			return review.Ruling{ID: id, Ruling: presence[l.marker], Reason: "The line is marked " + l.marker + ".", Path: l.Path, Quote: l.Quote}
		case ruling.Quote == "" && l.added && l.marker == "" && strings.Contains(finding, l.Path):
			ruling.Path, ruling.Quote = l.Path, l.Quote
		}
	}
	return ruling
}

// codeLine is a line of the head, as a prompt shows it.
type codeLine struct {
	review.Location
	added         bool
	marker, title string
	severity      review.Severity
}

var (
	gutter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+]?)(\d+)\|`) })
	marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(BUG|FALSE|MAYBE)\((\w+)\): *(.*\S)`) })
)

func readCode(shared string) []codeLine {
	var (
		code []codeLine
		path string
		base bool
	)
	for text := range strings.Lines(shared) {
		if named := attribute(text, "path"); text[0] == '<' && named != "" {
			path, base = html.UnescapeString(named), attribute(text, "side") == string(review.Base)
			continue
		}
		m := gutter().FindStringSubmatch(text[:min(len(text), 16)])
		if m == nil {
			continue
		}
		l := codeLine{added: m[1] == "+"}
		l.Line, _ = strconv.Atoi(m[2])
		l.Path, l.Quote = path, strings.TrimSpace(text[len(m[0]):])
		if path == "" || base || l.Quote == "" || m[1] == "-" {
			continue
		}
		if strings.Contains(text, "): ") {
			if m := marker().FindStringSubmatch(text); m != nil {
				l.marker, l.severity, l.title = m[1], review.Severity(m[2]), m[3]
			}
		}
		code = append(code, l)
	}
	return code
}

// Rule answers the requests that meet all of its conditions.
type Rule struct {
	// Model and Contains are parts of the model's name and of the prompt.
	Model    string `json:"model"`
	Contains string `json:"contains"`
	Kind     string `json:"kind"`
	Lens     string `json:"lens"`
	// First limits the rule to a conversation's first call, and Times to so many calls.
	First bool `json:"first"`
	Times int  `json:"times"`
	// Wait is a delay, such as "2s".
	Wait string `json:"wait"`
	Reply
}

// Rules are tried in order, and Default answers where none applies.
type Rules []Rule

// ParseRules reads a JSON list such as [{"model": "gpt", "status": 500, "times": 1}].
func ParseRules(data []byte) (Rules, error) {
	var rules Rules
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&rules); err != nil {
		return nil, fmt.Errorf("reading the fake's rules: %w", err)
	}
	for i, r := range rules {
		if r.Wait == "" {
			continue
		}
		var err error
		if rules[i].Delay, err = time.ParseDuration(r.Wait); err != nil {
			return nil, fmt.Errorf("reading the fake's rule %d: %w", i+1, err)
		}
	}
	return rules, nil
}

// Respond makes the function for Options. A rule that gives no answer of its own,
// only a fault or a delay, adds it to Default's.
func (rules Rules) Respond() func(*Request) Reply {
	var mu sync.Mutex
	used := make([]int, len(rules))
	return func(request *Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		for i, r := range rules {
			if !r.applies(request) || r.Times > 0 && used[i] == r.Times {
				continue
			}
			used[i]++
			if r.Findings == nil && r.Rulings == nil {
				usual := Default(request)
				r.Findings, r.Rulings = usual.Findings, usual.Rulings
			}
			return r.Reply
		}
		return Default(request)
	}
}

func (r Rule) applies(request *Request) bool {
	return strings.Contains(request.Model, r.Model) && strings.Contains(request.Prompt, r.Contains) &&
		(r.Kind == "" || r.Kind == request.Kind) && (r.Lens == "" || r.Lens == request.Lens) && (!r.First || !request.spoke)
}
