package cli

import (
	"fmt"
	"slices"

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
			flag.Usage += fmt.Sprintf(" One of %v.", key.Enum)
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
	choices := make([]string, len(values))
	for i, value := range values {
		choices[i] = string(value)
	}
	if err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err)
	}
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
