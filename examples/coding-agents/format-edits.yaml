name: format-edits
description: Format the files that an agent has just written, before it goes on.
when:
  type: tool.post_call
  toolKinds: [write, edit]
  patterns: ["**/*.rs"]
then:
  type: runCommand
  # With `exit-code`, a file that the formatter cannot parse goes back to the agent with the error.
  protocol: exit-code
  command: sh
  # A patch may have deleted some of the paths. For another language, change the pattern and the formatter.
  args:
    - -c
    - 'for file; do [ ! -f "$file" ] || rustfmt --edition 2024 -- "$file" || exit; done'
    - format-edits
    - "{{ event.matchedPaths }}"
timeout: 30s
