package llm

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

// do makes a request that needs no signature, only the key.
func (e Endpoint) do(ctx context.Context, method, address string, payload []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"tribunal"}}
	switch {
	case e.Platform == Azure:
		request.Header.Set("Api-Key", e.Key)
	case e.Key != "":
		request.Header.Set("Authorization", "Bearer "+e.Key)
	}
	return httpClient().Do(request)
}

// send is do for a value, which may be nil. It returns the answer's body.
func (e Endpoint) send(ctx context.Context, method, address string, value any) (_ io.ReadCloser, err error) {
	var payload []byte
	if value != nil {
		if payload, err = encode(value); err != nil {
			return nil, err
		}
	}
	response, err := e.do(ctx, method, address, payload)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// post is the poster of OpenAI's protocols.
func (e Endpoint) post(ctx context.Context, path string, body []byte, into **http.Response) error {
	address, err := url.JoinPath(e.URL, path)
	if err == nil {
		*into, err = e.do(ctx, http.MethodPost, address, body) //nolint:bodyclose // The caller closes it.
	}
	return err
}

// poster posts a body to a path below an endpoint's URL.
type poster func(ctx context.Context, path string, body []byte, into **http.Response) error

// events posts a body and hands over each server-sent event until handle has seen the last.
func (post poster) events(ctx context.Context, path string, value any, handle func(data []byte) (last bool, err error)) error {
	payload, err := encode(value)
	if err != nil {
		return err
	}
	var response *http.Response
	if err := post(ctx, path, payload, &response); err != nil {
		return err
	}
	decoder := ssestream.NewDecoder(response)
	defer func() { _ = decoder.Close() }()
	for decoder.Next() {
		if data := decoder.Event().Data; len(data) > 1 {
			if last, err := handle(data); last || err != nil {
				return err
			}
		}
	}
	return decoder.Err()
}
