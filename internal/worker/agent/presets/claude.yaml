name: claude-cli
program: claude
vendor: anthropic
models: [default, opus, sonnet, haiku]
thinking: [low, medium, high, xhigh, max]
concurrency: 4
login:
  args: [auth, status]
  hint: run `claude auth login`
allow:
  - ANTHROPIC_API_KEY
  - ANTHROPIC_AUTH_TOKEN
  - ANTHROPIC_BASE_URL
  - ANTHROPIC_CUSTOM_HEADERS
  - ANTHROPIC_DEFAULT_FABLE_MODEL
  - ANTHROPIC_DEFAULT_HAIKU_MODEL
  - ANTHROPIC_DEFAULT_OPUS_MODEL
  - ANTHROPIC_DEFAULT_SONNET_MODEL
  - ANTHROPIC_MODEL
  - CLAUDE_CODE_CLIENT_CERT
  - CLAUDE_CODE_CLIENT_KEY
  - CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS
  - CLAUDE_CODE_OAUTH_TOKEN
  - CLAUDE_CONFIG_DIR
allow_with:
  CLAUDE_CODE_USE_BEDROCK:
    - ANTHROPIC_BEDROCK_BASE_URL
    - AWS_ACCESS_KEY_ID
    - AWS_BEARER_TOKEN_BEDROCK
    - AWS_CONFIG_FILE
    - AWS_PROFILE
    - AWS_REGION
    - AWS_ROLE_ARN
    - AWS_SECRET_ACCESS_KEY
    - AWS_SESSION_TOKEN
    - AWS_SHARED_CREDENTIALS_FILE
    - AWS_WEB_IDENTITY_TOKEN_FILE
    - CLAUDE_CODE_SKIP_BEDROCK_AUTH
  CLAUDE_CODE_USE_FOUNDRY:
    - ANTHROPIC_FOUNDRY_API_KEY
    - ANTHROPIC_FOUNDRY_AUTH_TOKEN
    - ANTHROPIC_FOUNDRY_BASE_URL
    - ANTHROPIC_FOUNDRY_RESOURCE
    - CLAUDE_CODE_SKIP_FOUNDRY_AUTH
  CLAUDE_CODE_USE_VERTEX:
    - ANTHROPIC_VERTEX_BASE_URL
    - ANTHROPIC_VERTEX_PROJECT_ID
    - CLAUDE_CODE_SKIP_VERTEX_AUTH
    - CLOUD_ML_REGION
    - GOOGLE_APPLICATION_CREDENTIALS
args:
  - --print
  - --output-format=stream-json
  - --verbose
  - --system-prompt-file={{.Dir}}/system.md
  - --tools=
  - --max-turns=100
  - --setting-sources=
  - '--settings={"disableAllHooks":true}'
  - --disable-slash-commands
  - --no-session-persistence
  - --strict-mcp-config
  - --mcp-config={{.Dir}}/mcp.json
  - --allowedTools=mcp__tribunal
  - --permission-mode=dontAsk
  - "{{with .Model}}--model={{.}}{{end}}"
  - "{{with .Thinking}}--effort={{.}}{{end}}"
env:
  # Without this, "@/path" in a change would attach that file to the prompt.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1"
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1"
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_MAX_RETRIES: "2"
  # With a full context it would go on from a summary of the change.
  DISABLE_COMPACT: "1"
  ENABLE_TOOL_SEARCH: "false"
files:
  mcp.json: |
    {"mcpServers": {"tribunal": {"command": {{json .Bridge}}, "args": {{json .BridgeArgs}}}}}
events:
  - when: {type: assistant, error: ""}
    model: message.model
    call: message.id
    input: message.usage.input_tokens
    output: message.usage.output_tokens
    cache_read: message.usage.cache_read_input_tokens
    cache_write: message.usage.cache_creation_input_tokens
  - when: {type: result, is_error: "true"}
    error: result
  - when: {type: result, is_error: "true"}
    error: errors.0
  - when: {type: result}
    text: result
    total: true
    calls: num_turns
    input: usage.input_tokens
    output: usage.output_tokens
    cache_read: usage.cache_read_input_tokens
    cache_write: usage.cache_creation_input_tokens
    cost: total_cost_usd
