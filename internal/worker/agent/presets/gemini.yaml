name: gemini-cli
program: gemini
vendor: google
models: [default, pro, flash]
concurrency: 2
login:
  keys: [GEMINI_API_KEY, GOOGLE_GENAI_USE_VERTEXAI]
  # Signing out removes this file, but leaves google_accounts.json.
  exists: '{{or (env "GEMINI_CLI_HOME") (env "HOME")}}/.gemini/oauth_creds.json'
  hint: run `gemini` and sign in
allow:
  - GEMINI_API_KEY
  - GEMINI_API_KEY_AUTH_MECHANISM
  - GEMINI_CLI_CUSTOM_HEADERS
  - GEMINI_MODEL
  - GOOGLE_CLOUD_PROJECT
  - GOOGLE_CLOUD_PROJECT_ID
  - GOOGLE_GEMINI_BASE_URL
  - GOOGLE_GENAI_API_VERSION
allow_with:
  GOOGLE_GENAI_USE_VERTEXAI: [GOOGLE_API_KEY, GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_CLOUD_LOCATION, GOOGLE_VERTEX_BASE_URL]
args:
  - --output-format=stream-json
  - --skip-trust
  - --extensions=none
  - --allowed-mcp-server-names=tribunal
  # With no model it would send each prompt to a classifier first, which may pick its smallest.
  - '--model={{or .Model (env "GEMINI_MODEL") "pro"}}'
env:
  # No setting turns its history off, so it gets a home that ends with the attempt.
  GEMINI_CLI_HOME: "{{.Dir}}/home"
  GEMINI_SYSTEM_MD: "{{.Dir}}/system.md"
  GEMINI_CLI_NO_RELAUNCH: "true"
  NO_BROWSER: "true"
links:
  home/.gemini/oauth_creds.json: '{{or (env "GEMINI_CLI_HOME") (env "HOME")}}/.gemini/oauth_creds.json'
  home/.gemini/google_accounts.json: '{{or (env "GEMINI_CLI_HOME") (env "HOME")}}/.gemini/google_accounts.json'
  home/.gemini/gemini-credentials.json: '{{or (env "GEMINI_CLI_HOME") (env "HOME")}}/.gemini/gemini-credentials.json'
files:
  # It takes the nearest such file, so this one hides those of the folders above.
  .gemini/.env: ""
  # The threshold keeps it from going on from a summary of the change.
  home/.gemini/settings.json: |
    {
      "security": {"auth": {"selectedType": "{{if env "GOOGLE_GENAI_USE_VERTEXAI"}}vertex-ai{{else if env "GEMINI_API_KEY"}}gemini-api-key{{else}}oauth-personal{{end}}"}},
      "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 3},
      "model": {"maxSessionTurns": 100, "compressionThreshold": 1},
      "privacy": {"usageStatisticsEnabled": false},
      "context": {"includeDirectoryTree": false, "memoryBoundaryMarkers": []},
      "tools": {"core": [{{range $i, $tool := .Tools}}{{if $i}}, {{end}}"mcp_tribunal_{{$tool}}"{{end}}], "useRipgrep": false},
      "hooksConfig": {"enabled": false},
      "skills": {"enabled": false},
      "experimental": {"enableAgents": false},
      "mcpServers": {"tribunal": {"command": {{json .Bridge}}, "args": {{json .BridgeArgs}}, "trust": true}}
    }
events:
  - when: {type: message, role: assistant}
    delta: content
  - when: {type: error, severity: error}
    error: message
  - when: {type: result}
    error: error.message
    model: stats.models|@keys|@reverse|0
    total: true
    input: stats.input_tokens
    input_holds_cache: true
    output: stats.output_tokens
    cache_read: stats.cached
    all: stats.total_tokens
