name: claude-script
description: Run a script that was written as a Claude Code hook, for every agent.
when:
  type: tool.pre_call
  toolKinds: [write, edit]
then:
  type: runCommand
  protocol: claude-code
  command: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/protect-files.sh'
