package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

func TestEveryRouteChecksTokenHostAndOrigin(t *testing.T) {
	w := newWorld(t)
	routes := []string{"GET /api/openapi.json", "POST /mcp", "GET /api/nothing"}
	for _, op := range w.Specs() {
		routes = append(routes, regexp.MustCompile(`{\w+}`).ReplaceAllString(op.Route, "x"))
	}
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		for header, want := range map[[2]string]int{
			{"Authorization", ""}: 401, {"Authorization", "Bearer wrong"}: 401, {"Authorization", testToken}: 401,
			{"Host", "rebound.example"}: 403, {"Host", "127.0.0.1.example"}: 403,
			{"Origin", "https://page.example"}: 403, {"Origin", "http://127.0.0.1:1"}: 403, {"Origin", "null"}: 403,
		} {
			status, _ := w.raw(method, path, "", header[:]...)
			equal(t, route+" with "+header[0]+": "+header[1], status, want)
		}
	}
	status, _ := w.raw("GET", "/healthz", "", "Authorization", "", "Origin", w.URL)
	equal(t, "health", status, 200)
}

func TestBadRequests(t *testing.T) {
	w := newWorld(t)
	huge := `{"description": "` + strings.Repeat("x", MaxBody) + `"}`
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"POST", "/api/runs", "{", 400},
		{"POST", "/api/runs", "[]", 400},
		{"POST", "/api/runs", `{"key": "a"} {}`, 400},
		{"POST", "/api/runs", strings.Repeat(`{"a":`, 100_000), 400},
		{"POST", "/api/runs?head=main", "", 400},
		{"POST", "/api/runs", `{"repository_id": 7}`, 400},
		{"POST", "/api/runs", `{"repository_id": "` + t.TempDir() + `"}`, 404},
		{"POST", "/api/runs", `{"lenses": ["nope"]}`, 400},
		{"PUT", "/api/runs", "", 405},
		{"GET", "/api/runs/%00", "", 404},
		{"POST", "/api/runs", "\uFEFF{\r\n\"key\": \"k\"}\r\n", 201},
		{"POST", "/api/runs", `{"key": "k"}`, 200},
	} {
		status, answer := w.raw(c.method, c.path, c.body)
		equal(t, c.path+" "+answer[:min(200, len(answer))], status, c.status)
	}
	for _, path := range []string{"/api/runs", "/mcp"} {
		for _, length := range []int64{int64(len(huge)), -1} {
			request, response := httptest.NewRequest("POST", w.URL+path, strings.NewReader(huge)), httptest.NewRecorder()
			request.ContentLength, request.Header = length, http.Header{"Authorization": {"Bearer " + testToken},
				"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			w.ServeHTTP(response, request)
			equal(t, "a huge body to "+path, response.Code, 413)
		}
	}
}

func TestRightsOnAnotherRepositoryGiveNothing(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	ok(t, w.Store.Register(t.Context(), review.Repository{ID: "other"}))
	stranger, reader := Caller{Rights: Rights{"other": Admin}}, Caller{Rights: Rights{w.Repository: Read, "other": Admin}}
	status := func(caller Caller, name string, input any) int {
		if _, err := Do[any](t.Context(), w.Server, caller, name, input); err != nil {
			return Problem(err).Status
		}
		return 200
	}
	equal(t, "statuses", []int{
		status(Caller{}, "list_skills", nil), status(stranger, "get_finding", FindingName{k.discount.ID}), status(stranger, "start_run", nil),
		status(stranger, "list_findings", fields{"review_id": "change"}), status(stranger, "list_events", fields{"subject": []string{k.run.ID}}),
		status(reader, "get_run", RunName{k.run.ID}), status(reader, "update_run", RunName{k.run.ID}),
	}, []int{403, 403, 403, 404, 403, 200, 403})
	equal(t, "reviews", must(Do[ReviewList](t.Context(), w.Server, stranger, "list_reviews", nil)).Reviews, []ReviewSummary{})
	equal(t, "events", must(Do[EventPage](t.Context(), w.Server, stranger, "list_events", fields{"after": 0})).Events, []store.Event{})
}

// JSON decoding ignores letter case, so a second spelling could name another thing than the one that was checked.
func TestFieldNamesAreExact(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	status, answer := w.raw("PATCH", "/api/findings/"+k.discount.ID, `{"title": "t", "finding_ID": "x", "SEVERITY": "low"}`)
	equal(t, "status", status, 400)
	contains(t, answer, "finding_ID: unknown field", "SEVERITY: unknown field")
}

func TestSecretsAreMaskedAsTheyAreWritten(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	key := "ghp_" + "Zq8kT3vB7nW1xY5cL9mR2dF6hJ0sA4gP8uEe"
	call[review.Assignment](w, w.agent, "update_assignment", fields{"assignment_id": k.assignment, "report": "It uses " + key})
	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": k.discount.ID, "body": "It uses " + key})
	record := must(json.Marshal(w.latest()))
	equal(t, "keys and masks", []int{bytes.Count(record, []byte(key)), min(bytes.Count(record, []byte("It uses [masked:")), 2)}, []int{0, 2})
}

func FuzzRequest(f *testing.F) {
	st := must(store.Open(f.Context(), store.Options{Dir: f.TempDir()}))
	defer st.Close()
	v := must(st.EnsureReview(f.Context(), review.Repository{ID: "repo"}, review.Review{ID: "v"}))
	_, _, err := st.CreateRun(f.Context(), &review.Record{Review: v, Findings: []review.Finding{{ID: "f"}}})
	ok(f, err)
	server := New(Options{Store: st, Authenticator: func(*http.Request) (Caller, error) { return Caller{Rights: Everything()}, nil }})
	f.Add(`text="a"+OR+b*&limit=1&severity=P0,low`, `{"dismiss": "waived", "note": null}`)
	f.Add("text=%00%ff&offset=99999999999999999999&lens=,", `{"post": "posted", "post_url": "http://[", "finding_id": {}}`)
	f.Fuzz(func(t *testing.T, query, body string) {
		list := httptest.NewRequest("GET", "http://localhost/api/findings", nil)
		list.URL.RawQuery = "review_id=v&" + query
		for _, request := range []*http.Request{list, httptest.NewRequest("POST", "http://localhost/api/findings/f/marks", strings.NewReader(body))} {
			response := httptest.NewRecorder()
			if server.ServeHTTP(response, request); response.Code >= 500 || !json.Valid(response.Body.Bytes()) {
				t.Fatalf("%d %s", response.Code, response.Body)
			}
		}
	})
}
