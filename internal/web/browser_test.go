package web

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tribunal-review/tribunal/internal/fake/component"
)

var screenshots = flag.String("screenshots", "", "write a picture of every page that the tests audit into this `folder`")

// browser is one tab of a real Chromium, signed in to a world.
type browser struct {
	t   testing.TB
	ctx context.Context
	w   *world

	mu sync.Mutex
	// expected is a part of the one console error that is allowed.
	expected string
}

func (w *world) browse() *browser {
	t := w.t
	// chromedp's defaults turn background networking off, and the sandbox only for root.
	// Debian's chromium is a shell script that needs the standard tools.
	limit, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(limit, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(component.Need(t, "chromium")), chromedp.DisableGPU, chromedp.NoInheritEnv,
		chromedp.Env("HOME="+t.TempDir(), "PATH=/usr/bin:/bin"), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx, w: w}
	console := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for m, err := range console {
			if err != nil {
				return
			}
			b.mu.Lock()
			if b.expected == "" || !strings.Contains(m.Text, b.expected) {
				t.Errorf("the console has a %s from %s: %s", m.Type, m.URL, m.Text)
			}
			b.mu.Unlock()
		}
	})
	prompts := chromedp.Events(ctx, page.JavascriptDialogOpening)
	watching.Go(func() {
		for prompt, err := range prompts {
			if err != nil {
				return
			}
			t.Errorf("the browser shows a prompt: %s %s", prompt.Type, prompt.Message)
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	})
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		closeTab()
		stop()
		watching.Wait()
	})
	b.do(chromedp.EmulateViewport(1360, 850))
	b.open(w.session.Link())
	return b
}

// expectError allows console errors that hold the text. Chromium logs each refused request as one.
func (b *browser) expectError(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = text
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ok(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.w.URL + path))
	b.sees("body[data-ready]", "")
}

// press types keys, such as "j" or kb.Enter.
func (b *browser) press(keys ...string) {
	b.t.Helper()
	for _, key := range strings.Join(keys, "") {
		// A keyboard's text comes with its key, so a page that takes the key gets no text.
		events := kb.Encode(key)
		events[0].Text = events[len(events)/2].Text
		must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *events[0]))
		must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *events[len(events)-1]))
	}
}

// send presses Ctrl+Enter.
func (b *browser) send() {
	b.t.Helper()
	b.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
}

// tabTo presses Tab until the focus is on an element that matches.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 60 {
		if evaluate[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
		b.press(kb.Tab)
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	ok(b.t, err)
	return value
}

// until waits for a condition, through any navigation.
func (b *browser) until(what string, holds func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.shoot("failure")
			b.t.Fatalf("waited in vain for %s; the page says:\n%s", what, evaluate[string](b, "document.body.innerText"))
		}
	}
}

func (b *browser) untilTrue(expression string) {
	b.t.Helper()
	b.until(expression, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("'ready' in document.body.dataset && Boolean("+expression+")"))
		return err == nil && holds
	})
}

func showing(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && (e.value || e.textContent).toString().includes(%s))",
		must(toJSON(selector)), must(toJSON(text)))
}

// sees waits for a visible element with the text, and misses until there is none.
func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.untilTrue(showing(selector, text))
}

func (b *browser) misses(selector, text string) {
	b.t.Helper()
	b.untilTrue("!" + showing(selector, text))
}

// audit holds the page to axe-core in both themes, and checks that a phone need not scroll sideways.
func (b *browser) audit(name string) {
	b.t.Helper()
	if !evaluate[bool](b, "'axe' in window") {
		evaluate[bool](b, string(must(os.ReadFile(component.Need(b.t, "axe.min.js"))))+";true")
	}
	for _, look := range []struct {
		name, theme, rules string
		width              int64
	}{
		{"narrow", "light", "", 390},
		{"dark", "dark", "{runOnly: ['color-contrast']}", 1360},
		{"light", "light", "{}", 1360},
	} {
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.theme}}}))
		b.do(chromedp.EmulateViewport(look.width, 850))
		if over := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
			b.t.Errorf("%s, %s: the page is %d pixels too wide", name, look.name, over)
		}
		b.shoot(name + "-" + look.name)
		if look.rules == "" {
			continue
		}
		// Preloading would fetch the stylesheets, and no rule that runs needs them.
		for _, violation := range evaluate[[]string](b, `axe.run({...`+look.rules+`, preload: false, resultTypes: ["violations"]}).then(r => r.violations
			.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html + v.nodes[0].failureSummary))`) {
			b.t.Errorf("%s, %s: %s", name, look.name, violation)
		}
	}
}

func (b *browser) shoot(name string) {
	if *screenshots != "" {
		ok(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o644))
	}
}
