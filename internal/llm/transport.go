package llm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Endpoint says where and how a provider is reached.
type Endpoint struct {
	Protocol Protocol
	Platform Platform
	// URL is the base URL. On Bedrock and Vertex it may be empty.
	URL string
	Key string
	// Bearer sends the key to an Anthropic endpoint as a bearer token.
	Bearer bool
	// Region, Project and Credentials, a profile's name or a file, serve the clouds.
	Region, Project, Credentials string
	// Metadata lets a cloud's SDK ask the machine's metadata service for credentials.
	Metadata bool
	// Idle is how long a call may be silent; zero is for ever.
	Idle time.Duration
}

// Platform names a host that departs from its protocol's plain form.
type Platform string

// The platforms.
const (
	OpenAI     Platform = "openai"
	OpenRouter Platform = "openrouter"
	Mistral    Platform = "mistral"
	Azure      Platform = "azure"
	Bedrock    Platform = "bedrock"
	Vertex     Platform = "vertex"
	LlamaCpp   Platform = "llamacpp"
	// Switched hosts think unless a field of their own turns that off: DeepSeek, Moonshot and Z.ai.
	Switched Platform = "switched"
)

const (
	connectTimeout = 4 * time.Second
	drainTimeout   = 50 * time.Millisecond
	maxErrorBytes  = 64 << 10
	maxErrorRunes  = 600
	headBytes      = 4 << 10
	// maxReplyBytes is far above the longest reply with all of its framing.
	maxReplyBytes = 128 << 20
)

// New makes a client. It does no I/O before the first call.
func New(e Endpoint) Client {
	return &client{Endpoint: e, protocol: sync.OnceValues(func() (Client, error) {
		switch e.Protocol {
		case Anthropic:
			return newAnthropic(e)
		case Responses:
			return responses{e.post}, nil
		case Gemini:
			return newGemini(e)
		case Ollama:
			return ollama{e}, nil
		default:
			return chat{e.post, e.Platform}, nil
		}
	})}
}

// client gives all protocols one idle timeout and one kind of error.
type client struct {
	Endpoint
	protocol func() (Client, error)
}

func (c *client) Stream(ctx context.Context, request *Request, watch Watch) (Reply, error) {
	protocol, err := c.protocol()
	if err != nil {
		return Reply{}, c.scrub(&Error{Kind: Denied, Message: err.Error()})
	}
	callCtx, x := begin(ctx, c.Idle)
	defer x.end()
	x.platform = c.Platform
	var stopped error
	reply, err := protocol.Stream(callCtx, request, func(size int) error {
		stopped = watch(size)
		return stopped
	})
	if err == nil && reply.Stop == "" {
		err = cmp.Or(x.broken, x.unstreamed(c.Protocol))
	}
	var failure *Error
	switch {
	case stopped != nil:
		return reply, stopped
	case ctx.Err() != nil && (err != nil || reply.Stop == ""):
		return reply, context.Cause(ctx)
	case err == nil:
		return reply, nil
	case errors.As(context.Cause(callCtx), &failure), errors.As(err, &failure):
	case !x.sent:
		failure = &Error{Kind: Denied, Message: "cannot sign in: " + err.Error()}
	default:
		failure = &Error{Kind: Passing, Message: "the stream was cut short or unreadable: " + err.Error()}
	}
	return reply, c.scrub(failure)
}

// scrub removes the key, which some servers repeat in errors, before shortening could split it.
func (e Endpoint) scrub(failure *Error) *Error {
	clean := *failure
	if len(e.Key) >= 4 {
		clean.Message = strings.ReplaceAll(clean.Message, e.Key, "[masked:key]")
	}
	if runes := []rune(clean.Message); len(runes) > maxErrorRunes {
		clean.Message = string(runes[:maxErrorRunes]) + "…"
	}
	return &clean
}

// exchange follows one call through an SDK, by way of its context.
type exchange struct {
	platform Platform
	idle     time.Duration
	timer    *time.Timer
	cancel   context.CancelCauseFunc
	sent     bool
	// broken is why the body ended early. Readers see a plain end, as one SDK logs any other.
	broken error
	// head is the start of the body.
	head []byte
}

// unstreamed explains a body that holds no event: an error with status 200, or a proxy's page.
func (x *exchange) unstreamed(protocol Protocol) error {
	if len(x.head) == 0 || protocol == Ollama || bytes.Contains(x.head, []byte("data:")) || bytes.Contains(x.head, []byte(":event-type")) {
		return nil
	}
	return &Error{Kind: Passing, Message: "the server did not stream an answer, but said: " + errorText(x.head)}
}

type exchangeKey struct{}

func begin(ctx context.Context, idle time.Duration) (context.Context, *exchange) {
	x := &exchange{idle: cmp.Or(idle, 1<<62)}
	ctx, x.cancel = context.WithCancelCause(ctx)
	x.timer = time.AfterFunc(x.idle, func() {
		x.cancel(&Error{Kind: Passing, Message: fmt.Sprintf("the stream was idle for %s; raise --idle-timeout for a slow model", idle)})
	})
	return context.WithValue(ctx, exchangeKey{}, x), x
}

func (x *exchange) end() {
	x.timer.Stop()
	x.cancel(nil)
}

// httpClient is shared by all calls, so that they reuse connections.
var httpClient = sync.OnceValue(func() *http.Client {
	return &http.Client{Transport: transport{&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: 2 * connectTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}}}
})

// transport turns every status but success into an *Error. So no redirect is
// followed, which would carry the key and the code to another host.
type transport struct{ base http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	x := request.Context().Value(exchangeKey{}).(*exchange)
	x.sent = true
	if x.platform == LlamaCpp {
		// It drops connections that it said it would keep.
		request = request.Clone(request.Context())
		request.Close = true
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, connectionError(request.URL, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return nil, statusError(response, text)
	}
	response.Body = &body{response.Body, x, maxReplyBytes}
	return response, nil
}

func connectionError(to *url.URL, err error) *Error {
	var (
		op          *net.OpError
		certificate *tls.CertificateVerificationError
	)
	if errors.As(err, &op) && (op.Op == "dial" || op.Op == "proxyconnect") || errors.As(err, &certificate) ||
		strings.Contains(err.Error(), "TLS handshake") {
		return &Error{Kind: Unreachable, Message: fmt.Sprintf("cannot reach %s: %v; check the network and the provider's base URL", to.Host, err)}
	}
	return &Error{Kind: Passing, Message: fmt.Sprintf("the connection to %s broke: %v", to.Host, err)}
}

type body struct {
	io.ReadCloser
	x    *exchange
	left int
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.x.timer.Reset(b.x.idle)
	b.x.head = append(b.x.head, p[:min(n, headBytes-len(b.x.head))]...)
	if b.left -= n; b.left < 0 {
		err = &Error{Message: fmt.Sprintf("the answer is longer than %d MB", maxReplyBytes>>20)}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		b.x.broken, err = err, io.EOF
	}
	return n, err
}

// Close reads the few bytes that follow a last event, or the connection could not be reused.
func (b *body) Close() error {
	timer := time.AfterFunc(drainTimeout, func() { b.x.cancel(nil) })
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, b.ReadCloser, 1024)
	return b.ReadCloser.Close()
}
