package forge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Limits on what one call may cost.
const (
	maxAnswer    = 32 << 20
	maxPages     = 200
	maxRedirects = 5
	maxAttempts  = 4
	maxWait      = 65 * time.Second
	callTimeout  = 5 * time.Minute
	pageSize     = 100
)

// The refusals that callers tell apart, with errors.Is.
var (
	ErrDenied   = errors.New("the token may not do this")
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("the forge does not accept this")
)

// Error is a forge's refusal.
type Error struct {
	Status  int
	Message string
	// RetryAfter is set for a rate limit.
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%d %s", e.Status, cmp.Or(e.Message, http.StatusText(e.Status)))
	switch {
	case e.RetryAfter > 0:
		text += fmt.Sprintf("; this is a rate limit, so try again in %s", e.RetryAfter.Round(time.Second))
	case e.Status == http.StatusUnauthorized:
		text += "; check the token"
	}
	return text
}

// Is matches ErrDenied, ErrNotFound and ErrInvalid.
func (e *Error) Is(target error) bool {
	kinds := map[int]error{
		http.StatusForbidden: ErrDenied, http.StatusNotFound: ErrNotFound,
		http.StatusBadRequest: ErrInvalid, http.StatusUnprocessableEntity: ErrInvalid,
	}
	return e.RetryAfter == 0 && errors.Is(kinds[e.Status], target)
}

// transport is the one place that holds the token, waits out rate limits and
// turns refusals into errors. The SDKs above it do none of that.
type transport struct {
	host   Host
	origin string
}

func newHTTPClient(h Host) (*http.Client, error) {
	api, err := url.Parse(h.API)
	if err != nil || api.Host == "" {
		return nil, fmt.Errorf("the address of the %s API, %q, is no URL", h.Kind, h.API)
	}
	return &http.Client{
		Transport: transport{h, origin(api)},
		Timeout:   callTimeout,
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			// A write that is redirected as a GET would seem to have worked.
			if next.Method != before[0].Method || len(before) > maxRedirects {
				return errors.New("the repository has moved; use its new address")
			}
			return nil
		},
	}, nil
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL) != t.origin {
		return nil, fmt.Errorf("%s redirects to another host, which is not followed", t.origin)
	}
	if page, _ := strconv.Atoi(request.URL.Query().Get("page")); page > maxPages {
		return nil, fmt.Errorf("the list is longer than %d pages", maxPages)
	}
	var body []byte
	if request.Body != nil {
		var err error
		if body, err = io.ReadAll(request.Body); errors.Join(err, request.Body.Close()) != nil {
			return nil, fmt.Errorf("write the request: %w", err)
		}
	}
	for attempt := 1; ; attempt++ {
		response, err := t.send(request, body)
		refusal, refused := errors.AsType[*Error](err)
		if !refused {
			return response, err
		}
		// A POST that met a server's error may have taken effect. Publishing again finds out.
		wait := refusal.RetryAfter
		// GitLab turns a status away while another is being set on the commit.
		locked := refusal.Status == http.StatusConflict && strings.Contains(request.URL.Path, "/statuses/")
		if locked || refusal.Status >= 500 && request.Method != http.MethodPost {
			wait = time.Duration(attempt*attempt) * 100 * time.Millisecond
		}
		if wait == 0 || wait > maxWait || attempt == maxAttempts {
			return nil, err
		}
		select {
		case <-time.After(wait):
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
}

func (t transport) send(request *http.Request, body []byte) (*http.Response, error) {
	token, err := t.host.Token(request.Context())
	if err != nil {
		return nil, fmt.Errorf("get a token for %s: %w", t.host.URL, err)
	}
	request = request.Clone(request.Context())
	if body != nil {
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	request.Header.Del("Private-Token")
	request.Header.Set("User-Agent", "tribunal")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if strings.HasSuffix(request.URL.Path, "/graphql") && strings.Contains(gjson.GetBytes(answer, "errors.0.message").String(), "rate limit") {
		// GitHub's GraphQL API sends a rate limit with status 200.
		response.StatusCode = http.StatusTooManyRequests
	}
	switch {
	case err != nil:
		return nil, err
	case len(answer) > maxAnswer:
		return nil, fmt.Errorf("the answer is larger than %d MB", maxAnswer>>20)
	case response.StatusCode >= 400:
		if token != "" {
			answer = bytes.ReplaceAll(answer, []byte(token), []byte("[token]"))
		}
		return nil, refusal(response, answer)
	case request.Method == http.MethodGet && response.StatusCode < 300 && !json.Valid(answer):
		// An SDK would take an empty answer for an empty list, and all would be posted again.
		return nil, fmt.Errorf("the answer is empty or no JSON; check that %s is the address of the %s API, with no login page before it", t.host.API, t.host.Kind)
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, nil
}

func refusal(response *http.Response, answer []byte) *Error {
	var said struct{ Message, Error, Errors json.RawMessage }
	_ = json.Unmarshal(answer, &said) // a proxy's page of HTML says nothing worth showing
	words := strings.Fields(strings.ReplaceAll(fmt.Sprintf("%s %s %s", said.Message, said.Error, said.Errors), `"`, ""))
	if string(said.Errors) == "null" {
		words = words[:len(words)-1]
	}
	e := &Error{Status: response.StatusCode, Message: fmt.Sprintf("%.300s", strings.Join(words, " "))}
	if e.Status != http.StatusForbidden && e.Status != http.StatusTooManyRequests {
		return e
	}
	header := response.Header.Get
	seconds, unsaid := strconv.Atoi(header("Retry-After"))
	reset, _ := strconv.ParseInt(cmp.Or(header("X-RateLimit-Reset"), header("RateLimit-Reset")), 10, 64)
	switch {
	case unsaid == nil:
		e.RetryAfter = max(time.Duration(min(seconds, 1<<20))*time.Second, 10*time.Millisecond)
	case cmp.Or(header("X-RateLimit-Remaining"), header("RateLimit-Remaining")) == "0":
		e.RetryAfter = max(time.Until(time.Unix(reset, 0)), time.Second)
	case e.Status == http.StatusTooManyRequests || strings.Contains(e.Message, "secondary rate limit"):
		e.RetryAfter = time.Minute
	}
	return e
}
