package review

// Scope is the way in which a change was chosen.
type Scope string

// The scopes of a snapshot.
const (
	Worktree    Scope = "worktree"
	StagedScope Scope = "staged"
	Range       Scope = "range"
	Revision    Scope = "revision"
	Patch       Scope = "patch"
)

// Snapshot names the frozen base and head of a change.
type Snapshot struct {
	Scope Scope `json:"scope"`
	// Label words the scope for people: "worktree against main (a1b2c3d)".
	Label string `json:"label"`
	// Base and Head are git tree ids. A bare patch has no base, and its hash as head.
	Base string `json:"base"`
	Head string `json:"head"`
	// HeadCommit is set only where the head is exactly that commit's tree.
	BaseCommit string `json:"base_commit,omitempty"`
	HeadCommit string `json:"head_commit,omitempty"`
	// Branch is the branch that the head is on, if any.
	Branch string `json:"branch,omitempty"`
	// Paths are the globs that narrow the change.
	Paths []string `json:"paths,omitempty"`
}

// Narrow reports whether the snapshot may hold only a part of its branch's change.
func (s Snapshot) Narrow() bool {
	return len(s.Paths) > 0 || s.Scope == StagedScope || s.Scope == Revision || s.Scope == Patch
}

// Plan is what a run set out to do. It never changes once stored.
type Plan struct {
	// Files lists every changed file in scope, excluded ones too.
	Files  []File  `json:"files"`
	Shards []Shard `json:"shards"`
	// Ledger records each hunk of each file that is not excluded.
	Ledger []Hunk `json:"ledger"`
	Lenses []Lens `json:"lenses"`
	// ShardBytes is the size of diff that the shards were cut to.
	ShardBytes int `json:"shard_bytes,omitempty"`
	// PatchBlob is the stored blob that holds the masked patch.
	PatchBlob string `json:"patch_blob,omitempty"`
}

// File is one changed file. A blob id is empty on the side that lacks the file.
type File struct {
	Path     string `json:"path"`
	OldPath  string `json:"old_path,omitempty"`
	Change   string `json:"change"`
	BaseBlob string `json:"base_blob,omitempty"`
	HeadBlob string `json:"head_blob,omitempty"`
	Added    int    `json:"added"`
	Removed  int    `json:"removed"`
	// Excluded is the reason for which no model sees the file.
	Excluded string `json:"excluded,omitempty"`
}

// Shard is a set of related hunks that are reviewed together.
type Shard struct {
	ID       string   `json:"id"`
	Paths    []string `json:"paths"`
	Evidence []Span   `json:"evidence"`
	// Notes state each ambiguous or missing target and each limit hit.
	Notes []string `json:"notes,omitempty"`
	// Bytes is the size of the prompt's shared part.
	Bytes int `json:"bytes"`
}

// Span is a range of lines shown as evidence, with the reason.
type Span struct {
	Path  string `json:"path"`
	Side  Side   `json:"side"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Why   string `json:"why"`
}

// Hunk is one line of the coverage ledger. Start and End are lines of the head.
type Hunk struct {
	// ID hashes the path and the changed text, so it survives edits elsewhere.
	ID    string `json:"id"`
	Path  string `json:"path"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Shard string `json:"shard"`
}

// Lens says what to look for, with all that it inherits folded in.
type Lens struct {
	// ID is the path in the lens tree: "general", "language/go".
	ID      string `json:"id"`
	Summary string `json:"summary,omitempty"`
	// Source is Bundled, "repository", or the path that was given.
	Source string `json:"source"`
	// Paths are the globs of when.paths; none matches every file.
	Paths   []string `json:"paths,omitempty"`
	Effort  string   `json:"effort"`
	Dormant bool     `json:"dormant,omitempty"`
	// Needs lists "intent" and "checks".
	Needs []string `json:"needs,omitempty"`
	// Inherited holds the briefs of its families, outermost first; Brief is its own.
	Inherited []string `json:"inherited,omitempty"`
	Brief     string   `json:"brief"`
	// Rules are a team practice's Reject and Expect lines. A blocking finding must quote one.
	Rules    []string `json:"rules,omitempty"`
	Practice bool     `json:"practice,omitempty"`
}

// Estimate is what a run expects to spend on assignments with no stored result.
type Estimate struct {
	Calls        int     `json:"calls"`
	Reused       int     `json:"reused"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
	// UnpricedTokens are the tokens, of those above, that have no known price.
	UnpricedTokens int `json:"unpriced_tokens,omitempty"`
}

// Bundled is the source of the lenses that come with tribunal.
const Bundled = "bundled"
