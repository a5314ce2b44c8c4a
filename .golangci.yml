version: "2"
linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nilerr
    - unconvert
  settings:
    misspell:
      mode: restricted
    # Imports point down only. docs/architecture.md draws the layers.
    depguard:
      rules:
        words:
          files: ["**/internal/review/*.go", "**/internal/diff/*.go", "!$test"]
          deny:
            - pkg: github.com/tribunal-review/tribunal
              desc: review and diff are the bottom layer
        engine:
          files: ["**/internal/engine/*.go", "!$test"]
          deny:
            - { pkg: github.com/tribunal-review/tribunal/internal/llm, desc: the engine reaches models through worker.Worker }
            - { pkg: github.com/tribunal-review/tribunal/internal/worker/, desc: the engine reaches reviewers through worker.Worker }
            - { pkg: github.com/tribunal-review/tribunal/internal/forge, desc: the engine knows no forge }
            - { pkg: github.com/tribunal-review/tribunal/internal/config, desc: the engine takes a Request }
        sdks:
          files: ["!**/internal/llm/**", "!$test"]
          deny:
            - { pkg: github.com/anthropics, desc: model SDKs stay in internal/llm }
            - { pkg: github.com/openai, desc: model SDKs stay in internal/llm }
            - { pkg: google.golang.org/genai, desc: model SDKs stay in internal/llm }
        below-the-engine:
          files:
            - "**/internal/{analyzer,answer,config,evidence,forge,frame,git,graph,lens,llm,match,page,proc,prompt,report,secret,shard,snapshot,store,tools,worker}/**"
            - "!$test"
          deny:
            - { pkg: github.com/tribunal-review/tribunal/internal/engine, desc: imports point down }
            - { pkg: github.com/tribunal-review/tribunal/internal/panel, desc: imports point down }
            - { pkg: github.com/tribunal-review/tribunal/internal/publish, desc: imports point down }
            - { pkg: github.com/tribunal-review/tribunal/internal/launch, desc: imports point down }
        below-the-front-ends:
          files: ["**/internal/**", "!**/internal/{api,cli,web,team,standin}/**", "!$test"]
          deny:
            - { pkg: github.com/tribunal-review/tribunal/internal/api, desc: imports point down }
            - { pkg: github.com/tribunal-review/tribunal/internal/web, desc: imports point down }
            - { pkg: github.com/tribunal-review/tribunal/internal/team, desc: imports point down }
            - { pkg: github.com/tribunal-review/tribunal/internal/cli, desc: imports point down }
        product:
          files: ["!**/internal/fake/**", "!**/bench/**", "!$test"]
          deny:
            - { pkg: github.com/tribunal-review/tribunal/internal/fake, desc: fakes are for tests and benchmarks }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
