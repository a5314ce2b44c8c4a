name: pi-cli
program: pi
models: [default]
thinking: ["off", minimal, low, medium, high, xhigh, max]
concurrency: 4
login:
  args: [--offline, --no-extensions, --no-approve, --list-models]
  says: '(?m)^provider\s+model'
  hint: run `pi auth login`
allow:
  - ANTHROPIC_API_KEY
  - ANTHROPIC_AUTH_TOKEN
  - ANTHROPIC_BASE_URL
  - ANTHROPIC_OAUTH_TOKEN
  - CEREBRAS_API_KEY
  - DEEPSEEK_API_KEY
  - FIREWORKS_API_KEY
  - GEMINI_API_KEY
  - GROQ_API_KEY
  - MISTRAL_API_KEY
  - MOONSHOT_API_KEY
  - OPENAI_API_KEY
  - OPENAI_BASE_URL
  - OPENCODE_API_KEY
  - OPENROUTER_API_KEY
  - PI_CODING_AGENT_DIR
  - TOGETHER_API_KEY
  - XAI_API_KEY
  - ZAI_API_KEY
args:
  - --print
  - --mode
  - json
  - --offline
  - --no-session
  - --no-approve
  - --no-builtin-tools
  - --no-extensions
  - --no-mcp
  - --no-skills
  - --no-prompt-templates
  - --no-themes
  - --no-context-files
  - --extension
  - "{{.Dir}}/tribunal.mjs"
  - --system-prompt
  - "{{.Dir}}/system.md"
  # Naming a file here keeps the user's APPEND_SYSTEM.md out.
  - --append-system-prompt
  - "{{.Dir}}/nothing.md"
  - "{{if .Model}}--model{{end}}"
  - "{{.Model}}"
  - "{{if .Thinking}}--thinking{{end}}"
  - "{{.Thinking}}"
files:
  nothing.md: ""
  # Its own MCP client would also start the user's servers, so an extension speaks to the bridge.
  tribunal.mjs: |
    import { spawn } from "node:child_process";
    import { createInterface } from "node:readline";

    export default async function (pi) {
      const bridge = spawn({{json .Bridge}}, {{json .BridgeArgs}}, { stdio: ["pipe", "pipe", "inherit"] });
      const waiting = [];
      const send = (message) => bridge.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
      const call = (method, params) => new Promise((resolve, reject) => {
        send({ id: waiting.push({ resolve, reject }), method, params });
      });
      createInterface({ input: bridge.stdout }).on("line", (line) => {
        const { id, result, error } = JSON.parse(line);
        if (error) waiting[id - 1]?.reject(new Error(error.message));
        else waiting[id - 1]?.resolve(result);
      });
      bridge.on("close", () => waiting.forEach(({ reject }) => reject(new Error("the bridge has ended"))));
      pi.on("session_shutdown", () => bridge.stdin.end());
      // With a full context it would go on from a summary of the change.
      pi.on("session_before_compact", () => ({ cancel: true }));

      await call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "pi", version: "1" } });
      send({ method: "notifications/initialized" });
      for (const { name, description, inputSchema } of (await call("tools/list", {})).tools) {
        pi.registerTool({
          name, label: name, description, parameters: inputSchema,
          async execute(_, args) {
            const { content, isError } = await call("tools/call", { name, arguments: args });
            if (isError) throw new Error(content[0].text);
            return { content, details: {} };
          },
        });
      }
      {{with env "ANTHROPIC_BASE_URL"}}pi.registerProvider("anthropic", { baseUrl: {{json (root .)}} });{{end}}
      {{with env "OPENAI_BASE_URL"}}pi.registerProvider("openai", { baseUrl: {{json .}} });{{end}}
    }
events:
  - when: {type: message_end, message.role: assistant}
    recovers: true
    model: message.model
    text: message.content.#(type=="text").text
    error: message.errorMessage
    input: message.usage.input
    output: message.usage.output
    cache_read: message.usage.cacheRead
    cache_write: message.usage.cacheWrite
    cost: message.usage.cost.total
