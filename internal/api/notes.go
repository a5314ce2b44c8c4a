package api

import (
	"cmp"
	"context"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Remark is what a note says, and where.
type Remark struct {
	Path      string      `json:"path" minLength:"1" maxLength:"4096"`
	Line      int         `json:"line" minimum:"1" maximum:"1e9"`
	EndLine   int         `json:"end_line,omitempty" minimum:"1"`
	Side      review.Side `json:"side,omitempty"`
	Text      string      `json:"text" minLength:"1" maxLength:"16000"`
	MessageID string      `json:"message_id,omitempty" doc:"A message that this note answers."`
}

// Note is a remark on a line of the diff. It is never posted: a person's
// promotion makes a staged finding of it.
type Note struct {
	store.Item
	Remark
	FindingID string `json:"finding_id,omitempty" doc:"The finding that it was promoted to."`
}

// NewNote is the input of add_note.
type NewNote struct {
	RunName
	Remark
	AgentName
}

func addNote(ctx context.Context, c *Call, in NewNote) (Note, error) {
	note := Note{Item: c.item(""), Remark: in.Remark}
	note.Side = cmp.Or(note.Side, review.Head)
	if err := c.checkLine(ctx, review.Location{Path: in.Path, Line: in.Line, EndLine: in.EndLine, Side: in.Side}); err != nil {
		return note, err
	}
	c.Created = true
	err := c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		if err := w.Put(store.KindNote, &note); err != nil || in.MessageID == "" {
			return err
		}
		m, err := getMessage(ctx, c, MessageName{in.MessageID})
		if err != nil || m.State == answered {
			return err
		}
		if err := m.answer(in.name(c), in.Text); err != nil {
			return err
		}
		return w.Put(store.KindMessage, &m)
	})
	return note, err
}

// NoteList is a run's notes, oldest first.
type NoteList struct {
	Notes []Note `json:"notes"`
}

func listNotes(ctx context.Context, c *Call, _ RunName) (NoteList, error) {
	notes, err := store.Items[Note](ctx, c.Store, store.ItemFilter{Kind: store.KindNote, ReviewID: c.Place.ReviewID, RunID: c.Place.RunID})
	return NoteList{notes}, err
}

// NoteName names a note in an input.
type NoteName struct {
	NoteID string `json:"note_id"`
}

// NoteEdit is the input of update_note.
type NoteEdit struct {
	NoteName
	Text string `json:"text" minLength:"1" maxLength:"16000"`
	Expectation
}

func updateNote(ctx context.Context, c *Call, in NoteEdit) (Note, error) {
	return amendItem(ctx, c, store.KindNote, in.NoteID, func(_ store.Writer, note *Note) error {
		err := cmp.Or(c.mayChange(note), in.check(note))
		note.Text = in.Text
		return err
	})
}

func deleteNote(ctx context.Context, c *Call, in NoteName) (Deleted, error) {
	note, err := store.ReadItem[Note](ctx, c.Store, store.KindNote, c.Place.ReviewID, in.NoteID)
	if err := cmp.Or(err, c.mayChange(&note)); err != nil {
		return Deleted{}, err
	}
	return c.deleteItem(ctx, store.KindNote, in.NoteID)
}

func (c *Call) mayChange(note *Note) error {
	if c.Caller.Agent && !note.Agent {
		return forbidden("%s wrote note %s, and an agent does not change a person's note", note.By, note.ID)
	}
	return nil
}

// Promotion is the input of promote_note.
type Promotion struct {
	NoteName
	Severity Severity `json:"severity,omitempty" doc:"Default: low."`
}

// promoteNote makes a finding, so that a comment reaches the author in one way only.
func promoteNote(ctx context.Context, c *Call, in Promotion) (note Note, err error) {
	if c.Caller.Agent {
		return note, forbidden("only a person can promote a note")
	}
	err = c.Store.Exclusive(ctx, in.NoteID, func() error {
		if note, err = store.ReadItem[Note](ctx, c.Store, store.KindNote, c.Place.ReviewID, in.NoteID); err != nil || note.FindingID != "" {
			return err
		}
		f, err := addFinding(ctx, c, OwnFinding{Draft: note.draft(cmp.Or(in.Severity, Severity(review.Low)))})
		if err != nil {
			return err
		}
		note, err = amendItem(ctx, c, store.KindNote, in.NoteID, func(w store.Writer, note *Note) error {
			note.FindingID = f.ID
			_, err := w.Mark(Marking{Post: review.Staged}.marks(f.Finding, c.Caller))
			return err
		})
		return err
	})
	c.Created = false
	return note, err
}

// draft takes the first line as the title, where it is short enough for one.
func (n Note) draft(severity Severity) Draft {
	const longestTitle = 120
	title, body, _ := strings.Cut(strings.TrimSpace(n.Text), "\n")
	if runes := []rune(title); len(runes) > longestTitle {
		title, body = string(runes[:longestTitle])+"…", n.Text
	}
	return Draft{Title: title, Body: strings.TrimSpace(body), Severity: severity, Path: n.Path, Line: n.Line, EndLine: n.EndLine, Side: n.Side}
}
