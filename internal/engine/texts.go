package engine

import (
	"sync"

	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// textBytes is the size of files past which those that are kept are dropped.
const textBytes = 2 << 20

// texts keeps the files that were read last, so that many claims in one file mask and index it once.
type texts struct {
	mu     sync.Mutex
	byFile map[sideFile]*match.Text
	bytes  int
}

// text is a masked file of one side, empty on an error. The file goes by its name in the head.
func (p *Pass) text(side review.Side, name string) (*match.Text, error) {
	t, key := &p.texts, sideFile{side, name}
	t.mu.Lock()
	text := t.byFile[key]
	t.mu.Unlock()
	if text != nil {
		return text, nil
	}
	lines, err := p.lines(side, name)
	if text = match.NewText(lines); err != nil {
		return text, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// A file's two sides stay together, however large.
	if t.byFile == nil || t.bytes > textBytes && t.byFile[sideFile{review.Head, name}] == nil {
		t.byFile, t.bytes = map[sideFile]*match.Text{}, 0
	}
	for _, line := range lines {
		t.bytes += len(line) + 1
	}
	t.byFile[key] = text
	return text, nil
}

// lines are a file's masked lines on one side. The file goes by its name in the head.
func (p *Pass) lines(side review.Side, name string) ([]string, error) {
	return p.snap.Lines(side, nameOn(p.snap, side, name), 1, 0)
}

func nameOn(snap *snapshot.Snapshot, side review.Side, name string) string {
	if f := snap.File(name); f != nil && side == review.Base {
		return f.BasePath()
	}
	return name
}
