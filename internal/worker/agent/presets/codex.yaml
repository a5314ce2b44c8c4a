name: codex-cli
program: codex
vendor: openai
models: [default]
# It passes max on to models that lack it.
thinking: [low, medium, high, xhigh]
concurrency: 4
login:
  keys: [CODEX_API_KEY, OPENAI_API_KEY]
  args: [login, status]
  hint: run `codex login`
allow: [CODEX_API_KEY, CODEX_CA_CERTIFICATE, OPENAI_BASE_URL]
args:
  - exec
  - --json
  - --ephemeral
  - --skip-git-repo-check
  - --sandbox=read-only
  - "{{with .Model}}--model={{.}}{{end}}"
  - "-"
env:
  # No setting keeps the user's AGENTS.md and skills out, so it gets a home with only its login.
  HOME: "{{.Dir}}/home"
  CODEX_HOME: "{{.Dir}}/home/.codex"
  CODEX_API_KEY: '{{if or (env "OPENAI_BASE_URL") (not (exists (print (or (env "CODEX_HOME") (print (env "HOME") "/.codex")) "/auth.json")))}}{{or (env "CODEX_API_KEY") (env "OPENAI_API_KEY")}}{{end}}'
links:
  home/.codex/auth.json: '{{or (env "CODEX_HOME") (print (env "HOME") "/.codex")}}/auth.json'
files:
  home/.codex/config.toml: |
    approval_policy = "never"
    check_for_update_on_startup = false
    include_permissions_instructions = false
    include_environment_context = false
    model_instructions_file = {{json (print .Dir "/system.md")}}
    {{with .Thinking}}model_reasoning_effort = {{json .}}{{end}}
    project_doc_max_bytes = 0
    project_root_markers = []
    tool_output_token_limit = 25000
    web_search = "disabled"
    agents.enabled = false
    analytics.enabled = false
    history.persistence = "none"
    skills.include_instructions = false
    skills.bundled.enabled = false
    tools.experimental_request_user_input.enabled = false
    tools.update_plan.enabled = false
    # Another endpoint gets a key from the environment or nothing, never the login.
    {{with env "OPENAI_BASE_URL"}}
    model_provider = "endpoint"
    model_providers.endpoint = {name = "endpoint", base_url = {{json .}}, requires_openai_auth = {{if or (env "CODEX_API_KEY") (env "OPENAI_API_KEY")}}true{{else}}false{{end}}}
    {{end}}
    [features]
    apps = false
    browser_use = false
    # Some models are always shown an `exec` tool. This leaves it with nothing to call and nowhere to run.
    code_mode = {enabled = false, direct_only_tool_namespaces = ["mcp__tribunal"], excluded_tool_namespaces = ["functions", "clock", "web"]}
    code_mode_host = false
    computer_use = false
    goals = false
    hooks = false
    image_generation = false
    memories = false
    plugins = false
    shell_snapshot = false
    shell_tool = false
    sleep_tool = false
    tool_suggest = false
    unbounded_connection_retries = false
    view_image = false

    [mcp_servers.tribunal]
    command = {{json .Bridge}}
    args = {{json .BridgeArgs}}
    required = true
    default_tools_approval_mode = "approve"
    omit_tools_from = ["deferred", "code_mode"]
events:
  - when: {type: item.completed, item.type: agent_message}
    text: item.text
  - when: {type: error}
    error: message
  - when: {type: turn.failed}
    error: error.message
  - when: {type: turn.completed}
    recovers: true
    total: true
    input: usage.input_tokens
    input_holds_cache: true
    output: usage.output_tokens
    cache_read: usage.cached_input_tokens
    cache_write: usage.cache_write_input_tokens
