// Package component finds the real programs that some tests need.
package component

import (
	"os"
	"path/filepath"
	"testing"
)

// Variable lists, as PATH does, the only folders in which components are looked
// for. Tests never search PATH, which may hold a developer's own logged-in tools.
const Variable = "TRIBUNAL_TEST_COMPONENTS"

// Need returns the path of a program, file or folder, and skips the test without it.
func Need(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv(Variable)) {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	t.Skipf("%s is in no folder of %s; .ci/run installs it", name, Variable)
	return ""
}
