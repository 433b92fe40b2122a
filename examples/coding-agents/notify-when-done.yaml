name: notify-when-done
description: Show a desktop notification when the agent stops. A turn that was sent back to work shows none.
when:
  type: turn.end
  agentTypeFilter: main
then:
  type: runCommand
  # On macOS, use terminal-notifier with [-title, ..., -message, ...].
  command: notify-send
  args:
    - --
    - "{{ event.data.agent_name | default('The agent') }} is done in {{ event.workspace }}"
    - "{{ (event.data.last_assistant_message | default('', true))[:200] }}"
