// Package web serves the pages. They are rendered here from the API's read
// operations, and the browser writes through the API's own routes.
package web

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/page"
	"github.com/tribunal-review/tribunal/internal/review"
)

//go:embed assets templates
var files embed.FS

// policy admits only the server's own files: no inline script or style, no frame.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// site is the pages of one server.
type site struct {
	server          *api.Server
	signIn, signOut string
	templates       func() (*template.Template, error)
}

// Mount adds the pages to a server. A visitor whom its Authenticator does not
// know is sent to signIn, with the page that they wanted as ?next=. Where
// signOut is not empty, each page has a button that posts to it.
func Mount(server *api.Server, signIn, signOut string) { mount(server, signIn, signOut) }

func mount(server *api.Server, signIn, signOut string) *site {
	s := &site{server: server, signIn: signIn, signOut: signOut}
	s.templates = sync.OnceValues(func() (*template.Template, error) {
		t, err := page.Templates("", s.functions())
		if err != nil {
			return nil, err
		}
		return t.ParseFS(files, "templates/*.html")
	})
	for pattern, build := range map[string]func(*visit) view{
		"GET /{$}":                         reviewsPage,
		"GET /stats":                       statsPage,
		"GET /reviews/{review}":            findingsPage,
		"GET /reviews/{review}/diff":       diffPage,
		"GET /reviews/{review}/messages":   messagesPage,
		"GET /reviews/{review}/outbox":     outboxPage,
		"GET /reviews/{review}/run":        runPage,
		"GET /reviews/{review}/finding":    findingPart,
		"GET /reviews/{review}/file":       filePart,
		"GET /reviews/{review}/assignment": assignmentPart,
		"GET /reviews/{review}/preview":    previewPart,
		"GET /findings/{finding}":          findingLink,
		"GET /runs/{run}":                  runLink,
		"/":                                missingPage,
	} {
		server.HandleOpen(pattern, s.serve(build))
	}
	server.HandleOpen("GET /assets/{version}/{name}", http.HandlerFunc(serveAsset))
	return s
}

// view is a template with its data, or else an address to go to.
type view struct {
	template string
	data     any
	redirect string
}

// visit is one request for a page. Its first failed operation sticks, and the page then shows that.
type visit struct {
	*http.Request
	server *api.Server
	caller api.Caller
	query  url.Values
	err    error
}

type fields = map[string]any

// do runs an operation as the visitor.
func do[O any](v *visit, name string, input any) (out O) {
	if v.err == nil {
		out, v.err = try[O](v, name, input)
	}
	return out
}

// try is do for an operation whose failure the page shows in its place.
func try[O any](v *visit, name string, input any) (O, error) {
	return api.Do[O](v.Context(), v.server, v.caller, name, input)
}

func (s *site) serve(build func(*visit) view) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, server: s.server, query: r.URL.Query()}
		if v.caller, v.err = s.server.Authenticator(r); v.err != nil && api.Problem(v.err).Status == http.StatusUnauthorized {
			http.Redirect(w, r, s.signIn+"?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
			return
		}
		var shown view
		if v.err == nil {
			shown = build(v)
		}
		switch {
		case v.err != nil:
			problem := api.Problem(v.err)
			s.render(w, problem.Status, view{template: "problem", data: problemView{v.chrome(problem.Title, ""), problem}})
		case shown.redirect != "":
			http.Redirect(w, r, shown.redirect, http.StatusSeeOther)
		default:
			s.render(w, http.StatusOK, shown)
		}
	})
}

type problemView struct {
	chrome
	Problem *api.Error
}

func missingPage(v *visit) view {
	v.err = api.Fail(http.StatusNotFound, "there is no page at %s", v.URL.Path)
	return view{}
}

func (s *site) render(w http.ResponseWriter, status int, shown view) {
	var out bytes.Buffer
	t, err := s.templates()
	if err == nil {
		err = t.ExecuteTemplate(&out, shown.template, shown.data)
	}
	if err != nil {
		s.server.Log.Error("page failed", "page", shown.template, "error", err)
		api.WriteError(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.WriteHeader(status)
	// An error here means that the visitor has gone.
	_, _ = w.Write(out.Bytes())
}

// bundle is the files that the browser loads. Their address holds a hash of them all, so it can keep them for good.
type bundle struct {
	folder  string
	content map[string]string
	modules []string
}

var assets = sync.OnceValue(func() bundle {
	b := bundle{content: map[string]string{}}
	texts := []string{page.Stylesheet}
	// Reading embedded files cannot fail.
	entries, _ := fs.ReadDir(files, "assets")
	for _, entry := range entries {
		data, _ := files.ReadFile("assets/" + entry.Name())
		b.content[entry.Name()], texts = string(data), append(texts, string(data))
		if strings.HasSuffix(entry.Name(), ".js") {
			b.modules = append(b.modules, entry.Name())
		}
	}
	b.content["all.css"] = page.Stylesheet
	for _, name := range []string{"chrome.css", "findings.css", "diff.css", "pages.css"} {
		b.content["all.css"] += b.content[name]
	}
	b.folder = "/assets/" + review.Hash(texts...)[:12] + "/"
	return b
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, known := assets().content[name]
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Security-Policy", policy)
	if r.URL.Path == assets().folder+name {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, strings.NewReader(content))
}

// chrome is what surrounds every page.
type chrome struct {
	Title, Tab, Theme string
	Caller            api.Caller
	// Live is the stream whose events make the page load itself again.
	Live string
}

func (v *visit) chrome(title, tab string) chrome {
	c := chrome{Title: title, Tab: tab, Caller: v.caller}
	if cookie, err := v.Cookie("tribunal_theme"); err == nil && (cookie.Value == "light" || cookie.Value == "dark") {
		c.Theme = cookie.Value
	}
	return c
}

// follow must come before the page's reads, so that its stream misses nothing written during them.
func (v *visit) follow(subject ...string) string {
	latest := do[api.EventPage](v, "list_events", fields{})
	return address("/api/stream/events", url.Values{"subject": subject}, "after", latest.Cursor)
}
