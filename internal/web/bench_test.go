package web

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

// large is a review of 300 files and 500 findings, made by the real pipeline.
func large(b *testing.B) (*world, string) {
	base, head := map[string]string{}, map[string]string{}
	for i := range 300 {
		var before, after strings.Builder
		for n := range 12 {
			word := review.Hash(fmt.Sprint(i, n))
			fmt.Fprintf(&before, "def step_%d(order):\n    total = order.cents * %d\n    return total\n\n\n", n, i)
			fmt.Fprintf(&after, "def step_%d(order):\n    total = order.cents * %d\n", n, i)
			if n == 2 || n == 9 && i < 200 {
				fmt.Fprintf(&after, "    total -= order.x%s  # BUG(%s): a%s drops b%s from c%s\n", word[:8], review.Severities()[i%4], word[8:16], word[16:24], word[24:32])
			}
			after.WriteString("    return total\n\n\n")
		}
		path := fmt.Sprintf("area%d/module%d.py", i/15, i)
		base[path], head[path] = before.String(), after.String()
	}
	w := newWorld(b, gitrepo.Change(b, base, head), model.Default, "TRIBUNAL_BUDGET=1000")
	r := w.review(fields{"lenses": []string{review.Generalist}})
	if len(r.Plan.Files) != 300 || r.Run.Counts.Open != 500 {
		b.Fatalf("%d files and %d open findings: %v", len(r.Plan.Files), r.Run.Counts.Open, r.Run.Reasons)
	}
	return w, reviewPath(r.Review.ID)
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
	var usage syscall.Rusage
	ok(b.t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	ms := map[string]float64{"server": float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6}
	for _, process := range must(chromedp.CallBrowser(b.ctx, systeminfo.GetProcessInfo, struct{}{})).ProcessInfo {
		if process.Type == "renderer" {
			ms["page"] += 1000 * process.CPUTime
		} else {
			ms["browser"] += 1000 * process.CPUTime
		}
	}
	return ms
}

// BenchmarkLargeReview reports medians, in real Chromium. Run it with -benchtime 10x.
func BenchmarkLargeReview(b *testing.B) {
	w, home := large(b)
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
	for _, p := range [][2]string{{"diff", "/diff"}, {"run", "/run"}, {"findings", ""}} {
		measure(p[0], func() { tab.do(chromedp.Navigate(w.URL + home + p[1])) }, "usable")
		tab.t = b
		tab.shoot("large-" + p[0])
	}
	tab.open(home)
	marks := 0
	measure("mark", func() {
		tab.press("s")
		if marks++; evaluate[int](tab, `document.querySelectorAll("#list .staged").length`) != marks {
			tab.t.Fatal("the mark does not show")
		}
	}, "shown", "confirmed")
}

// BenchmarkServeLargeReview is the server's share of those times.
func BenchmarkServeLargeReview(b *testing.B) {
	w, home := large(b)
	for name, path := range map[string]string{"findings": "", "diff": "/diff", "file": "/file?path=area0/module1.py", "run": "/run", "outbox": "/outbox"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w.page(200, home+path)
			}
		})
	}
}
