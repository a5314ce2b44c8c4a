package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
)

// The variables that lead a client to a server.
const (
	urlVariable   = "TRIBUNAL_URL"
	tokenVariable = "TRIBUNAL_TOKEN"
)

// address is how to reach a local server. Each keeps one in the state folder while it runs.
type address struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

var errNoServer = errors.New("no server is running on this state folder; start one with tribunal serve")

func (app *App) addressDir() string { return filepath.Join(config.StateDir(app.Getenv), "servers") }

// advertise writes the address where only this user can read it. The file stays
// locked while the process lives, so that nobody is sent to a port that a killed
// server left for anyone to take.
func (app *App) advertise(a address) (withdraw func(), err error) {
	if config.StateDir(app.Getenv) == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(app.addressDir(), 0o700); err != nil {
		return nil, err
	}
	for _, dead := range app.addresses(false) {
		_ = os.Remove(dead.path)
	}
	file, err := os.CreateTemp(app.addressDir(), "*.json")
	if err != nil {
		return nil, err
	}
	withdraw = func() { _, _ = os.Remove(file.Name()), file.Close() }
	if err := cmp.Or(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), json.NewEncoder(file).Encode(a)); err != nil {
		withdraw()
		return nil, fmt.Errorf("write the server's address to %s: %w", file.Name(), err)
	}
	return withdraw, nil
}

type announcement struct {
	address
	path string
}

// addresses lists the announcements of the servers that live, or of those that do not.
func (app *App) addresses(living bool) (found []announcement) {
	entries, _ := os.ReadDir(app.addressDir())
	for _, entry := range entries {
		a := announcement{path: filepath.Join(app.addressDir(), entry.Name())}
		file, err := os.Open(a.path)
		if err != nil {
			continue
		}
		if json.NewDecoder(file).Decode(&a.address) == nil && (syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil) == living {
			found = append(found, a)
		}
		_ = file.Close()
	}
	return found
}

// client reaches the given server, else that of TRIBUNAL_URL, else a local one.
// A local server's token goes to that server alone.
func (app *App) client(server string) (api.Client, error) {
	server = strings.TrimSuffix(cmp.Or(server, app.Getenv(urlVariable)), "/")
	token := app.Getenv(tokenVariable)
	for _, local := range app.addresses(true) {
		if server == "" || server == local.URL {
			return api.Client{URL: local.URL, Token: cmp.Or(token, local.Token)}, nil
		}
	}
	switch {
	case server == "":
		return api.Client{}, errNoServer
	case !strings.HasPrefix(server, "http://") && !strings.HasPrefix(server, "https://"):
		return api.Client{}, fmt.Errorf("the server's address %q must start with http:// or https://", server)
	case token == "":
		return api.Client{}, fmt.Errorf("%s is no server of this state folder: set %s to its token", server, tokenVariable)
	}
	return api.Client{URL: server, Token: token}, nil
}
