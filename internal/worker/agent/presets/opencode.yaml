name: opencode-cli
program: opencode
models: [default]
concurrency: 2
login:
  args: [auth, list, --pure]
  says: '[1-9]\d* (credential|environment variable)'
  hint: run `opencode auth login`
allow:
  - ANTHROPIC_API_KEY
  - ANTHROPIC_BASE_URL
  - CEREBRAS_API_KEY
  - DEEPSEEK_API_KEY
  - FIREWORKS_API_KEY
  - GEMINI_API_KEY
  - GOOGLE_GENERATIVE_AI_API_KEY
  - GROQ_API_KEY
  - MISTRAL_API_KEY
  - MOONSHOT_API_KEY
  - OPENAI_API_KEY
  - OPENAI_BASE_URL
  - OPENCODE_API_KEY
  - OPENROUTER_API_KEY
  - TOGETHER_API_KEY
  - XAI_API_KEY
args:
  - run
  - --pure
  - --format=json
  # It waits out a rate limit in silence; only its log tells.
  - --print-logs
  - --log-level=ERROR
  - --agent=tribunal
  - --title=review
  - "{{with .Model}}--model={{.}}{{end}}"
env:
  # Its login is under XDG_DATA_HOME; its instructions, tools and plugins under these.
  XDG_CONFIG_HOME: "{{.Dir}}/config"
  OPENCODE_TEST_HOME: "{{.Dir}}/home"
  OPENCODE_DB: ":memory:"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_CLAUDE_CODE: "1"
  OPENCODE_DISABLE_EXTERNAL_SKILLS: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
  OPENCODE_DISABLE_PROJECT_CONFIG: "1"
files:
  # Whatever it is told, it loads plugins from the folders above its own, up to the root of a git repository.
  .git/HEAD: "ref: refs/heads/main\n"
  .git/objects/keep: ""
  .git/refs/heads/.keep: ""
  # Without these two it would install its plugin library from npm for each attempt.
  config/opencode/node_modules/.keep: ""
  config/opencode/package-lock.json: '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}'
  # With no login it would send the change to its maker's free models, so those must be named.
  config/opencode/opencode.json: |
    {
      "share": "disabled",
      "snapshot": false,
      "compaction": {"auto": false, "prune": false},
      "tool_output": {"max_lines": 1000000, "max_bytes": 1000000},
      {{if not .Model}}"disabled_providers": ["opencode"],{{end}}
      {{with env "ANTHROPIC_BASE_URL"}}"provider": {"anthropic": {"options": {"baseURL": {{json (print (root .) "/v1")}}}}},{{end}}
      "permission": {"*": "deny", "tribunal_*": "allow"},
      "agent": {"tribunal": {"mode": "primary", "steps": 100, "prompt": {{json (print "{file:" .Dir "/system.md}")}}}},
      "mcp": {"tribunal": {"type": "local", "command": [{{json .Bridge}}{{range .BridgeArgs}}, {{json .}}{{end}}]}}
    }
events:
  - when: {type: text}
    text: part.text
  - when: {type: error}
    error: error.name
  - when: {type: error}
    error: error.data.message
  - when: {type: step_finish}
    input: part.tokens.input
    output: part.tokens.output
    reasoning: part.tokens.reasoning
    cache_read: part.tokens.cache.read
    cache_write: part.tokens.cache.write
    cost: part.cost
