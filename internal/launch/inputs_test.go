package launch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALogLosesItsColours(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ci.log")
	if err := os.WriteFile(path, []byte("\x1b[31mFAIL\x1b[0m\tcafé\r\nnext\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := newSite(Options{}).readSetting("checks_file", path); err != nil || text != "FAIL\tcafé\nnext\n" {
		t.Errorf("got %q, %v", text, err)
	}
}
