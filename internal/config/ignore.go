package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// IgnoreFile lists the findings that a whole team ignores, from the repository's root.
const IgnoreFile = ".tribunal/ignore.json"

// maxIgnoreObjects bounds the memory that decoding takes.
const maxIgnoreObjects = 100_000

type ignoreDocument struct {
	Version  int              `json:"version"`
	Findings []review.Ignored `json:"findings"`
}

// Ignored reads the ignore file of a tree, which may be nil. No file ignores nothing.
func Ignored(repository fs.FS) ([]review.Ignored, error) {
	if repository == nil {
		return nil, nil
	}
	text, err := textfile.ReadExact(repository, IgnoreFile, textfile.Limit)
	if absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, &Error{Origin: Origin{Repository, IgnoreFile, 0}, Err: err}
	}
	return parseIgnored(text)
}

func parseIgnored(text []byte) ([]review.Ignored, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	origin := Origin{Layer: Repository, Source: IgnoreFile}
	if err := textfile.CheckJSON(text, maxIgnoreObjects); err != nil {
		return nil, &Error{Origin: origin, Err: fmt.Errorf("%w; remove entries that no longer match", err)}
	}
	document := ignoreDocument{Version: Version}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&document)
	if _, end := decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("text follows the document")
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		origin.Line = lineAt(syntax.Offset)
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		origin.Line = lineAt(wrong.Offset)
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "the document"), wrong.Value)
	}
	switch {
	case document.Version != Version:
		return nil, &Error{origin, "version", fmt.Errorf("unknown version %d; this tribunal reads version %d", document.Version, Version)}
	case err != nil:
		return nil, &Error{Origin: origin, Err: fmt.Errorf(`expected {"version": 1, "findings": [...]}: %w`, err)}
	}
	for i, entry := range document.Findings {
		if entry.ID == "" || entry.Path == "" || entry.Title == "" {
			return nil, &Error{origin, fmt.Sprintf("findings.%d", i), errors.New("an entry needs an id, a path and a title; tribunal ignore writes them")}
		}
	}
	return document.Findings, nil
}

// Ignore adds an entry to the ignore file of the worktree at root, unless its id is there.
func Ignore(root string, entry review.Ignored) (added bool, err error) {
	err = rewrite(root, IgnoreFile, textfile.Limit, func(text []byte) ([]byte, error) {
		entries, err := parseIgnored(text)
		if err != nil || slices.ContainsFunc(entries, func(e review.Ignored) bool { return e.ID == entry.ID }) {
			return text, err
		}
		added = true
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(ignoreDocument{Version, append(entries, entry)})
		return out.Bytes(), err
	})
	return added, err
}
