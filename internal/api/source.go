package api

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// Bounds of one answer. A single file's patch or a single line is never cut.
const (
	maxSourceBytes = 256 << 10
	maxSourceLines = 2000
)

// WithSnapshot runs fn on a run's snapshot. It checks no right.
func (s *Server) WithSnapshot(ctx context.Context, runID string, fn func(*snapshot.Snapshot) error) error {
	r, err := s.reopenFor(ctx, launch.Reading, runID, withoutModels())
	if err != nil {
		return err
	}
	defer r.Close()
	return fn(r.Snapshot)
}

// DiffQuery is the input of get_diff.
type DiffQuery struct {
	RunName
	Path   string `json:"path,omitempty" doc:"Only this file."`
	Offset int    `json:"offset,omitempty" minimum:"0" doc:"How many files to pass over."`
}

// DiffPage is the reviewed change, with secrets masked.
type DiffPage struct {
	Files      []review.File `json:"files" doc:"Every changed file. Excluded ones have no patch."`
	Patch      string        `json:"patch"`
	NextOffset int           `json:"next_offset,omitempty" doc:"Set where the patch stops before the last file."`
}

func getDiff(ctx context.Context, c *Call, in DiffQuery) (out DiffPage, err error) {
	err = c.WithSnapshot(ctx, c.Place.RunID, func(snap *snapshot.Snapshot) error {
		out.Files = snap.Ledger()
		files := snap.Files
		if in.Path != "" {
			if files = []*diff.File{snap.File(in.Path)}; files[0] == nil {
				return notFound("the change does not touch %q", in.Path)
			}
			out.Files = slices.DeleteFunc(out.Files, func(f review.File) bool { return f.Path != files[0].Path })
		}
		var patch []byte
		for i := in.Offset; i < len(files) && out.NextOffset == 0; i++ {
			if files[i].Excluded != "" {
				continue
			}
			if next := diff.Format(files[i]); len(patch) > 0 && len(patch)+len(next) > maxSourceBytes {
				out.NextOffset = i
			} else {
				patch = append(patch, next...)
			}
		}
		out.Patch = string(patch)
		return nil
	})
	return out, err
}

// FileQuery is the input of read_file.
type FileQuery struct {
	RunName
	Path  string      `json:"path" minLength:"1" maxLength:"4096"`
	Side  review.Side `json:"side,omitempty" doc:"Default: head."`
	Start int         `json:"start,omitempty" minimum:"1" maximum:"1e9" doc:"Default: 1."`
	End   int         `json:"end,omitempty" minimum:"1" doc:"The last line. Default: the file's."`
}

// FileRange is lines of a file as it was reviewed, with secrets masked.
type FileRange struct {
	Path  string      `json:"path"`
	Side  review.Side `json:"side"`
	Start int         `json:"start"`
	End   int         `json:"end" doc:"The last line given: at most 2,000 lines or 256 KB come at once."`
	Total int         `json:"total" doc:"Lines in the file."`
	Lines []string    `json:"lines"`
}

func readFile(ctx context.Context, c *Call, in FileQuery) (FileRange, error) {
	out := FileRange{Path: in.Path, Side: cmp.Or(in.Side, review.Head), Start: max(in.Start, 1), Lines: []string{}}
	if in.End != 0 && in.End < out.Start {
		return out, Invalid("end: %d is before start", in.End)
	}
	err := c.WithSnapshot(ctx, c.Place.RunID, func(snap *snapshot.Snapshot) error {
		name := in.Path
		if f := snap.File(name); f != nil && out.Side == review.Base {
			name = f.BasePath()
		}
		lines, err := snap.Lines(out.Side, name, 1, 0)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return notFound("the %s has no file %q", out.Side, in.Path)
		case err != nil:
			return Fail(http.StatusUnprocessableEntity, "read %s: %v", in.Path, err)
		case out.Start > max(len(lines), 1):
			return Invalid("%s has only %s", in.Path, review.Count(len(lines), "line"))
		}
		out.Total = len(lines)
		size := 0
		for _, line := range lines[out.Start-1 : min(cmp.Or(in.End, len(lines)), len(lines), out.Start-1+maxSourceLines)] {
			if size += len(line); size > maxSourceBytes && len(out.Lines) > 0 {
				break
			}
			out.Lines = append(out.Lines, line)
		}
		out.End = out.Start + len(out.Lines) - 1
		return nil
	})
	return out, err
}

// checkLine refuses a place that the call's run does not have.
func (c *Call) checkLine(ctx context.Context, at review.Location) error {
	lines, err := readFile(ctx, c, FileQuery{Path: at.Path, Side: at.Side, Start: at.Line, End: at.EndLine})
	if err == nil && at.Last() > lines.Total {
		return Invalid("%s has only %s", at.Path, review.Count(lines.Total, "line"))
	}
	if err != nil && Problem(err).Status == http.StatusNotFound {
		return Invalid("path: %v", err)
	}
	return err
}
