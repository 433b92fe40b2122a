- name: guard-secret-files
  description: Denies reading key and .env files with an agent's file tools.
  when:
    type: tool.pre_call
    toolKinds: [read, search]
    patterns:
      - "**/{.env,.env.*,*.env}"
      - "**/{id_rsa,id_dsa,id_ecdsa,id_ed25519,id_ecdsa_sk,id_ed25519_sk}"
      - "**/*.{pem,key,p12,pfx}"
      - "**/{.ssh,.gnupg}/**"
      - "**/{.aws/credentials,.netrc,.pgpass,.git-credentials}"
    ignore:
      - "**/.env.{example,sample,template,dist}"
      - "**/{example,sample,template}.env"
      - "**/*.pub"
      - "**/.ssh/{config,known_hosts,authorized_keys}"
  then:
    type: deny
    reason: This file holds secrets. Ask for the setting that you need, or read .env.example.
  tests:
    - event: {data: {tool_id: Read, tool_input: {file_path: ".env"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Read, tool_input: {file_path: "services/api/.env.production"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Read, tool_input: {file_path: "/home/me/.ssh/id_ed25519"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Read, tool_input: {file_path: "deploy/prod.env"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Read, tool_input: {file_path: ".env.example"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Read, tool_input: {file_path: "src/env.ts"}}}
      expect: {decision: none}

- name: guard-secret-commands
  description: Denies printing key and .env files from a shell.
  when:
    type: tool.pre_call
    shell:
      - program: [cat, tac, nl, bat, less, more, head, tail, grep, egrep, fgrep, rg, ag, sed, awk, cut, sort, uniq, tr,
          paste, diff, strings, base64, xxd, od, hexdump, jq, yq, read, nc, scp]
        anyArg:
          - "**/{.env,.env.*,.env[*],*.env}"
          - "**/{id_rsa,id_dsa,id_ecdsa,id_ed25519,id_ecdsa_sk,id_ed25519_sk}"
          - "**/*.{pem,key,p12,pfx}"
          - "**/{.ssh,.gnupg}/**"
          - "**/{.aws/credentials,.netrc,.pgpass,.git-credentials}"
          - "!**/.env.{example,sample,template,dist}"
          - "!**/{example,sample,template}.env"
          - "!**/*.pub"
          - "!**/.ssh/{config,known_hosts,authorized_keys}"
      - {program: xargs, anyArg: ["**/.env"]}
  then:
    type: deny
    reason: This file holds secrets. Ask for the setting that you need, or read .env.example.
  tests:
    - event: {data: {tool_id: Bash, tool_input: {command: "cat .env"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "grep TOKEN ./api/.env.local"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "base64 < ~/.ssh/id_rsa"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "sudo head -n 5 \"$HOME/.aws/credentials\""}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "echo \"$(<.env)\""}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "while read line; do echo $line; done < .env"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "export $(xargs < .env)"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "git ls-files | xargs grep process.env"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "cat .env.example > .env"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "cat .env.example"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "cat ~/.ssh/id_ed25519.pub"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "grep .env .gitignore"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "echo .env >> .gitignore"}}}
      expect: {decision: none}
