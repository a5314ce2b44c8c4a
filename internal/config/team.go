package config

// Team configures the servers and workers of an organisation. Repositories go by
// the name host/owner/name, and wherever one is named a glob may stand.
type Team struct {
	URL          string                       `json:"url,omitempty" help:"Address at which people and forges reach the servers."`
	Forges       map[string]TeamForge         `json:"forges,omitempty" help:"Forges by name. Each sends its webhooks to /webhooks/NAME."`
	Repositories map[string]TeamRepository    `json:"repositories,omitempty" help:"The only repositories whose pull requests are reviewed, by name or glob."`
	DailyBudget  *float64                     `json:"daily_budget,omitempty" min:"0" max:"1000000" help:"US dollars that each repository may spend in a UTC day. Default: no cap."`
	OIDC         *OIDC                        `json:"oidc,omitempty" help:"The OpenID Connect provider at which people sign in."`
	Rights       map[string]map[string]string `json:"rights,omitempty" enum:"read,triage,admin" help:"Rights by person (an email address or a glob of them, group:NAME or sub:ID), then by repository."`
}

// TeamForge is a forge that sends webhooks. It needs a token, or a GitHub App's id and key.
type TeamForge struct {
	Kind       string `json:"kind,omitempty" enum:"github,gitlab,gitea" help:"What it is. Default: its name."`
	URL        string `json:"url,omitempty" help:"Address of its pages. Default: https://github.com or https://gitlab.com."`
	SecretEnv  string `json:"secret_env,omitempty" help:"Variable that holds the webhook's secret. Default: TRIBUNAL_WEBHOOK_SECRET."`
	TokenEnv   string `json:"token_env,omitempty" help:"Variable that holds its token. Default: GITHUB_TOKEN, GITLAB_TOKEN or GITEA_TOKEN."`
	AppID      int    `json:"app_id,omitempty" min:"1" help:"Id of the GitHub App to act as."`
	AppKeyFile string `json:"app_key_file,omitempty" is:"path" help:"File that holds that App's private key."`
}

// TeamRepository holds what differs for some repositories.
type TeamRepository struct {
	DailyBudget *float64 `json:"daily_budget,omitempty" min:"0" max:"1000000" help:"Its own daily budget; 0 lets it spend nothing."`
}

// OIDC names tribunal's registration at an identity provider.
type OIDC struct {
	Issuer      string   `json:"issuer" help:"The provider's issuer URL."`
	ClientID    string   `json:"client_id" help:"The client's id."`
	SecretEnv   string   `json:"secret_env,omitempty" help:"Variable that holds the client's secret. Default: TRIBUNAL_OIDC_SECRET."`
	Scopes      []string `json:"scopes,omitempty" help:"Scopes to ask for besides openid, email and profile."`
	GroupsClaim string   `json:"groups_claim,omitempty" help:"Claim that lists a person's groups. Default: groups."`
}
