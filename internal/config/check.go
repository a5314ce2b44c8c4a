package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// check finds the faults that lie between keys, or that a value's type does not show.
func (s *Settings) check() error {
	if strings.HasPrefix(s.Base, "-") {
		return s.Fault("base", fmt.Errorf("%q is not the name of a branch or commit", s.Base))
	}
	for key, entries := range map[string][]string{"models": s.Models, "judge": {s.Judge}} {
		// The user's command would run in an export of the repository, and may execute what it finds there.
		if i := slices.IndexFunc(entries, s.IsCommand); i >= 0 && s.FromRepository(key) {
			return s.Fault(key, fmt.Errorf("a repository may not choose the command %q; name it in your own config, or with --%s", entries[i], key))
		}
	}
	globs := map[string][]string{"paths": s.Paths, "generated": s.Generated, "include": s.Include}
	profiles := map[string][]string{"profile": {s.Profile}, "judge_profile": {s.JudgeProfile}}
	for _, name := range slices.Sorted(maps.Keys(s.Commands)) {
		command := s.Commands[name]
		if err := checkName(name); err != nil {
			return s.Fault("commands", err)
		}
		if command.Run == "" {
			return s.Fault("commands", fmt.Errorf("%s has no run", name))
		}
		globs["commands"] = append(globs["commands"], command.Export...)
		profiles["commands"] = append(profiles["commands"], command.Profile)
	}
	for _, name := range slices.Sorted(maps.Keys(s.ModelOverrides)) {
		profiles["model_overrides"] = append(profiles["model_overrides"], s.ModelOverrides[name].Profile)
	}
	for _, k := range Keys() {
		for _, glob := range globs[k.Name] {
			if err := textfile.CheckGlob(glob); err != nil {
				return s.Fault(k.Name, err)
			}
		}
		for _, name := range profiles[k.Name] {
			if _, ok := s.Profiles[name]; name != "" && !ok {
				return s.Fault(k.Name, fmt.Errorf("there is no profile %q; declare it under profiles in your own config", name))
			}
		}
	}
	return nil
}

// IsCommand reports whether an entry of a panel names one of the user's commands.
func (s *Settings) IsCommand(entry string) bool {
	name, _, _ := strings.Cut(entry, ":")
	_, ok := s.Commands[strings.TrimSuffix(strings.TrimSpace(name), "/")]
	return ok
}

// checkName keeps a command's name fit for a panel's list and for a folder in the bundle.
func checkName(name string) error {
	const permitted = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	switch {
	case name == "" || strings.Trim(name, permitted) != "" || name[0] == '.' || len(name) > 64:
		return errors.New("a command's name is up to 64 letters, digits, dots, dashes and underscores, as in NAME=CMD")
	case slices.Contains([]string{review.Builtin, review.Outside, review.Person}, name):
		return fmt.Errorf("the name %q is reserved; choose another", name)
	}
	return nil
}
