// Package toymodel writes a language model of about 100 KB that llama.cpp and Ollama can load.
//
// It has one llama block, seeded random weights and a token for each byte. Its one
// habit is to close whatever is open, so a JSON Schema draws the shortest answer
// that fits, and free text draws nonsense without end.
package toymodel

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const (
	width       = 32
	feedForward = 64
	// firstByte is the token of byte 0. Before it come unknown, start and end.
	firstByte = 3
)

// llama.cpp's kinds of token.
const (
	normalToken int32 = iota + 1
	unknownToken
	controlToken
	_
	_
	byteToken
)

// Write returns the path of the model, tiny.gguf in a folder that ends with the test.
func Write(t testing.TB) string {
	t.Helper()
	tokens, kinds := vocabulary()
	file := encode([]entry{
		{"general.architecture", "llama"},
		{"llama.context_length", uint32(128 << 10)},
		{"llama.embedding_length", uint32(width)},
		{"llama.block_count", uint32(1)},
		{"llama.feed_forward_length", uint32(feedForward)},
		{"llama.attention.head_count", uint32(1)},
		{"llama.attention.layer_norm_rms_epsilon", float32(1e-5)},
		{"tokenizer.ggml.model", "llama"},
		{"tokenizer.ggml.tokens", tokens},
		{"tokenizer.ggml.scores", make([]float32, len(tokens))},
		{"tokenizer.ggml.token_type", kinds},
	}, weights(len(tokens)))
	path := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func vocabulary() (tokens []string, kinds []int32) {
	tokens, kinds = []string{"<unk>", "<s>", "</s>"}, []int32{unknownToken, controlToken, controlToken}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, byteToken)
	}
	// SentencePiece writes a space as this character, which would otherwise take three tokens.
	return append(tokens, "▁"), append(kinds, normalToken)
}

func weights(tokens int) []tensor {
	random := rand.New(rand.NewPCG(1, 1))
	matrix := func(name string, columns, rows int) tensor {
		values := make([]float32, columns*rows)
		for i := range values {
			values[i] = float32(random.NormFloat64() / 50)
		}
		return tensor{name, []int{columns, rows}, values}
	}
	norm := func(name string) tensor { return tensor{name, []int{width}, slices.Repeat([]float32{1}, width)} }

	// The first column of each embedding outweighs all that the block adds. So the
	// first column of the output acts as a bias, whatever the prompt and the sampler's seed.
	embedding, output := matrix("token_embd.weight", width, tokens), matrix("output.weight", width, tokens)
	for token := range tokens {
		embedding.values[token*width] = 1
	}
	for _, closer := range `]}"` {
		output.values[(firstByte+int(closer))*width] = 4
	}
	return []tensor{
		embedding, output, norm("output_norm.weight"), norm("blk.0.attn_norm.weight"), norm("blk.0.ffn_norm.weight"),
		matrix("blk.0.attn_q.weight", width, width),
		matrix("blk.0.attn_k.weight", width, width),
		matrix("blk.0.attn_v.weight", width, width),
		matrix("blk.0.attn_output.weight", width, width),
		matrix("blk.0.ffn_gate.weight", width, feedForward),
		matrix("blk.0.ffn_up.weight", width, feedForward),
		matrix("blk.0.ffn_down.weight", feedForward, width),
	}
}
