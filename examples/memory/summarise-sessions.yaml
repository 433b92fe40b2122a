# Saves a summary of each finished session as a note. Needs a chat model.
name: summarise-sessions
when: {type: session.post_stop, agentTypeFilter: main}
then: {type: runActionBlock, actionBlockId: memory-summarizer}
