package config

import (
	"path/filepath"
	"slices"
	"strings"
)

// UserDir is the user's config folder, or "" where there is no home.
func UserDir(getenv func(string) string) string {
	return xdgDir(getenv, "XDG_CONFIG_HOME", ".config")
}

// UserFile is the user's config file, or "" where there is no home.
func UserFile(getenv func(string) string) string {
	if dir := UserDir(getenv); dir != "" {
		return filepath.Join(dir, "config.yaml")
	}
	return ""
}

// StateDir is the folder of the store, or "" where there is no home.
func StateDir(getenv func(string) string) string {
	if dir := getenv("TRIBUNAL_STATE"); dir != "" {
		return dir
	}
	return xdgDir(getenv, "XDG_STATE_HOME", ".local/state")
}

func xdgDir(getenv func(string) string, variable, underHome string) string {
	// The XDG specification has relative values ignored.
	if dir := getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "tribunal")
	}
	if home := getenv("HOME"); home != "" {
		return filepath.Join(home, underHome, "tribunal")
	}
	return ""
}

// Getenv looks variables up in a list of NAME=VALUE, where the last entry wins.
func Getenv(environ []string) func(string) string {
	return func(name string) string {
		for _, entry := range slices.Backward(environ) {
			if len(entry) > len(name) && entry[len(name)] == '=' && strings.HasPrefix(entry, name) {
				return entry[len(name)+1:]
			}
		}
		return ""
	}
}

// InCI reports whether the process is a job of a CI service, where the
// worktree is the change under review and cannot be trusted for policy.
func InCI(getenv func(string) string) bool {
	// Jenkins, Azure Pipelines and TeamCity do not set CI.
	variables := []string{"CI", "GITHUB_ACTIONS", "GITLAB_CI", "GITEA_ACTIONS", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION"}
	return slices.ContainsFunc(variables, func(name string) bool {
		return !slices.Contains([]string{"", "0", "false"}, strings.ToLower(getenv(name)))
	})
}
