package web

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestALinkSignsInOnceAndTheCookieHoldsOnlyForOurOwnPages(t *testing.T) {
	w := newShop(t)
	if answer, _ := w.send(http.MethodGet, "/stats?x=1", ""); answer.Header.Get("Location") != "/sign-in?next=%2Fstats%3Fx%3D1" {
		t.Errorf("a stranger got %d, to %q", answer.StatusCode, answer.Header.Get("Location"))
	}
	link, old := w.session.Link(), w.session.Link()
	answer, _ := w.send(http.MethodGet, link, "")
	expect(t, link+answer.Header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax", "!"+token)
	cookie, _, _ := strings.Cut(answer.Header.Get("Set-Cookie"), ";")
	w.session.codes[strings.TrimPrefix(old, signInPath+"?code=")] = time.Now().Add(-time.Second)

	const write = "/api/reviews/none/tickets"
	for _, c := range []struct {
		name, method, path string
		headers            []string
		want               int
	}{
		{"the link again", "GET", link, nil, 401},
		{"an old link", "GET", old, nil, 401},
		{"a page", "GET", "/", []string{"Cookie", cookie}, 200},
		{"a link from elsewhere", "GET", "/", []string{"Cookie", cookie, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, 200},
		{"a wrong cookie", "GET", "/api/reviews", []string{"Cookie", cookie + "0"}, 401},
		{"another port's script", "GET", "/api/reviews", []string{"Cookie", cookie, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}, 403},
		{"our own write", "POST", write, []string{"Cookie", cookie, "Origin", w.URL}, 404},
		{"a write with no origin", "POST", write, []string{"Cookie", cookie}, 403},
		{"another port's write", "POST", write, []string{"Cookie", cookie, "Origin", "http://127.0.0.1:1"}, 403},
	} {
		if answer, body := w.send(c.method, c.path, "", c.headers...); answer.StatusCode != c.want {
			t.Errorf("%s: got %d, want %d: %s", c.name, answer.StatusCode, c.want, body)
		}
	}
}

func TestTheTokenSignsInAndLeadsOnlyToOurOwnPages(t *testing.T) {
	w := newShop(t)
	for form, want := range map[string]string{
		"token=" + token + "&next=/stats":             "/stats",
		"token=+" + token + "%0A&next=//evil.example": "/",
		"token=" + token + "&next=/%5Cevil.example":   "/",
		"token=wrong&next=/stats":                     "",
		"token=":                                      "",
	} {
		answer, _ := w.send(http.MethodPost, signInPath, form, "Content-Type", "application/x-www-form-urlencoded")
		if to := answer.Header.Get("Location"); to != want || (answer.Header.Get("Set-Cookie") == "") != (want == "") {
			t.Errorf("%s leads to %q with cookie %q", form, to, answer.Header.Get("Set-Cookie"))
		}
	}
}
