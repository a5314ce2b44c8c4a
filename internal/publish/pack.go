package publish

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	ledgerFormat = 1
	// maxPayload is the part of the summary's body that the record may take.
	maxPayload = 40 << 10
	maxLedger  = 16 << 20
	maxNote    = 500
)

// pack encodes the record. One that is too large first loses prose, then the
// findings that matter least; none of that can change the verdict to a pass.
func (l ledger) pack() (string, error) {
	l.Format, l.Entries = ledgerFormat, slices.Clone(l.Entries)
	for i := range l.Entries {
		l.Entries[i].Triage = review.Triage{}
	}
	for _, limit := range []int{4000, 400, 100} {
		for i := range l.Entries {
			l.Entries[i].shorten(limit)
		}
		if payload, err := l.encode(); len(payload) <= maxPayload {
			return payload, err
		}
	}
	// Entries are in report order, so the last matter least.
	for all, keep := l.Entries, len(l.Entries); keep > 0; {
		keep = keep * 3 / 4
		l.Entries = all[:keep]
		if slices.ContainsFunc(all[keep:], func(e entry) bool { return !e.Past && (e.Blocks || e.Owed) }) {
			l.Entries = append(slices.Clone(l.Entries), entry{Withheld: true, Finding: review.Finding{
				ID: overflow, Claim: review.Claim{Severity: review.Critical}, Owed: slices.ContainsFunc(all[keep:], func(e entry) bool { return !e.Past && e.Owed }),
			}})
		}
		if payload, err := l.encode(); len(payload) <= maxPayload {
			return payload, err
		}
	}
	return "", fmt.Errorf("the pull request's marks do not fit in %d KB; move lasting dismissals to the ignore file, and delete the summary", maxPayload>>10)
}

// overflow stands for the blocking findings that the record has no room for.
const overflow = "overflow"

func (e *entry) shorten(limit int) {
	for _, text := range []*string{&e.Body, &e.Why, &e.Fix} {
		*text = frame.Clip(*text, limit)
	}
	e.Title = frame.Clip(e.Title, 300)
	if len(e.Quote) > max(limit, 400) {
		// A quote must stay a piece of the code, so it gets no ellipsis.
		e.Quote = strings.ToValidUTF8(e.Quote[:max(limit, 400)], "")
	}
	if e.Ruling != nil {
		ruling := *e.Ruling
		ruling.Reason, ruling.Quote = frame.Clip(ruling.Reason, limit), frame.Clip(ruling.Quote, limit)
		e.Ruling = &ruling
	}
}

func (l ledger) encode() (string, error) {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.DefaultCompression)
	if err == nil {
		err = json.NewEncoder(w).Encode(l)
	}
	if err == nil {
		err = w.Close()
	}
	// This alphabet has no dash, which could end an HTML comment.
	return base64.RawStdEncoding.EncodeToString(packed.Bytes()), err
}

func unpack(payload string) (*ledger, error) {
	l := &ledger{}
	text := flate.NewReader(base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(payload)))
	if err := json.NewDecoder(io.LimitReader(text, maxLedger)).Decode(l); err != nil {
		return nil, err
	}
	if l.Format != ledgerFormat {
		return nil, fmt.Errorf("it is in format %d, and this release reads %d; upgrade tribunal", l.Format, ledgerFormat)
	}
	return l, nil
}
