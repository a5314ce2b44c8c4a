package publish

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/sample"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
)

type fatal interface{ Fatal(...any) }

func travelled(t fatal, l *ledger) *ledger {
	payload, err := l.pack()
	if err == nil {
		l, err = unpack(payload)
	}
	if err != nil || len(payload) > maxPayload {
		t.Fatal(len(payload), err)
	}
	return l
}

func TestTheRecordDecidesAsTheRunDoes(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		rec := sample.Record()
		if rapid.Bool().Draw(t, "complete") {
			for i := range rec.Assignments {
				rec.Assignments[i].Status = review.Complete
			}
		}
		rec.Findings = nil
		for i := range rapid.IntRange(0, 5).Draw(t, "findings") {
			f := review.Finding{ID: fmt.Sprint("f", i), Owed: rapid.IntRange(0, 5).Draw(t, "owed") == 0, Stood: rapid.Bool().Draw(t, "stood")}
			f.Severity = rapid.SampledFrom(review.Severities()).Draw(t, "severity")
			f.Origin = rapid.SampledFrom([]review.Origin{"", review.MissedBefore}).Draw(t, "origin")
			f.MergedInto = rapid.SampledFrom([]string{"", "", "f0", "f1"}).Draw(t, "merged")
			if presence := rapid.SampledFrom([]review.Presence{"", review.Present, review.Absent, review.Unsure}).Draw(t, "ruling"); presence != "" {
				f.Ruling = &review.Ruling{Ruling: presence}
			}
			rec.Findings = append(rec.Findings, f)
		}
		rec.Decide()
		l, told := &ledger{}, rapid.Bool().Draw(t, "told")
		l.advance(rec, func(review.Finding) bool { return told })
		for i, f := range rec.Findings {
			if f.MergedInto == "" && rapid.Bool().Draw(t, "dismiss") {
				m := review.Mark{FindingID: f.ID, Action: review.Dismiss, Reason: review.Waived, At: time.Unix(1, 0)}
				l.mark(m)
				rec.Findings[i].Triage.Dismissed = &m
			}
		}
		rec.Decide()
		if got := travelled(t, l).decide().Run; got.Verdict != rec.Run.Verdict || got.Counts.Blocking != rec.Run.Counts.Blocking {
			t.Fatalf("the record is %s with %d blocking, and the run %s with %d", got.Verdict, got.Counts.Blocking, rec.Run.Verdict, rec.Run.Counts.Blocking)
		}
	})
}

func TestAHugeRecordFitsAndStaysRed(t *testing.T) {
	for _, n := range []int{60, 2000} {
		l := &ledger{RunID: "run", Rules: review.Rules{FailOn: review.High}}
		for range n {
			noise := func(words int) (text string) {
				for range words {
					text += rand.Text() + " "
				}
				return text
			}
			claim := review.Claim{Location: review.Location{Path: noise(1), Line: 1}, Title: noise(2), Body: noise(40), Severity: review.High}
			l.Entries = append(l.Entries, entry{Finding: review.Finding{ID: rand.Text(), Claim: claim}, Listed: true})
		}
		rec := l.decide()
		if room := forge.MaxBody - maxPayload; len(l.summary(nil, rec, nil, room)) > room-100 {
			t.Errorf("%d findings: the summary is too long", n)
		}
		l = travelled(t, l)
		if whole := l.entry(overflow) == nil; whole != (n == 60) {
			t.Errorf("of %d findings, %d are kept", n, len(l.Entries))
		}
		for _, e := range l.Entries {
			if e.ID != overflow {
				l.Marks = append(l.Marks, review.Mark{FindingID: e.ID, Action: review.Dismiss, Reason: review.Waived})
			}
		}
		if got, want := l.decide().Run.Verdict, map[int]review.Verdict{60: review.Clean, 2000: review.Blocked}[n]; got != want {
			t.Errorf("%d findings, and all on the record dismissed: %s", n, got)
		}
	}
}

func TestCommands(t *testing.T) {
	for body, want := range map[string][]Command{
		"\ufeff/Tribunal  DISMISS abc  too  late\r\n":      {{"dismiss", "abc too late"}},
		"Thanks.\n /tribunal waive down\n/tribunal review": {{"waive", "down"}, {"review", ""}},
		"> /tribunal waive quoted":                         nil,
		"````\n```\n/tribunal waive code\n````":            nil,
		"    /tribunal waive code":                         nil,
		"<!--\n/tribunal waive hidden\n-->":                nil,
		"say /tribunal waive":                              nil,
		"/tribunalx waive\n/tribunal":                      nil,
		"/tribunal waive\n<!-- tribunal:finding a b -->":   nil,
	} {
		if got := Commands(body); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func TestSuggestionsFitExactly(t *testing.T) {
	for name, c := range map[string]struct {
		line, quote, replacement string
		fits                     bool
	}{
		"whole line":       {"\ta = 1", "a = 1", "\ta = 2\n", true},
		"part of the line": {"\ta = 1; b = 2", "a = 1", "\ta = 2", false},
		"lost indentation": {"\ta = 1", "a = 1", "a = 2", false},
		"no change":        {"a = 1", "a = 1", "a = 1", false},
		"a masked secret":  {"a = [masked:key]", "a = [masked:key]", "b = 2", false},
		"a fence":          {"a = 1", "a = 1", "```\na", false},
		"a marker":         {"a = 1", "a = 1", "<!-- tribunal:summary a b -->", false},
		"CRLF":             {"a = 1\r", "a = 1", "a = 2", false},
	} {
		f := review.Finding{Claim: review.Claim{Location: review.Location{Line: 1, Quote: c.quote}, Replacement: c.replacement}}
		if got := suggestion(forge.GitHub, f, []string{c.line}); (got != "") != c.fits {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// FuzzText checks that no text can pass for a marker or a command once it is part of a finding's comment.
func FuzzText(f *testing.F) {
	s := signer{key: "key", page: "page"}
	for _, seed := range []string{"", "/tribunal waive x", "```\n/tribunal waive x", s.seal("x", summaryKind, "e30", "bot"), sample.Hostile} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Commands(text)
		body := findingText(review.Finding{Claim: review.Claim{Title: text, Body: text, Fix: text}}, maxText)
		if _, forged := parseMarker(body); forged || len(Commands(body)) > 0 || len(body) > maxText {
			t.Fatalf("active text in %q", body)
		}
		sealed := s.seal(body, threadKind, "payload", "bot")
		if m, _ := parseMarker(sealed + "\r\n"); !s.verifies(m, "Bot") || s.verifies(m, "other") || visible(sealed) != strings.TrimSpace(body) {
			t.Fatalf("the marker of %q is misread", sealed)
		}
	})
}

// FuzzMarker reads a comment as anyone may write it, and a record of any content.
func FuzzMarker(f *testing.F) {
	s := signer{key: "key", page: "page"}
	f.Add("x\n"+markerStart+"finding a,b,closed 00"+markerEnd, `{"format":1,"findings":[{"id":"a","severity":"high"},{"id":"a","past":true}]}`)
	f.Add(markerStart+"summary q1YCAA 0"+markerEnd, `{"format":1,"gap":"x","marks":[{"finding_id":"a","action":"dismiss"}],"waivers":[{}]}`)
	f.Fuzz(func(t *testing.T, body, record string) {
		m, _ := parseMarker(body)
		if s.verifies(m, "bot") {
			t.Fatalf("%q passes for ours", body)
		}
		parseThreadMarker(m.payload)
		_, _ = unpack(m.payload)

		var l ledger
		if json.Unmarshal([]byte(record), &l) != nil {
			return
		}
		payload, err := l.pack()
		if err != nil {
			return
		}
		got, err := unpack(payload)
		if err != nil {
			t.Fatal(err)
		}
		if before, after := l.decide().Run.Verdict, got.decide().Run.Verdict; before != after {
			t.Fatalf("the verdict %s became %s", before, after)
		}
	})
}
