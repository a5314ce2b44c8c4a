package panel

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/llm/catalogue"
	"github.com/tribunal-review/tribunal/internal/proc"
	"github.com/tribunal-review/tribunal/internal/worker/model"
)

// route is a provider as this machine reaches it. Making one reads only local files.
type route struct {
	provider
	endpoint llm.Endpoint
	// source names the credentials, and moved the host where that is not the usual one.
	source, moved string
	// signed is set where the user gave a sign of wanting this provider.
	signed bool
	// err is why the route cannot be used.
	err  error
	gate *model.Gate
}

func (o Options) newRoute(p provider) *route {
	r := &route{provider: p, endpoint: llm.Endpoint{Protocol: cmp.Or(p.protocol, llm.Chat), Platform: p.platform, Idle: o.Settings.IdleTimeout}}
	if p.local && o.Settings.Origins["idle_timeout"].Layer == config.Default {
		// A laptop is silent for minutes while it loads a model and reads a long prompt.
		r.endpoint.Idle = 0
	}
	k, keyErr := o.findKey(p)
	r.endpoint.Key, r.endpoint.Bearer, r.source = k.value, k.source == bearerVariable || k.source == bearerVariable+"_FILE", k.source
	o.hide(k.value)
	given := cmp.Or(o.first(p.urlVariables...), p.declared.BaseURL)
	r.signed = k.value != "" || keyErr != nil || !p.builtin || p.local && given != ""
	if p.name == "ollama" && !r.signed {
		_, r.signed = proc.Find("ollama", o.Getenv("PATH"))
	}
	if r.err = cmp.Or(keyErr, o.locate(r, given)); r.err != nil {
		return r
	}
	switch {
	case p.platform == llm.Bedrock:
		r.err = o.bedrock(r)
	case p.platform == llm.Vertex:
		r.err = o.vertex(r)
	case k.value != "":
	case p.declared.KeyEnv != "", !p.local && r.moved == "", p.platform == llm.Azure, r.endpoint.Protocol == llm.Gemini:
		r.err = o.noKey(p)
	}
	return r
}

func (o Options) hide(secret string) {
	if secret != "" && o.Masker != nil {
		o.Masker.Add(secret)
	}
}

// first is the value of the first of these variables that is set.
func (o Options) first(variables ...string) string {
	for _, name := range variables {
		if value := strings.TrimSpace(o.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// locate sets the base URL, taking it in the forms that each provider's users know.
func (o Options) locate(r *route, given string) error {
	where := strings.Join(append(r.urlVariables, "providers."+r.name+".base_url"), " or ")
	text := cmp.Or(given, r.url)
	switch {
	case text == "" && (r.platform == llm.Bedrock || r.platform == llm.Vertex):
		return nil
	case text == "":
		return fmt.Errorf("no base URL for %s: set %s", r.name, where)
	case r.protocol == llm.Ollama && !strings.Contains(text, "://"):
		if _, _, err := net.SplitHostPort(text); err != nil {
			text = net.JoinHostPort(strings.Trim(text, "[]/"), "11434")
		}
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("the base URL of %s is not an http or https URL: mend %s", r.name, where)
	}
	password, _ := u.User.Password()
	o.hide(password)
	u.Path = strings.TrimRight(u.Path, "/")
	switch {
	case r.platform == llm.Azure:
		u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/v1"), "/openai") + "/openai/v1"
	case r.protocol == llm.Anthropic || r.protocol == llm.Ollama || r.protocol == llm.Gemini:
		u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/v1"), "/v1beta")
	case r.local && u.Path == "":
		u.Path = "/v1"
	}
	r.endpoint.URL = u.String()
	if usual, _ := url.Parse(r.url); u.Host != usual.Host {
		r.moved = u.Host
	}
	return nil
}

// bedrock asks the machine's metadata service for credentials only where the user allows it.
func (o Options) bedrock(r *route) error {
	e := &r.endpoint
	e.Region, e.Credentials = o.first("AWS_REGION", "AWS_DEFAULT_REGION"), o.Getenv("AWS_PROFILE")
	e.Metadata = strings.EqualFold(o.Getenv("AWS_EC2_METADATA_DISABLED"), "false")
	if e.Region != "" && !strings.HasPrefix(e.Region, "us-") {
		// The default model's inference profile exists only in the US regions.
		r.model = "global." + strings.TrimPrefix(r.model, "us.")
	}
	o.hide(o.Getenv("AWS_SECRET_ACCESS_KEY"))
	o.hide(o.Getenv("AWS_SESSION_TOKEN"))
	switch {
	case e.Key != "":
		e.Region = cmp.Or(e.Region, "us-east-1")
	case e.Metadata || o.inHome(".aws/credentials") != "" || o.inHome(".aws/config") != "" || o.first("AWS_ACCESS_KEY_ID", "AWS_PROFILE",
		"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		r.source = "AWS credentials"
	default:
		return errors.New("no credentials for bedrock: set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE or AWS_ACCESS_KEY_ID, or AWS_EC2_METADATA_DISABLED=false for an instance's role")
	}
	return nil
}

func (o Options) vertex(r *route) error {
	e := &r.endpoint
	e.Project = o.first("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
	e.Region = cmp.Or(o.first("GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"), "global")
	e.Credentials = cmp.Or(o.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), o.inHome(".config/gcloud/application_default_credentials.json"))
	e.Metadata = o.Getenv("GCE_METADATA_HOST") != ""
	r.source = cmp.Or(r.source, "Google credentials")
	switch {
	case e.Project == "":
		return errors.New("no project for vertex: set GOOGLE_CLOUD_PROJECT")
	case e.Key == "" && e.Credentials == "" && !e.Metadata:
		return errors.New("no credentials for vertex: run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS or VERTEX_ACCESS_TOKEN")
	}
	return nil
}

// inHome is the path of a file in the home folder, or empty where there is none.
func (o Options) inHome(name string) string {
	path := filepath.Join(o.Getenv("HOME"), name)
	if _, err := os.Stat(path); err != nil || o.Getenv("HOME") == "" {
		return ""
	}
	return path
}

// spell writes a model's id as the catalogue does, where the two differ only in letter case.
// A server at another address, such as an Azure deployment, has names of its own.
func (r *route) spell(id string) string {
	if r.moved == "" && id != strings.ToLower(id) {
		for _, known := range catalogue.Models(r.catalogue) {
			if strings.EqualFold(known, id) {
				return known
			}
		}
	}
	return id
}

// String names the route for people, and never shows a key.
func (r *route) String() string {
	text := r.title
	if r.moved != "" {
		text += " at " + r.moved
	}
	if r.source != "" {
		text += " (" + r.source + ")"
	}
	return text
}

// endpointFor picks the protocol where that depends on the host or on the model's maker.
func (r *route) endpointFor(id string) llm.Endpoint {
	e, maker := r.endpoint, catalogue.Vendor(id)
	switch {
	case r.declared.Protocol != "":
	case r.name == "openai" && (r.moved == "" || strings.HasSuffix(r.moved, ".api.openai.com")),
		r.platform == llm.Azure && (maker == "openai" || maker == ""):
		e.Protocol = llm.Responses
	case r.name == "openai" && maker == "openai":
		e.Platform = llm.OpenAI
	case r.platform == llm.Vertex && maker == "anthropic":
		e.Protocol = llm.Anthropic
	}
	return e
}
