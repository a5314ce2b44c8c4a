package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Client calls a server's operations over HTTP, by name.
type Client struct {
	URL, Token string
	// Agent, if set, names the caller and marks it as an agent.
	Agent string
	// Operations are those that the server has besides the package's own.
	Operations []Operation
}

// Call runs an operation and decodes its answer into output. A refusal is an *Error.
func (c Client) Call(ctx context.Context, name string, input, output any) error {
	response, err := c.send(ctx, name, input)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(output); err != nil {
		return fmt.Errorf("read the answer to %s: %w", name, err)
	}
	return nil
}

// Stream runs a streaming operation, and calls fn with each item, or with nil
// for a sign of life. It ends with fn's error or the connection's, never with nil.
func (c Client) Stream(ctx context.Context, name string, input any, fn func(json.RawMessage) error) error {
	// A connection can die without a word.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(3*heartbeat, cancel)
	defer silence.Stop()
	response, err := c.send(ctx, name, input)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, MaxBody)
	for item := json.RawMessage(nil); lines.Scan(); {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok {
			item = slices.Clone(data)
		} else if len(lines.Bytes()) == 0 {
			silence.Stop()
			if err := fn(item); err != nil {
				return err
			}
			item = nil
			silence.Reset(3 * heartbeat)
		}
	}
	return fmt.Errorf("the connection to %s ended", c.URL)
}

func (c Client) send(ctx context.Context, name string, input any) (*http.Response, error) {
	all := slices.Concat(table(), c.Operations)
	i := slices.IndexFunc(all, func(op Operation) bool { return op.Name == name })
	if i < 0 {
		return nil, notFound("there is no operation %q", name)
	}
	request, err := c.request(ctx, all[i].Spec, input)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	problem := Fail(response.StatusCode, "%s answered %s", c.URL, response.Status)
	// Something other than tribunal may have answered.
	_ = json.NewDecoder(io.LimitReader(response.Body, MaxBody)).Decode(problem)
	return nil, problem
}

func (c Client) request(ctx context.Context, op Spec, input any) (*http.Request, error) {
	fields, err := fieldsOf[any](input)
	if err != nil {
		return nil, err
	}
	path, query := op.Path(), url.Values{}
	for name, value := range fields {
		if op.inPath(name) {
			path = strings.Replace(path, "{"+name+"}", url.PathEscape(queryValues(value)[0]), 1)
			delete(fields, name)
		} else if !op.hasBody() {
			query[name] = queryValues(value)
		}
	}
	var body []byte
	if op.hasBody() {
		if body, err = json.Marshal(fields); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, op.Method(), strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, Invalid("%q is not a server's address: %v", c.URL, err)
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	if c.Agent != "" {
		request.Header.Set(AgentHeader, c.Agent)
	}
	return request, nil
}

func queryValues(value any) (texts []string) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			texts = append(texts, queryValues(item)...)
		}
		return texts
	case float64:
		return []string{strconv.FormatFloat(v, 'f', -1, 64)}
	}
	return []string{fmt.Sprint(value)}
}
