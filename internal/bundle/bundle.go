// Package bundle writes what a run leaves as a folder of files, and reads the findings back.
package bundle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// The names in a bundle.
const (
	ManifestFile = "manifest.json"
	PatchFile    = "patch.diff"
	FindingsFile = "findings.json"
	ReportFile   = "REPORT.md"
	HandoffFile  = "HANDOFF.md"
	IndexFile    = "index.html"
	reviewersDir = "reviewers"
)

// contents is a bundle's files by slash-separated name, and the first error in making them.
type contents struct {
	files map[string][]byte
	err   error
}

func (c *contents) add(name string, data []byte, err error) {
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s: %w", name, err)
	}
	c.files[name] = data
}

func (c *contents) addJSON(name string, value any) {
	data, err := report.JSON(value)
	c.add(name, data, err)
}

func (c *contents) addText(name, text string) { c.add(name, []byte(report.Plain(text)), nil) }

// Write writes a stored run's bundle into dir, which it creates where needed.
// It replaces an earlier bundle there and leaves every other file alone.
func Write(ctx context.Context, dir string, st *store.Store, runID string) error {
	files, err := gather(ctx, st, runID)
	if err == nil {
		err = save(dir, files)
	}
	if err != nil {
		return fmt.Errorf("write the bundle of run %s: %w", runID, err)
	}
	return nil
}

func gather(ctx context.Context, st *store.Store, runID string) (map[string][]byte, error) {
	rec, err := st.Record(ctx, runID)
	if err != nil {
		return nil, err
	}
	reviewers, err := loadReviewers(ctx, st, rec)
	if err != nil {
		return nil, err
	}
	c := &contents{files: map[string][]byte{PatchFile: nil}}
	if id := rec.Plan.PatchBlob; id != "" {
		patch, err := st.Blob(ctx, id)
		c.add(PatchFile, patch, err)
	}
	for name, format := range map[string]string{FindingsFile: "json", ReportFile: "markdown"} {
		var text bytes.Buffer
		err := report.Write(&text, format, rec, report.Options{Kept: true})
		c.add(name, text.Bytes(), err)
	}
	c.addText(HandoffFile, handoff(rec, reviewers))
	html, err := index(rec, reviewers)
	c.add(IndexFile, html, err)
	for _, r := range reviewers {
		r.addTo(c)
	}
	c.addJSON(ManifestFile, newManifest(rec, reviewers, c.files))
	return c.files, c.err
}

// The limits of a findings.json that is read back. Its items are objects, or entries of lists.
const (
	maxFindingsBytes = 128 << 20
	maxFindingsItems = 250_000
)

// Findings reads the findings of the bundle in dir, merged ones too.
func Findings(dir string) ([]review.Finding, error) {
	name := filepath.Join(dir, FindingsFile)
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	text, err := textfile.ReadUpTo(name, maxFindingsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a bundle (tribunal export writes one): %w", dir, err)
	} else if err != nil {
		return nil, err
	}
	if err := textfile.CheckJSON(text, maxFindingsItems); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	var doc report.Document
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if doc.Schema != report.Schema || doc.Findings == nil {
		return nil, fmt.Errorf("%s is not a report of schema %d with a findings list; export the run again", name, report.Schema)
	}
	findings := []review.Finding{}
	for _, e := range doc.Findings {
		findings = append(append(findings, e.Finding), e.Merged...)
	}
	seen := map[string]bool{}
	for i, f := range findings {
		if findings[i].Severity, err = review.ParseSeverity(string(f.Severity)); err != nil {
			return nil, fmt.Errorf("%s, finding %d: %w", name, i+1, err)
		}
		if f.ID == "" || seen[f.ID] {
			return nil, fmt.Errorf("%s, finding %d: its id %q is empty or used twice", name, i+1, f.ID)
		}
		seen[f.ID] = true
	}
	return findings, nil
}
