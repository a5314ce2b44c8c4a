package bundle

import (
	"bytes"
	"context"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/sample"
)

// The page's colours show that the policy admits the stylesheet; the browser's
// log shows that hostile text left the policy nothing to refuse.
func TestRealChromiumShowsThePageInBothThemes(t *testing.T) {
	chromium := component.Need(t, "chromium")
	dir := written(t, sample.Tainted(sample.Hostile), sample.Hostile)
	ctx, cancel := context.WithTimeout(t.Context(), 80*time.Second)
	defer cancel()
	for scheme, want := range map[string][3]uint32{"0": {0x12, 0x14, 0x17}, "1": {0xf7, 0xf7, 0xf5}} {
		home := t.TempDir()
		shot := filepath.Join(home, "shot.png")
		cmd := exec.CommandContext(ctx, chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
			"--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr", "--user-data-dir="+home,
			"--blink-settings=preferredColorScheme="+scheme, "--screenshot="+shot, "file://"+filepath.Join(dir, IndexFile))
		// Debian's chromium is a shell script that needs the standard tools.
		cmd.Env = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
		log, err := cmd.CombinedOutput()
		if err != nil || strings.Contains(string(log), ":CONSOLE") {
			t.Fatalf("%v: %s", err, log)
		}
		data, err := os.ReadFile(shot)
		check(t, err)
		image, err := png.Decode(bytes.NewReader(data))
		check(t, err)
		if r, g, b, _ := image.At(2, 2).RGBA(); [3]uint32{r >> 8, g >> 8, b >> 8} != want {
			t.Errorf("scheme %s: the background is %x %x %x", scheme, r>>8, g>>8, b>>8)
		}
	}
}
