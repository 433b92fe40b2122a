name: guard-force-push
description: Denies pushes that overwrite a remote's history unchecked.
when:
  type: tool.pre_call
  shell:
    - {program: git, subcommand: push, anyFlag: [-f, --force, --mirror]}
    # A refspec that starts with + forces that one branch.
    - {program: git, subcommand: push, anyArg: ["+*", "+*/**"]}
then:
  type: deny
  reason: A force push can erase other people's commits. Use --force-with-lease.
tests:
  - event: {data: {tool_id: Bash, tool_input: {command: "git push --force"}}}
    expect: {decision: deny}
  - event: {data: {tool_id: Bash, tool_input: {command: "git -C app push -uf origin main"}}}
    expect: {decision: deny}
  - event: {data: {tool_id: Bash, tool_input: {command: "git push origin +feature/login"}}}
    expect: {decision: deny}
  - event: {data: {tool_id: Bash, tool_input: {command: "git push --force-with-lease origin main"}}}
    expect: {decision: none}
  - event: {data: {tool_id: Bash, tool_input: {command: "git commit -m 'Explain git push -f'"}}}
    expect: {decision: none}
