package model

import (
	"fmt"

	"github.com/tribunal-review/tribunal/internal/llm"
)

// Shares of a model's context, in percent.
const (
	// promptShare is the most that a first prompt takes where tool results will follow.
	promptShare = 60
	// contextShare is where tool results stop, so that an answer and its repair still fit.
	contextShare = 75
)

const (
	// toolBytes covers the tools' descriptions and the chat template.
	toolBytes = 5000
	// minPromptBytes would hold the instructions and next to no code.
	minPromptBytes = 2000
)

// PromptBytes is the largest first prompt for a model, or zero where its context is unknown.
func PromptBytes(s llm.Settings, bytesPerToken float64, tools bool) (int, error) {
	if s.Context == 0 {
		return 0, nil
	}
	share := contextShare
	if tools {
		share = promptShare
	}
	size := int(float64(min(s.Context*share/100, s.Context-s.MaxTokens))*bytesPerToken) - toolBytes
	if size < minPromptBytes {
		return 0, fmt.Errorf("its context of %d tokens is too small to hold the instructions, some code and an answer; give it a context of %d tokens or more",
			s.Context, int(roomyBytes/bytesPerToken))
	}
	return size, nil
}

// roomyBytes is a context in which a small shard can be reviewed with tools.
const roomyBytes = 24 << 10
