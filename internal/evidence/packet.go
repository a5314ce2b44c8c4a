// Package evidence gathers, without a model, the source that a reviewer of a
// shard needs besides its diff.
package evidence

import "github.com/tribunal-review/tribunal/internal/review"

// Packet is one shard's evidence. It depends on no other shard's contents.
type Packet struct {
	// Pieces are sorted by path, side and line. They overlap neither each other
	// nor the lines that the shard's diff shows.
	Pieces []Piece
	// Notes state each ambiguous or missing target and each limit hit.
	Notes []string
	// References are the paths and decision records that added lines cite.
	References []Reference
	// Unshown is the source around the shard's own hunks that got no room at all.
	Unshown []review.Span
}

// Piece is a run of masked source lines, one for each line of its span.
type Piece struct {
	review.Span
	// Lines are not stored with a packet: Read gives them back.
	Lines []string `json:"-"`
}

// Reference is a citation in an added line, and what it resolves to.
type Reference struct {
	// Text is the citation as written.
	Text string
	// Path is the file or folder that was found; Heading is a decision record's title.
	Path    string
	Heading string
	Found   bool
}

// Spans returns where the pieces lie, as the plan records them.
func (p *Packet) Spans() []review.Span {
	spans := make([]review.Span, len(p.Pieces))
	for i, piece := range p.Pieces {
		spans[i] = piece.Span
	}
	return spans
}
