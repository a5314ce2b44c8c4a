package evidence

import (
	"context"
	"fmt"

	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// Read gives the packets' pieces their masked lines. It reads each file once, however many pieces show it.
// It also masks reasons and notes: they name definitions, and a secret can stand where a name does.
func Read(ctx context.Context, snap *snapshot.Snapshot, packets []*Packet) error {
	index := map[sheetKey]int{}
	var files [][]*Piece
	for _, packet := range packets {
		for i, note := range packet.Notes {
			packet.Notes[i] = snap.Mask(note)
		}
		for i := range packet.Pieces {
			piece := &packet.Pieces[i]
			piece.Why = snap.Mask(piece.Why)
			key := sheetKey{piece.Path, piece.Side}
			if _, known := index[key]; !known {
				index[key], files = len(files), append(files, nil)
			}
			files[index[key]] = append(files[index[key]], piece)
		}
	}
	return each(ctx, len(files), func(i int) error {
		first := files[i][0]
		text, err := snap.Text(first.Side, first.Path)
		if err != nil {
			return fmt.Errorf("read evidence from %s: %w", first.Path, err)
		}
		for _, piece := range files[i] {
			piece.Lines = text.Lines(piece.Start, piece.End)
		}
		return nil
	})
}
