package model

import (
	"fmt"
	"math"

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
	// submitBytes covers the submit tools and the chat template, and toolBytes the read-only tools.
	submitBytes, toolBytes = 3000, 2500
	// minPromptBytes would hold the instructions and next to no code.
	minPromptBytes = 2000
	// roomyKB is a context in which a small shard can be reviewed with tools.
	roomyKB = 24
)

// PromptBytes is the largest first prompt for a model, or zero where its context is unknown.
func PromptBytes(s llm.Settings, bytesPerToken float64, tools bool) (int, error) {
	if s.Context == 0 {
		return 0, nil
	}
	share, fixed := contextShare, submitBytes
	if tools {
		share, fixed = promptShare, submitBytes+toolBytes
	}
	size := int(float64(min(s.Context*share/100, s.Context-s.MaxTokens))*bytesPerToken) - fixed
	if size < minPromptBytes {
		return 0, fmt.Errorf("its context of %d tokens is too small to hold the instructions, some code and an answer; give it a context of %d tokens or more",
			s.Context, 1024*int(math.Round(roomyKB/bytesPerToken)))
	}
	return size, nil
}
