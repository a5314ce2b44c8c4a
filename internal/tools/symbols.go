package tools

import (
	"context"
	"errors"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
)

// The most that one answer shows.
const (
	maxDefinitions  = 5
	definitionLines = 120
	maxReferences   = 40
	referenceLines  = 5
)

func (b *Box) findDefinition(ctx context.Context, args arguments, p *page) error {
	return b.lookUp(ctx, args, p, b.symbols.Definitions, maxDefinitions, definitionLines)
}

func (b *Box) findReferences(ctx context.Context, args arguments, p *page) error {
	return b.lookUp(ctx, args, p, b.symbols.References, maxReferences, referenceLines)
}

func (b *Box) lookUp(ctx context.Context, args arguments, p *page, find func(context.Context, string, string) ([]review.Span, error), maxSpans, maxLines int) error {
	if args.Name == "" {
		return errors.New("give a name")
	}
	spans, err := find(ctx, args.Name, args.Path)
	if err != nil {
		return err
	}
	for _, span := range spans[:min(len(spans), maxSpans)] {
		start := max(span.Start, 1)
		end := min(max(span.End, start), start+maxLines-1)
		lines, err := b.snapshot.Lines(span.Side, span.Path, start, end)
		if err != nil {
			return err
		}
		heading := diff.Quote(span.Path)
		if span.Side == review.Base {
			heading += " (base)"
		}
		if span.Why != "" {
			heading += ": " + b.snapshot.Mask(span.Why)
		}
		if p.add(heading) && p.source(start, lines) == len(lines) && end < span.End {
			p.note("it goes on to line %d", span.End)
		}
	}
	if len(spans) == 0 {
		p.note("none was found: try search")
	} else if len(spans) > maxSpans || p.full {
		p.note("there are more: try search with a path")
	}
	return nil
}
