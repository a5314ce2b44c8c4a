package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"google.golang.org/genai"
)

// gemini speaks Google's generateContent, directly or on Vertex.
type gemini struct{ models *genai.Models }

func newGemini(e Endpoint) (Client, error) {
	config := &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: e.Key, HTTPClient: httpClient(),
		HTTPOptions: genai.HTTPOptions{BaseURL: e.URL, APIVersion: "v1beta"},
	}
	if e.Platform == Vertex {
		signed, err := vertexClient(e)
		if err != nil {
			return nil, err
		}
		config.Backend, config.APIKey, config.HTTPClient = genai.BackendVertexAI, "", signed
		config.Project, config.Location, config.HTTPOptions.APIVersion = e.Project, e.Region, "v1"
	}
	client, err := genai.NewClient(context.Background(), config)
	if err != nil {
		// The SDK's errors go on to print its configuration, key and all.
		reason, _, _ := strings.Cut(err.Error(), "ClientConfig")
		return nil, errors.New(reason)
	}
	return gemini{client.Models}, nil
}

func (gemini) config(r *Request) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{
		SystemInstruction: genai.NewContentFromText(r.Prompt.System, genai.RoleUser),
		MaxOutputTokens:   int32(min(r.MaxTokens, 1<<30)),
	}
	// Without its thoughts, the stream would be idle for as long as the model thinks.
	switch {
	case r.Thinking == "":
	case r.Budgeted || r.Thinking == Off:
		config.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: r.thinks(), ThinkingBudget: new(int32(r.budget()))}
	default:
		config.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true, ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(string(r.Thinking)))}
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range r.Tools {
		functions = append(functions, &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Schema})
		config.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	if r.Force != "" {
		config.ToolConfig = &genai.ToolConfig{FunctionCallingConfig: &genai.FunctionCallingConfig{
			Mode: genai.FunctionCallingConfigModeAny, AllowedFunctionNames: []string{r.Force},
		}}
	}
	if r.Schema != nil {
		config.ResponseMIMEType, config.ResponseJsonSchema = "application/json", r.Schema
	}
	return config
}

func (gemini) contents(r *Request) []*genai.Content {
	contents := []*genai.Content{genai.NewContentFromText(r.question(), genai.RoleUser)}
	for _, turn := range r.Turns {
		var said []*genai.Part
		for _, result := range turn.Results {
			field := "output"
			if result.Failed {
				field = "error"
			}
			said = append(said, &genai.Part{FunctionResponse: &genai.FunctionResponse{
				ID: result.Call.ID, Name: result.Call.Name, Response: object{field: result.Text},
			}})
		}
		if turn.Text != "" {
			said = append(said, genai.NewPartFromText(turn.Text))
		}
		contents = append(contents,
			genai.NewContentFromParts(turn.Reply.native.([]*genai.Part), genai.RoleModel), genai.NewContentFromParts(said, genai.RoleUser))
	}
	return contents
}

func (g gemini) Stream(ctx context.Context, r *Request, watch Watch) (Reply, error) {
	var (
		reply Reply
		parts []*genai.Part
	)
	for chunk, err := range g.models.GenerateContentStream(ctx, r.Model, g.contents(r), g.config(r)) {
		if failure, ok := errors.AsType[genai.APIError](err); ok {
			event, _ := json.Marshal(failure)
			err = streamError(event)
		}
		if err != nil {
			return reply, err
		}
		for _, part := range readChunk(chunk, &reply) {
			size := len(part.Text)
			switch {
			case part.FunctionCall != nil:
				call := Call{ID: part.FunctionCall.ID, Name: part.FunctionCall.Name}
				if call.Args, err = json.Marshal(part.FunctionCall.Args); err != nil {
					return reply, err
				}
				reply.Calls, size = append(reply.Calls, call), len(call.Args)
			case part.Text == "":
				continue
			case !part.Thought:
				reply.Text += part.Text
			}
			parts = append(parts, part)
			if err := watch(size); err != nil {
				return reply, err
			}
		}
	}
	reply.native = parts
	return reply, nil
}

// readChunk notes a chunk's model, usage and stop reason, and returns its content.
func readChunk(chunk *genai.GenerateContentResponse, reply *Reply) []*genai.Part {
	reply.Model = cmp.Or(chunk.ModelVersion, reply.Model)
	if u := chunk.UsageMetadata; u != nil {
		cached := cacheDetails{Read: int(u.CachedContentTokenCount)}
		reply.Usage = cached.usage(int(u.PromptTokenCount), int(u.CandidatesTokenCount+u.ThoughtsTokenCount))
	}
	if chunk.PromptFeedback != nil && chunk.PromptFeedback.BlockReason != "" {
		reply.Stop = "refusal"
	}
	if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil {
		return nil
	}
	candidate := chunk.Candidates[0]
	reply.Stop = cmp.Or(string(candidate.FinishReason), reply.Stop)
	if candidate.Content == nil {
		return nil
	}
	return slices.DeleteFunc(candidate.Content.Parts, func(part *genai.Part) bool { return part == nil })
}
