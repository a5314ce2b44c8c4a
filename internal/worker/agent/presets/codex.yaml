name: codex-cli
program: codex
vendor: openai
models: [default]
thinking: [low, medium, high, xhigh]
concurrency: 4
login:
  keys: [CODEX_API_KEY]
  args: [login, status]
  hint: run `codex login`
allow: [CODEX_HOME, CODEX_API_KEY, OPENAI_API_KEY, OPENAI_BASE_URL]
args:
  - exec
  - --json
  - --ephemeral
  - --skip-git-repo-check
  - --ignore-user-config
  - --ignore-rules
  - --sandbox=read-only
  - --config=approval_policy="never"
  - --config=model_instructions_file={{json (print .Dir "/system.md")}}
  - --config=project_doc_max_bytes=0
  - --config=history.persistence="none"
  - --config=web_search="disabled"
  - --config=features={shell_tool=false,unified_exec=false,shell_snapshot=false,view_image=false,hooks=false,plugins=false,apps=false,memories=false,multi_agent=false,goals=false,sleep_tool=false,image_generation=false,browser_use=false,computer_use=false,tool_suggest=false,unbounded_connection_retries=false}
  - --config=mcp_servers.tribunal={command={{json .Bridge}},args={{json .BridgeArgs}},required=true,default_tools_approval_mode="approve"}
  - '{{with env "OPENAI_BASE_URL"}}--config=model_providers.endpoint={name="endpoint",base_url={{json .}},{{if env "OPENAI_API_KEY"}}env_key="OPENAI_API_KEY"{{else}}requires_openai_auth=true{{end}}}{{end}}'
  - '{{if env "OPENAI_BASE_URL"}}--config=model_provider="endpoint"{{end}}'
  - "{{with .Model}}--model={{.}}{{end}}"
  - "{{with .Thinking}}--config=model_reasoning_effort={{json .}}{{end}}"
  - "-"
events:
  - when: {type: item.completed, item.type: agent_message}
    text: item.text
  - when: {type: error}
    error: message
  - when: {type: turn.failed}
    error: error.message
  - when: {type: turn.completed}
    recovers: true
    input: usage.input_tokens
    input_holds_cache: true
    output: usage.output_tokens
    cache_read: usage.cached_input_tokens
    cache_write: usage.cache_write_input_tokens
