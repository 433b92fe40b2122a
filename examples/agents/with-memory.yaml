# Replaces the default message modifiers, and adds the notes that match the request.
description: Answers questions from the project's notes and files
instructions: Answer from the project's notes and files, and say which you used.
tools: [read, search, memory]
processors:
  messageModifiers:
    - ChatHistoryMessageModifier
    - CoreSystemPromptModifier
    - ContextAssemblyModifier: {scope: workspace, includeMemory: true}
    - ToolInjectionModifier
