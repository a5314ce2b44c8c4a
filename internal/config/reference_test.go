package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the schemas and the tables of docs/config.md")

func golden(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date; run go test ./internal/config -update", path)
	}
}

func TestShippedSchemas(t *testing.T) {
	for name, layer := range map[string]Layer{"config": Repository, "user-config": User} {
		text, err := json.MarshalIndent(Schema(layer), "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		golden(t, "../../docs/"+name+".schema.json", string(text)+"\n")
	}
}

func TestDocsListEveryKey(t *testing.T) {
	const path = "../../docs/config.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	tables := map[string]func(Key) bool{
		"policy": func(k Key) bool { return k.Policy },
		"user":   func(k Key) bool { return !k.Policy },
	}
	for name, keep := range tables {
		table := fmt.Sprintf("<!-- %s keys -->\n| key | default | meaning |\n| --- | --- | --- |\n", name)
		for _, k := range Keys() {
			if keep(k) {
				table += rows(k, "")
			}
		}
		marker := regexp.MustCompile(`<!-- ` + name + ` keys -->\n(\|.*\n)*`)
		if !marker.Match(page) {
			t.Fatalf("%s has no table of %s keys", path, name)
		}
		page = marker.ReplaceAllLiteral(page, []byte(table))
	}
	golden(t, path, string(page))
}

func rows(k Key, prefix string) string {
	name, help, t := prefix+k.Name, k.Help, k.field.Type
	if len(k.Enum) > 0 {
		help += " One of `" + strings.Join(k.Enum, "`, `") + "`."
	}
	if k.FileOnly {
		help += " No flag."
	}
	text := fmt.Sprintf("| `%s` | %s | %s |\n", name, k.Default, help)
	if t.Kind() == reflect.Map {
		name += ".NAME"
	}
	if t.Kind() == reflect.Map || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		for _, field := range keysOf(t) {
			text += rows(field, name+".")
		}
	}
	return text
}
