# Needs ../agents/memory-optimizer-agent.yaml. That agent's own thread is a `sub` one, so it does not start itself.
name: compact-threads
when: {type: threadCompleted, agentTypeFilter: main}
then:
  type: runAgent
  agentId: memory-optimizer-agent
  instruction: Compact the episodic memory of the thread that has just ended.
