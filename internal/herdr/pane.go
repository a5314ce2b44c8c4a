package herdr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// follow runs in the pane. It shows the screen file as it grows, until the
// review has ended or its process ($1) is gone, and then removes its folder.
const follow = `dir=$(dirname "$0")
trap 'kill $! 2>/dev/null; rm -rf "$dir"' EXIT
trap exit INT TERM HUP
tail -n +1 -f "$dir/screen" &
while [ ! -e "$dir/ended" ] && kill -0 "$1" 2>/dev/null; do sleep 1; done
sleep 2
`

// pane only shows the review. The work stays in this process, which has the
// user's keys and whose exit code is the verdict.
type pane struct {
	dir    string
	screen *os.File
}

func (s *Session) openPane(ctx context.Context) (_ *pane, err error) {
	dir, err := os.MkdirTemp("", "tribunal-pane-")
	if err != nil {
		return nil, err
	}
	screen, err := os.Create(filepath.Join(dir, "screen"))
	defer func() {
		if err != nil {
			_ = screen.Close()
			_ = os.RemoveAll(dir)
		}
	}()
	script := filepath.Join(dir, "follow")
	if err = cmp.Or(err, os.WriteFile(script, []byte(follow), 0o600)); err != nil {
		return nil, err
	}

	split, err := s.call(ctx, "pane", "split", "--current", "--direction", cmp.Or(s.options.Direction, "right"), "--no-focus")
	if err != nil {
		return nil, err
	}
	id := gjson.Get(split, "result.pane.pane_id").String()
	if id == "" {
		return nil, errors.New("its answer names no pane")
	}
	line := fmt.Sprintf("sh '%s' %d", strings.ReplaceAll(script, "'", `'\''`), os.Getpid())
	if _, err = s.call(ctx, "pane", "run", id, line); err != nil {
		_, _ = s.call(ctx, "pane", "close", id)
		return nil, err
	}
	return &pane{dir, screen}, nil
}

// Pane is where to write what the pane shows: progress, then the report. It is nil with no pane.
func (s *Session) Pane() io.Writer {
	if s.pane == nil {
		return nil
	}
	return s.pane.screen
}

// Close lets the pane go back to its shell, with the report still on it.
func (s *Session) Close() {
	if s.pane != nil {
		_ = s.pane.screen.Close()
		_ = os.WriteFile(filepath.Join(s.pane.dir, "ended"), nil, 0o600) // The script also notices our exit.
	}
}
