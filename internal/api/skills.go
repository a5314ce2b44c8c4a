package api

import (
	"context"
	"embed"
	"strings"
)

//go:embed skills/*.md
var skillFiles embed.FS

//go:embed contract.md
var contract string

// Skill is one set of instructions for agents.
type Skill struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Path    string `json:"path"`
	Text    string `json:"text,omitempty" doc:"Markdown."`
}

// SkillList names the skills, in the order in which to read them.
type SkillList struct {
	Skills []Skill `json:"skills"`
}

func listSkills(context.Context, *Call, struct{}) (SkillList, error) {
	skills := []Skill{
		{Name: "overview", Summary: "Start here: the rules for agents, and a review in three calls."},
		{Name: "orchestrator", Summary: "Run a review with your own agents, then triage, file tickets and answer messages."},
		{Name: "lens-reviewer", Summary: "Work one assignment: find defects, or verify another agent's."},
		{Name: "api", Summary: "Every operation and its fields."},
		{Name: "provenance", Summary: "Link a review to what asked for the change."},
	}
	for i := range skills {
		skills[i].Path = "/api/skills/" + skills[i].Name
	}
	return SkillList{skills}, nil
}

// SkillName is the input of read_skill.
type SkillName struct {
	Name string `json:"name" doc:"overview, orchestrator, lens-reviewer, api or provenance."`
}

func readSkill(ctx context.Context, c *Call, in SkillName) (Skill, error) {
	all, _ := listSkills(ctx, c, struct{}{})
	var names []string
	for _, skill := range all.Skills {
		if names = append(names, skill.Name); skill.Name != in.Name {
			continue
		}
		text, err := skillFiles.ReadFile("skills/" + skill.Name + ".md")
		if skill.Text = string(text); skill.Name == "api" {
			skill.Text += "\n" + c.Reference()
		}
		return skill, err
	}
	return Skill{}, notFound("there is no skill %q: read one of %s", in.Name, strings.Join(names, ", "))
}
