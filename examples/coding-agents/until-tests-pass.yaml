name: until-tests-pass
description: Send the agent back to work, with the end of the output, while the tests fail.
when:
  type: turn.end
  agentTypeFilter: main
then:
  type: runCommand
  protocol: exit-code
  command: make test
timeout: 5m
maxContinues: 3
