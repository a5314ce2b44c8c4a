package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tribunal-review/tribunal/internal/config"
)

// settingFlags gives the command a flag for each of the named keys of
// config.Settings, or for all of them where none is named. Parsing fills the
// result, which config.Load checks.
func settingFlags(cmd *cobra.Command, keys ...string) config.Flags {
	given := config.Flags{}
	for _, key := range config.Keys() {
		if key.FileOnly || len(keys) > 0 && !slices.Contains(keys, key.Name) {
			continue
		}
		flag := &pflag.Flag{Name: key.Flag(), Usage: key.Help, DefValue: key.Default, Value: &settingValue{key, given}}
		if key.Switch() {
			flag.NoOptDefVal = "true"
		}
		if len(key.Enum) > 0 {
			flag.Usage += " One of " + listed(key.Enum) + "."
		}
		cmd.Flags().AddFlag(flag)
		if len(key.Enum) > 0 {
			completeWith(cmd, key.Flag(), key.Enum)
		}
	}
	return given
}

// completeWith has the shell offer these values for a flag that the command has.
func completeWith[S ~string](cmd *cobra.Command, flag string, values []S) {
	if err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words(values), cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err)
	}
}

func words[S ~string](values []S) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

// listed words a flag's choices for people.
func listed[S ~string](values []S) string { return strings.Join(words(values), ", ") }

// choose reads words from a fixed list, in any letter case and with dashes for underscores.
func choose[S ~string](flag string, given []string, among []S) ([]S, error) {
	plain := func(word string) string {
		return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "_", "-")
	}
	var chosen []S
	for _, word := range given {
		i := slices.IndexFunc(among, func(s S) bool { return plain(string(s)) == plain(word) })
		if i < 0 {
			return nil, fmt.Errorf("%s: %q is not one of %s", flag, word, listed(among))
		}
		chosen = append(chosen, among[i])
	}
	return chosen, nil
}

type settingValue struct {
	key   config.Key
	given config.Flags
}

func (v *settingValue) String() string { return v.key.Default }

func (v *settingValue) Set(text string) error {
	v.given[v.key.Name] = append(v.given[v.key.Name], text)
	return nil
}

// Type is the placeholder that the help text shows; pflag shows none for "bool".
func (v *settingValue) Type() string {
	if v.key.Switch() {
		return "bool"
	}
	return v.key.Arg
}
