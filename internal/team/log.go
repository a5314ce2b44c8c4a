package team

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/tribunal-review/tribunal/internal/secret"
)

// longestValue bounds one value of a log line, in characters.
const longestValue = 400

// NewLog writes one JSON object a line. Each text is masked, and cut to its first
// line: what a parser or a program quotes of its input comes after that.
func NewLog(w io.Writer, masker *secret.Masker) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); a.Key == slog.LevelKey || kind != slog.KindString && kind != slog.KindAny {
			return a
		}
		line, _, _ := strings.Cut(masker.Mask(a.Value.String()), "\n")
		return slog.String(a.Key, fmt.Sprintf("%.*s", longestValue, line))
	}}))
}

// warnings leaves out what River says of its ordinary work.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
