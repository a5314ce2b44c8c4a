package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	spinner     = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	redrawEvery = 100 * time.Millisecond
)

// progress shows one line per reviewer on a terminal, redrawn in place, and
// logs each ended assignment to a pane.
type progress struct {
	mu        sync.Mutex
	reviewers map[string]*workload
	pane      io.Writer
	stop      func()
}

// workload is what one reviewer has to do, and what it last said.
type workload struct {
	assignments map[string]review.Progress
	doing       string
}

// liveTerminal is where lines can be redrawn, or nil. They would overwrite a command's questions.
func (app *App) liveTerminal(r *launch.Review) io.Writer {
	set := r.Site.Settings
	asks := func(name string) bool { return set.Commands[name].Interactive }
	if !isTerminal(app.Stderr) || app.Getenv("TERM") == "dumb" || asks(set.Judge) || slices.ContainsFunc(set.Models, asks) {
		return nil
	}
	return app.Stderr
}

// start draws until stop is called. Either writer may be nil.
func (p *progress) start(plan *review.Record, terminal, pane io.Writer) {
	for _, a := range plan.Assignments {
		p.observe(engine.Event{Assignment: a})
	}
	p.pane, p.stop = pane, func() {}
	if terminal == nil {
		return
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker, began, erase := time.NewTicker(redrawEvery), time.Now(), ""
		defer ticker.Stop()
		for {
			select {
			case <-done:
				fmt.Fprint(terminal, erase)
				return
			case <-ticker.C:
			}
			lines := p.lines(time.Since(began), terminalWidth(terminal))
			fmt.Fprint(terminal, erase+strings.Join(lines, ""))
			erase = "\r" + strings.Repeat(ansi.CUU1, len(lines)) + ansi.EraseScreenBelow
		}
	})
	p.stop = func() { close(done); drawing.Wait() }
}

func (p *progress) observe(e engine.Event) {
	a := e.Assignment
	if a.Status == review.Skipped {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reviewers == nil {
		p.reviewers = map[string]*workload{}
	}
	w := p.reviewers[a.Reviewer]
	if w == nil {
		w = &workload{assignments: map[string]review.Progress{}}
		p.reviewers[a.Reviewer] = w
	}
	task := strings.TrimSpace(fmt.Sprintf("%s %s", a.Kind, a.Lens))
	if a.Status.Ended() && w.assignments[a.ID] != a.Status && p.pane != nil {
		fmt.Fprintln(p.pane, report.Line(fmt.Sprintf("%s: %s %s %s", a.Reviewer, task, a.Status, a.Reason)))
	}
	if w.assignments[a.ID] = a.Status; a.Status == review.Running {
		w.doing = strings.TrimSuffix(task+": "+e.Status, ": ")
	}
}

func (p *progress) lines(elapsed time.Duration, width int) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	names, longest := slices.Sorted(maps.Keys(p.reviewers)), 0
	for _, name := range names {
		longest = max(longest, len(name))
	}
	frames := []rune(spinner)
	lines := make([]string, len(names))
	for i, name := range names {
		w, counts := p.reviewers[name], map[review.Progress]int{}
		for _, status := range w.assignments {
			counts[status]++
		}
		mark, detail := '✓', ""
		if counts[review.Failed] > 0 {
			mark, detail = '✗', fmt.Sprintf("  %d failed", counts[review.Failed])
		}
		if counts[review.Running]+counts[review.Pending] > 0 {
			mark = frames[int(elapsed/redrawEvery)%len(frames)]
			detail += fmt.Sprintf("  %s  %s", elapsed.Truncate(time.Second), report.Line(w.doing))
		}
		line := fmt.Sprintf("%c %-*s  %d/%d%s", mark, longest, report.Line(name), counts[review.Complete], len(w.assignments), detail)
		// A wrapped line would throw off the count of lines to erase.
		if width > 0 {
			line = ansi.Truncate(line, width-1, "…")
		}
		lines[i] = line + "\n"
	}
	return lines
}
