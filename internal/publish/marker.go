package publish

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// The kinds of marker.
const (
	summaryKind = "summary"
	threadKind  = "finding"
	eventKind   = "review"
)

const markerStart, markerEnd = "<!-- tribunal:", " -->"

// marker is the hidden last line of each comment of ours.
type marker struct{ kind, payload, signature string }

// parseMarker reads only the end of a body, where no quoted or model-written text stands.
func parseMarker(body string) (marker, bool) {
	body = strings.TrimSpace(body)
	line, starts := strings.CutPrefix(body[strings.LastIndexByte(body, '\n')+1:], markerStart)
	line, ends := strings.CutSuffix(line, markerEnd)
	if fields := strings.Fields(line); starts && ends && len(fields) == 3 {
		return marker{fields[0], fields[1], fields[2]}, true
	}
	return marker{}, false
}

// visible is a body of ours without its marker.
func visible(body string) string {
	return strings.TrimSpace(body[:max(0, strings.LastIndex(body, markerStart))])
}

// signer binds a marker to its pull request and its comment's author, so a copy elsewhere is void.
type signer struct {
	key, page string
	// prefix starts each signature.
	prefix string
}

// byKey starts a signature that was made with a signing key, not with a token.
const byKey = "k"

func (s signer) signature(kind, payload, author string) string {
	mac := hmac.New(sha256.New, []byte(s.key))
	mac.Write([]byte(review.Hash("tribunal marker", s.page, strings.ToLower(author), kind, payload)))
	return s.prefix + hex.EncodeToString(mac.Sum(nil)[:16])
}

func (s signer) verifies(m marker, author string) bool {
	return s.key != "" && hmac.Equal([]byte(m.signature), []byte(s.signature(m.kind, m.payload, author)))
}

// seal ends a text with its marker.
func (s signer) seal(text, kind, payload, author string) string {
	return fmt.Sprintf("%s\n\n%s%s %s %s%s", text, markerStart, kind, payload, s.signature(kind, payload, author), markerEnd)
}

// threadMarker says which finding a thread is about. The print knows it again where its id was lost.
type threadMarker struct {
	id, print string
	closed    bool
}

func printOf(f review.Finding) string { return review.Hash(f.Path, f.Quote, f.Title)[:12] }

func (m threadMarker) String() string {
	return m.id + "," + m.print + "," + map[bool]string{false: "open", true: "closed"}[m.closed]
}

func parseThreadMarker(payload string) threadMarker {
	id, rest, _ := strings.Cut(payload, ",")
	hash, state, _ := strings.Cut(rest, ",")
	return threadMarker{id, hash, state == "closed"}
}
