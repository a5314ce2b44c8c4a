package agent

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/proc"
)

// reading hides the preset's switches where they are turned off, so that set means on.
func (p Preset) reading(getenv func(string) string) func(string) string {
	return func(name string) string {
		value := getenv(name)
		if p.AllowWith[name] != nil && slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(value))) {
			return ""
		}
		return value
	}
}

// own is what the CLI gets of the variables that its preset lists, as NAME=value in order.
func (p Preset) own(getenv func(string) string) []string {
	names := slices.Clone(p.Allow)
	for name, more := range p.AllowWith {
		if getenv(name) != "" {
			names = append(append(names, name), more...)
		}
	}
	slices.Sort(names)
	return proc.Allow(getenv, names...)
}

// inherited is the part of our environment that a CLI gets: what any program
// needs to find its home, its keyring and the network, and the preset's own list.
func (p Preset) inherited(getenv func(string) string) []string {
	names := []string{
		"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ",
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	}
	return append(proc.Allow(getenv, names...), p.own(getenv)...)
}

// prepare fills the attempt's private folder, and says how to start the CLI in it.
func (p Preset) prepare(s setup, system string) (proc.Spec, error) {
	var errs []error
	render := func(text string) string {
		text, err := s.render(text)
		errs = append(errs, err)
		return text
	}
	place := func(name string) string {
		path := filepath.Join(s.Dir, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700))
		return path
	}

	// Its temporary files, which can hold the prompt, end with the attempt.
	spec := proc.Spec{Dir: place("empty"), Env: append(p.inherited(s.Getenv), "NO_COLOR=1", "TMPDIR="+place("tmp"))}
	errs = append(errs, os.Mkdir(spec.Dir, 0o700), os.Mkdir(place("tmp"), 0o700), os.WriteFile(place("system.md"), []byte(system), 0o600))
	for name, text := range p.Files {
		path, content := place(name), render(text)
		errs = append(errs, os.WriteFile(path, []byte(content), 0o600))
	}
	for name, target := range p.Links {
		path, target := place(name), render(target)
		errs = append(errs, os.Symlink(target, path))
	}
	for _, arg := range p.Args {
		if arg = render(arg); arg != "" {
			spec.Args = append(spec.Args, arg)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		if value := render(p.Env[name]); value != "" {
			spec.Env = append(spec.Env, name+"="+value)
		}
	}
	return spec, errors.Join(errs...)
}
