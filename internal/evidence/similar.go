package evidence

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	// passageLines is the length of the parts into which long definitions and loose lines are cut.
	passageLines = 16
	// maxSharingFiles is how many files may hold a name for it to lead to them.
	maxSharingFiles = 32
	// bytesPerNeighbour sets how many unchanged files are read for the shard's names.
	bytesPerNeighbour = 6 << 10
	// halfway is the summed weight at which a passage gets half of the top score.
	halfway = 0.35
	// dilution is the power by which a name weighs less in each passage, the more passages hold it.
	dilution = 0.4
	// spill is the share of a passage's weight that its neighbours in one function get.
	spill = 0.7
	// Each passage of a changed file weighs sameFile, and up to nextToEdit more, of which half is left after fadeLines.
	sameFile   = 0.2
	nextToEdit = 0.25
	fadeLines  = 60
	// nearFile scales the passages of an unchanged file in a changed file's folder, and farFile those of any other.
	nearFile = 0.85
	farFile  = 0.6
)

// leadToSimilar adds the passages that use the same names as the change: the
// other uses of its fields, constants and variables, and code that does the
// same job. It needs no grammar, so it also serves every other language.
func (g *gathering) leadToSimilar() {
	index := map[string]map[string]int{}
	for i, n := range g.names {
		family := n.usages[0].file.Family()
		if index[family] == nil {
			index[family] = map[string]int{}
		}
		index[family][n.text] = i
	}
	for _, s := range g.sources {
		// The rest of a new file is in other shards' diffs, so nearness alone is no reason to show it.
		edits := s.edits
		if s.Change == diff.Added {
			edits = nil
		}
		if s.head != nil && graph.IsCode(s.Path) && s.head.Bytes(1, s.head.Lines()) <= graph.MaxParseBytes {
			g.addPassages(s.head, index[s.head.Family()], s.weight, edits)
		}
	}
	for _, path := range g.neighbours() {
		f, err := g.graph.File(review.Head, path)
		if err != nil {
			continue
		}
		weight := farFile
		if slices.ContainsFunc(g.sources, func(s *source) bool { return s.weight == 1 && graph.Distance(s.Path, path) == 0 }) {
			weight = nearFile
		}
		if graph.IsTest(path) {
			weight /= 2
		}
		g.addPassages(f, index[f.Family()], weight, nil)
	}
}

// neighbours returns the files outside the shard that share most of its rare names.
func (g *gathering) neighbours() []string {
	shared := map[string]float64{}
	for _, n := range g.names {
		for _, path := range n.files {
			nearness := 1 / (1 + 0.25*float64(graph.Distance(n.usages[0].file.Path, path)))
			if graph.IsTest(path) {
				nearness /= 2
			}
			shared[path] += n.weight * n.weight * nearness
		}
	}
	for _, s := range g.sources {
		delete(shared, s.Path)
	}
	paths := slices.SortedFunc(maps.Keys(shared), func(a, b string) int {
		return cmp.Or(cmp.Compare(shared[b], shared[a]), cmp.Compare(a, b))
	})
	return paths[:min(len(paths), max(g.budget/bytesPerNeighbour, 2))]
}

// addPassages scores each passage of a file by the shard's names in it, and in a changed file also by its nearness to an edit.
func (g *gathering) addPassages(f *graph.File, index map[string]int, weight float64, edits []edit) {
	passages := passagesOf(f)
	sums, whys := g.match(f, passages, index)
	for i, passage := range passages {
		l := lead{file: f, parts: []lines{passage}, why: whys[i], weak: true}
		sum := sums[i]
		if d, ok := f.Enclosing(passage.start); ok && d.Kind.Callable() && d.Line < passage.start {
			l.parts = []lines{{d.Line, d.Line}, passage}
		}
		// A part of a long function is read together with the parts beside it.
		for _, j := range []int{i - 1, i + 1} {
			if j < 0 || j == len(passages) || sums[j]*spill <= sum {
				continue
			}
			seam := max(passage.start, passages[j].start)
			if d, ok := f.Enclosing(seam); ok && d.Kind.Callable() && d.Start < seam {
				sum, l.why = sums[j]*spill, whys[j]
			}
		}
		nearness := 0.0
		for _, e := range edits {
			gap := max(passage.start-e.added.end, e.added.start-passage.end, 0)
			nearness = max(nearness, sameFile+nextToEdit/(1+float64(gap)/fadeLines))
		}
		// What comes before the first definition is a licence and imports.
		if len(f.Definitions) == 0 || passage.end >= f.Definitions[0].Start {
			sum += nearness
		}
		if l.score = scoreSimilar * weight * sum / (sum + halfway); l.score >= minScore {
			g.add(l)
		}
	}
}

// match sums the weights of the names in each passage, and words the two that weigh most.
func (g *gathering) match(f *graph.File, passages []lines, index map[string]int) (sums []float64, whys []string) {
	holds := make([][]int, len(passages))
	spread := make([]int, len(g.names))
	at := 0
	for line, word := range f.Words(1, f.Lines()) {
		id, known := index[string(word)]
		if !known {
			continue
		}
		for passages[at].end < line {
			at++
		}
		if !slices.Contains(holds[at], id) && !f.IsImport(line) {
			holds[at] = append(holds[at], id)
			spread[id]++
		}
	}
	worth := make([]float64, len(g.names))
	for id, n := range g.names {
		worth[id] = n.weight / math.Pow(float64(max(spread[id], 2))/2, dilution)
	}
	for _, ids := range holds {
		slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })
		sum, why := 0.0, "elsewhere in the changed file"
		for rank, id := range ids {
			sum += worth[id] * math.Pow(decay, float64(rank))
			switch rank {
			case 0:
				why = "uses " + g.names[id].text
			case 1:
				why += ", " + g.names[id].text
			}
		}
		sums, whys = append(sums, sum), append(whys, why)
	}
	return sums, whys
}

// passagesOf cuts a file into short functions and runs of other lines. Together they hold each line once.
func passagesOf(f *graph.File) []lines {
	var passages []lines
	next := 1
	cut := func(end int) {
		for parts := (end - next + passageLines) / passageLines; parts > 0; parts-- {
			size := (end - next + 1) / parts
			passages = append(passages, lines{next, next + size - 1})
			next += size
		}
	}
	for _, d := range f.Definitions {
		if d.Kind != graph.Function || d.Start < next {
			continue
		}
		cut(d.Start - 1)
		if d.End-d.Line < shortLines {
			passages, next = append(passages, linesOf(d)), d.End+1
		}
	}
	cut(f.Lines())
	return passages
}
