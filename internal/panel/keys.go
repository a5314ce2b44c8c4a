package panel

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// key is a provider's key, with the name of where it came from.
type key struct{ value, source string }

// findKey reads the provider's variable, else the file that <VARIABLE>_FILE names,
// else its key file. The first that is there decides: a bad one is never passed over.
func (o Options) findKey(p provider) (key, error) {
	for _, variable := range p.keyVariables {
		if value := strings.TrimSpace(o.Getenv(variable)); value != "" {
			return checkKey(key{value, variable})
		}
	}
	for _, variable := range p.keyVariables {
		if path := o.Getenv(variable + "_FILE"); path != "" {
			return readKey(path, variable+"_FILE")
		}
	}
	if path := p.declared.KeyFile; path != "" {
		return readKey(path, "key_file")
	}
	if _, err := os.Lstat(o.keyFile(p)); o.ConfigDir == "" || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return key{}, nil
	}
	return readKey(o.keyFile(p), "keys/"+p.name)
}

func (o Options) keyFile(p provider) string { return filepath.Join(o.ConfigDir, "keys", p.name) }

func readKey(path, source string) (key, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return key{}, fmt.Errorf("cannot read the key file of %s: %w; mend it, as no other key is tried", source, err)
	}
	value := strings.TrimSpace(string(text))
	if value == "" {
		return key{}, fmt.Errorf("the key file of %s, %s, is blank; put the key in it, as no other key is tried", source, path)
	}
	return checkKey(key{value, source})
}

func checkKey(k key) (key, error) {
	if strings.ContainsFunc(k.value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return key{}, fmt.Errorf("the key in %s holds a space, a line break or another character that no key has; give the key alone", k.source)
	}
	return k, nil
}

func (o Options) noKey(p provider) error {
	if len(p.keyVariables) == 0 {
		return fmt.Errorf("no key for %s: write it in %s", p.name, o.keyFile(p))
	}
	names := strings.Join(p.keyVariables, " or ")
	return fmt.Errorf("no key for %s: set %s, name a file in %s_FILE, or write the key in %s", p.name, names, p.keyVariables[0], o.keyFile(p))
}
