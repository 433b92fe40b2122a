name: memory-summarizer
description: Asks the chat model to summarise a session, and saves the reply as a note
version: 1.0.0
metadata:
  tags: [memory]
  inputs:
    - {name: memoryId, type: string, required: true, description: A session or an episodic memory}
    - {name: maxTokens, type: number, description: The longest summary. Defaults to 1000.}
    - {name: chatModel, type: string, description: Defaults to the server's chat model.}
  outputs:
    - {name: noteId, type: string, description: Missing when the memory has no events.}
    - {name: op, type: string, description: The controller's decision}
    - {name: summary, type: string}
