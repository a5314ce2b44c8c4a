package cli

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/tribunal-review/tribunal/internal/proc"
)

// browse shows a file or link in the program that BROWSER names, or else in the desktop's
// browser. The link is printed too, since no opener says whether a window came up.
func (app *App) browse(link string) {
	app.notice("if no browser opens, go to %s", link)
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	words := strings.Fields(cmp.Or(strings.TrimSpace(app.Getenv("BROWSER")), opener))
	path, found := proc.Find(words[0], app.Getenv("PATH"))
	if filepath.IsAbs(words[0]) {
		path = words[0]
	} else if !found {
		app.notice("cannot start a browser: %s is not on PATH; BROWSER names another", words[0])
		return
	}
	cmd := exec.Command(path, append(words[1:], link)...)
	// In a session of its own, the browser outlives a Ctrl-C that stops tribunal.
	cmd.Env, cmd.SysProcAttr = app.Environ, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		app.notice("cannot start a browser: %v; BROWSER names another", err)
		return
	}
	go func() { _ = cmd.Wait() }()
}
