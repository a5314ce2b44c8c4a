package web

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

// firstLines is how many lines of hunks come with the page. Other files load as they near the screen.
const firstLines = 120

// largeFile is the number of changed lines past which a file loads only on request.
const largeFile = 3000

type diffView struct {
	*frame
	// Files are those on the page, and the Tree has them all.
	Files  []*fileView
	Paging paging
	Tree   []*folder
	// Elsewhere are the findings in files that are not shown.
	Elsewhere []findingRow
}

// fileView is one file of the diff with what was said about it.
type fileView struct {
	api.FileHunks
	Frame   *frame
	Remarks []remark
	Rows    []row
	// Unplaced are the remarks whose line cannot be shown.
	Unplaced []remark
	// Refusal says why lines around the hunks could not be read.
	Refusal string
	// Away is set for a file on another page.
	Away bool
}

// remark is a finding, a note or a message on a line.
type remark struct {
	at      review.Location
	Finding *findingRow
	Note    *api.Note
	Thread  *thread
	Frame   *frame `json:"-"`
}

func fileKey(name string) string { return "file-" + review.Hash(name)[:10] }

// Key names the file's element.
func (f *fileView) Key() string { return fileKey(f.Path) }

// Name is the last part of the file's path.
func (f *fileView) Name() string { return path.Base(f.Path) }

// Large reports whether the file would slow the page down.
func (f *fileView) Large() bool {
	return f.Added+f.Removed > largeFile || f.Excluded != "" && f.Added+f.Removed > 0
}

// Findings counts the findings in the file.
func (f *fileView) Findings() (n int) {
	for _, r := range f.Remarks {
		if r.Finding != nil {
			n++
		}
	}
	return n
}

// Source is the address of the file's lines.
func (f *fileView) Source() string {
	return f.Frame.Link("/file", "run", f.Frame.Run.ID, "path", f.Path, "since", f.Frame.Query("since"), "view", f.Frame.Query("view"))
}

// Link leads to the file, on whichever page it is.
func (f *fileView) Link() string {
	if f.Away {
		return f.Frame.Here("page", "", "path", f.Path) + "#" + f.Key()
	}
	return "#" + f.Key()
}

// Version changes when the file must be loaded again.
func (f *fileView) Version() (string, error) {
	var said []any
	for _, r := range f.Remarks {
		if said = append(said, r.Finding, r.Note); r.Thread != nil {
			said = append(said, r.Thread.Messages, f.Frame.Messages.Listening)
		}
	}
	text, err := toJSON(append(said, f.Frame.Run.State, f.Frame.Run.Coverage.Reviewed))
	return review.Hash(text)[:12], err
}

// DiffLink leads to a place in the diff.
func (f *frame) DiffLink(name, element string) string {
	return f.Link("/diff", "path", name) + "#" + cmp.Or(element, fileKey(name))
}

func (v *visit) hunks(f *frame, name string) []api.FileHunks {
	input := fields{"run_id": f.Run.ID, "since": v.query.Get("since"), "path": name, "lines": firstLines}
	return do[api.HunkList](v, "list_hunks", input).Files
}

// remarks sorts what was said on the run by file. Of findings, it takes those that stand.
func (v *visit) remarks(f *frame, findings []review.Finding) map[string][]remark {
	byPath := map[string][]remark{}
	add := func(r remark) {
		r.Frame = f
		byPath[r.at.Path] = append(byPath[r.at.Path], r)
	}
	for i := range findings {
		if finding := &findings[i]; finding.Status != review.Rejected && finding.Status != review.Resolved {
			add(remark{at: finding.Location, Finding: &findingRow{Finding: finding}})
		}
	}
	for _, note := range do[api.NoteList](v, "list_notes", fields{"run_id": f.Run.ID}).Notes {
		if note.FindingID == "" {
			add(remark{at: review.Location{Path: note.Path, Line: note.Line, EndLine: note.EndLine, Side: note.Side}, Note: &note})
		}
	}
	for _, m := range f.Messages.Messages {
		if m.Path != "" && cmp.Or(m.RunID, f.Run.ID) == f.Run.ID {
			add(remark{at: review.Location{Path: m.Path, Line: m.Line, Side: m.Side}, Thread: &thread{Frame: f, Messages: []api.Message{m}}})
		}
	}
	return byPath
}

func diffPage(v *visit) view {
	p := &diffView{frame: v.frame("diff")}
	if v.err != nil {
		return view{}
	}
	remarks := v.remarks(p.frame, p.Record.Shown())
	files, wanted := v.hunks(p.frame, ""), v.query.Get("path")
	p.Paging = p.paginate(len(files), filesPerPage, slices.IndexFunc(files, func(f api.FileHunks) bool { return f.Path == wanted }), "path")
	var all []*fileView
	for i, file := range files {
		if file.Deferred && file.Path == wanted {
			if asked := v.hunks(p.frame, file.Path); len(asked) == 1 {
				file = asked[0]
			}
		}
		shown := &fileView{FileHunks: file, Frame: p.frame, Remarks: remarks[file.Path], Away: i < p.Paging.From || i >= p.Paging.To}
		if shown.Deferred = shown.Deferred || shown.Away || shown.Large() && file.Path != wanted; !shown.Deferred {
			v.layOut(shown)
		}
		delete(remarks, file.Path)
		all = append(all, shown)
	}
	for _, rest := range remarks {
		for _, r := range rest {
			if r.Finding != nil && r.Finding.Status.Open() {
				p.Elsewhere = append(p.Elsewhere, *r.Finding)
			}
		}
	}
	slices.SortFunc(p.Elsewhere, func(a, b findingRow) int {
		return cmp.Or(cmp.Compare(a.Standing(), b.Standing()), cmp.Compare(a.ID, b.ID))
	})
	p.Files, p.Tree = all[p.Paging.From:p.Paging.To], tree(all, "")
	return view{template: "diff", data: p}
}

func filePart(v *visit) view {
	f, name := v.part("diff"), v.query.Get("path")
	if name == "" && v.err == nil {
		v.err = api.Invalid("name a file with path")
	}
	files := v.hunks(f, name)
	if v.err != nil {
		return view{}
	}
	findings, err := v.matching(f.Run.ID, map[string][]string{"path": {name}})
	v.err = err
	shown := &fileView{FileHunks: files[0], Frame: f, Remarks: v.remarks(f, findings)[name]}
	v.layOut(shown)
	return view{template: "lines", data: shown}
}

// folder is a node of the file tree: a file, or a folder with its children.
type folder struct {
	Name     string
	File     *fileView
	Children []*folder
}

// tree nests files that are sorted by path and all start with prefix. A folder with
// nothing but one folder in it shares its line.
func tree(files []*fileView, prefix string) (nodes []*folder) {
	for len(files) > 0 {
		name, _, nested := strings.Cut(files[0].Path[len(prefix):], "/")
		if !nested {
			nodes, files = append(nodes, &folder{Name: name, File: files[0]}), files[1:]
			continue
		}
		n := 1
		for n < len(files) && strings.HasPrefix(files[n].Path, prefix+name+"/") {
			n++
		}
		node := &folder{Name: name, Children: tree(files[:n], prefix+name+"/")}
		if only := node.Children[0]; len(node.Children) == 1 && only.File == nil {
			node = &folder{Name: name + "/" + only.Name, Children: only.Children}
		}
		nodes, files = append(nodes, node), files[n:]
	}
	return nodes
}
