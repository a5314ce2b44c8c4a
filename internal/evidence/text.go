package evidence

import (
	"context"
	"fmt"

	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// Read gives the packets' pieces their masked lines. It reads each file once, however many pieces show it.
func Read(ctx context.Context, snap *snapshot.Snapshot, packets []*Packet) error {
	index := map[sheetKey]int{}
	var files [][]*Piece
	for _, packet := range packets {
		for i := range packet.Pieces {
			piece := &packet.Pieces[i]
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
