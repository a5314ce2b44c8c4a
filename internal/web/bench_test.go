package web

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	runbundle "github.com/tribunal-review/tribunal/internal/bundle"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

// workload is a reviewed pull request, made by the real pipeline, with its bundle.
type workload struct {
	*world
	// pages and parts are names and paths, and bundle is the address of the bundle's page.
	pages, parts [][2]string
	bundle       string
}

// newWorkload changes 50 lines in each file, and has one or two findings in each. For
// every ten files, a finding is staged and has a message and a ticket.
func newWorkload(b testing.TB, files, findings int) *workload {
	base, head := map[string]string{}, map[string]string{}
	for i := range files {
		var before, after strings.Builder
		for n := range 25 {
			word, remark := review.Hash(fmt.Sprint(i, n)), ""
			if n == 2 || n == 9 && i < findings-files {
				remark = fmt.Sprintf("  # BUG(%s): a%s drops b%s from c%s", review.Severities()[i%4], word[8:16], word[16:24], word[24:32])
			}
			fmt.Fprintf(&before, "def step_%d(order):\n    return order.cents * %d\n", n, i)
			fmt.Fprintf(&after, "def step_%d(order):\n    return order.x%s%s\n", n, word[:8], remark)
		}
		path := fmt.Sprintf("area%d/module%d.py", i/15, i)
		base[path], head[path] = before.String(), after.String()
	}
	repo := gitrepo.Change(b, base, head)
	w := newWorld(b, repo, model.Default, append(openPullRequest(b, repo).Env(), "TRIBUNAL_BUDGET=10000", "TRIBUNAL_NO_EVIDENCE=true")...)
	r := w.review(fields{"pull_request": 1, "lenses": []string{review.Generalist}})
	if len(r.Plan.Files) != files || r.Run.Counts.Open != findings {
		b.Fatalf("%d files and %d open findings: %v", len(r.Plan.Files), r.Run.Counts.Open, r.Run.Reasons)
	}
	var staged []string
	for i := files - 1; i >= 0; i -= 10 {
		id := r.Findings[i].ID
		staged = append(staged, id)
		call[any](w, person, "send_message", fields{"run_id": r.Run.ID, "finding_id": id, "text": "Why?"})
		call[any](w, person, "add_ticket", fields{"review_id": r.Review.ID, "title": "Mend " + id, "finding_ids": []string{id}})
	}
	call[any](w, person, "mark_findings", fields{"run_id": r.Run.ID, "finding_ids": staged, "post": "staged"})
	dir, home := b.TempDir(), reviewPath(r.Review.ID)
	ok(b, runbundle.Write(b.Context(), dir, w.Store, r.Run.ID))
	return &workload{w, [][2]string{
		{"reviews", "/"}, {"stats", "/stats"}, {"diff", home + "/diff"}, {"messages", home + "/messages"}, {"outbox", home + "/outbox"},
		{"run", home + "/run"}, {"search", home + "?text=drops"}, {"findings", home},
	}, [][2]string{
		{"finding", home + "/finding?finding=" + staged[0]}, {"file", home + "/file?path=area0/module1.py"},
		{"assignment", home + "/assignment?id=" + r.Assignments[0].ID}, {"preview", home + "/preview"},
	}, "file://" + filepath.Join(dir, runbundle.IndexFile)}
}

// BenchmarkPages times every page, on the server alone and in real Chromium. Run it with -benchtime 7x.
func BenchmarkPages(b *testing.B) {
	for _, size := range []struct {
		name            string
		files, findings int
	}{{"small", 5, 10}, {"medium", 300, 500}, {"large", 3000, 3000}} {
		b.Run(size.name, func(b *testing.B) {
			w := newWorkload(b, size.files, size.findings)
			b.Run("server", w.serve)
			b.Run("browser", w.visit)
		})
	}
}

func (w *workload) serve(b *testing.B) {
	for _, p := range slices.Concat(w.pages, w.parts) {
		b.Run(p[0], func(b *testing.B) {
			size, before := 0, ownTime()
			for b.Loop() {
				size = len(w.page(200, p[1]))
			}
			b.ReportMetric((ownTime()-before)/float64(b.N), "cpu-ms")
			b.ReportMetric(float64(size)/1000, "kB")
		})
	}
}

// stopwatch notes, in milliseconds, the first frame after the page takes keys; and, from
// a key, the first frame after it, and that after the outbox's count has come from the server.
const stopwatch = `
const painted = (name, from) => requestAnimationFrame(() => setTimeout(() => window[name] = performance.now() - from));
addEventListener("DOMContentLoaded", () => painted("usable", 0));
addEventListener("keydown", ({timeStamp}) => {
  window.shown = window.confirmed = 0;
  painted("shown", timeStamp);
  const watch = new MutationObserver(() => { watch.disconnect(); painted("confirmed", timeStamp); });
  watch.observe(document.querySelector(".tabs a[href$=outbox]"), {subtree: true, childList: true, characterData: true});
});`

// processorTime is the milliseconds that the server, the page's process and the rest of
// Chromium have worked. Unlike the clock, it hardly depends on what else the machine does.
func (b *browser) processorTime() map[string]float64 {
	ms := map[string]float64{"server": ownTime()}
	for _, process := range must(chromedp.CallBrowser(b.ctx, systeminfo.GetProcessInfo, struct{}{})).ProcessInfo {
		if process.Type == "renderer" {
			ms["page"] += 1000 * process.CPUTime
		} else {
			ms["browser"] += 1000 * process.CPUTime
		}
	}
	return ms
}

func ownTime() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

// visit reports medians.
func (w *workload) visit(b *testing.B) {
	tab := w.browse()
	must(chromedp.Call(tab.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: stopwatch}))
	measure := func(name string, act func(), watches ...string) {
		b.Run(name, func(b *testing.B) {
			tab.t = b
			times := map[string][]float64{}
			for b.Loop() {
				before := tab.processorTime()
				act()
				for _, watch := range watches {
					times[watch] = append(times[watch], evaluate[float64](tab,
						fmt.Sprintf("new Promise(function look(done) { window.%s ? done(%[1]s) : setTimeout(look, 50, done) })", watch)))
				}
				for process, ms := range tab.processorTime() {
					times[process+"-cpu"] = append(times[process+"-cpu"], ms-before[process])
				}
			}
			b.ReportMetric(0, "ns/op")
			for watch, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2], watch+"-ms")
			}
		})
	}
	open := func(name, address string) {
		measure(name, func() { tab.do(chromedp.Navigate(address)) }, "usable")
		tab.t = b
		tab.shoot(strings.ReplaceAll(b.Name(), "/", "-") + "-" + name)
	}
	open("bundle", w.bundle)
	for _, p := range w.pages {
		open(p[0], w.URL+p[1])
	}
	tab.open(w.pages[len(w.pages)-1][1])
	measure("mark", func() {
		const outbox = `document.querySelector(".tabs a[href$=outbox]").textContent`
		before := evaluate[string](tab, outbox)
		tab.press("s")
		tab.untilTrue(outbox + " !== " + must(toJSON(before)))
	}, "shown", "confirmed")
}
