// Types of the SDK that Hookwright gives a block. Methods marked "throws" reject when the server refuses.
// The others resolve to a reply with `success: false`, as in Codebolt's own SDK.
declare module '@codebolt/codeboltjs' {
  type Fields = Record<string, any>;
  type Reply<T = Fields> = Promise<{ success: boolean; error?: string | { code: string; message: string } } & T>;
  type Data<T = any> = Reply<{ data: T }>;
  type Method<Names extends string, Args extends unknown[]> = Record<Names, (...args: Args) => Data>;

  export interface Invocation<Params = Fields> {
    params: Params;
    /** The event that fired the hook. */
    event: { id: string; type: string; session: string | null; data: Fields } & Fields;
    threadId: string | null;
    projectPath: string;
  }

  export interface Hook extends Fields {
    name: string;
    enabled?: boolean;
    when: Fields;
    then: Fields;
  }

  interface Prompt {
    messages: { role: string; content: string }[];
    temperature?: number;
  }

  interface EventFilters {
    lastMinutes?: number;
    lastCount?: number;
    since?: string;
    tags?: string[];
    event_type?: string;
  }

  /** Throws. */
  interface Notes<Content> {
    save(content: Content, metadata?: Fields): Reply<{ id: string; memoryId: string }>;
    update(memoryId: string, content: Content, metadata?: Fields): Reply<{ memoryId: string }>;
    delete(memoryId: string): Reply;
    list(filters?: Fields): Reply<{ items: Fields[] }>;
  }

  const codebolt: {
    /** The handler's return value is the block's result. */
    onActionBlockInvocation<Params = Fields>(handler: (invocation: Invocation<Params>, about: Fields) => unknown): void;
    app: {
      /** The result is what the handler returns, or else what it passes to `sendMessage`. */
      onMessage<Params = Fields>(handler: (invocation: Invocation<Params>) => unknown): void;
      sendMessage(result: unknown): void;
    };
    onReady(handler: () => unknown): Promise<unknown>;
    waitForConnection(): Promise<void>;
    waitForReady(): Promise<void>;
    /** Writes a line to the run's output. */
    chat: { sendMessage(message: string, payload?: Fields): void };
    sideExecution: {
      /** Runs the block in this folder, and waits for it. `timeout` is in milliseconds. */
      startWithActionBlock(path: string, params?: Fields, timeout?: number): Reply<{ result: any }>;
      listActionBlocks(): Reply<{ actionBlocks: Fields[] }>;
    };
    project: { getProjectPath(): Reply<{ projectPath: string }> };
    llm: {
      /** The model's text. Throws. */
      complete(prompt: Prompt & { maxTokens?: number }): Promise<string>;
      inference(prompt: string | (Prompt & Fields)): Reply<{ completion: { content: string } & Fields }>;
    };
    actionBlock: {
      /** The other block's result. Throws. */
      execute<Result = any>(call: { actionBlockId: string; params?: Fields; threadId?: string }): Promise<Result>;
      start(name: string, params?: Fields): Reply<{ result?: any }>;
      list(filter?: { filterType?: 'filesystem' | 'runtime' | 'builtin' }): Reply<{ actionBlocks: Fields[] }>;
      getDetail(name: string): Reply<{ actionBlock: Fields }>;
    };
    /** Throws. A block's change waits for a person: the error has the code `HOOK_APPROVAL_REQUIRED` and an `approvalId`. */
    hooks: Record<'get' | 'enable' | 'disable', (name: string) => Promise<Hook>> & {
      list(): Promise<Hook[]>;
      create(hook: Hook): Promise<Hook>;
      update(name: string, changes: Partial<Hook>): Promise<Hook>;
      delete(name: string): Promise<void>;
    };
    hook: Method<'list', []> &
      Method<'create', [hook: Hook]> &
      Method<'update', [name: string, changes: Partial<Hook>]> &
      Method<'get' | 'enable' | 'disable' | 'delete' | 'initialize', [name: string]>;
    memory: { markdown: Notes<string>; json: Notes<unknown>; todo: Notes<unknown> };
    dbmemory: { addKnowledge(key: string, value: unknown): Reply; getKnowledge(key: string): Reply };
    vectordb: Record<'getVector' | 'queryVectorItem', (text: string) => Reply> & {
      addVectorItem(item: string | { key?: string; text: string; metadata?: Fields }): Reply;
      queryVectorItems(texts: string[], collection?: string): Reply;
    };
    episodicMemory: Method<'listMemories', []> &
      Method<'createMemory', [{ title: string }]> &
      Method<'appendEvent', [{ memoryId: string; event_type: string; payload: unknown; tags?: string[] } & Fields]> &
      Method<'updateTitle', [{ memoryId: string; title: string }]> &
      Method<'getMemory' | 'archiveMemory' | 'unarchiveMemory', [{ memoryId: string }]> &
      Method<'getEventTypes' | 'getTags' | 'getAgents', [{ memoryId: string }]> & {
        /** Throws. */
        queryEvents(query: { memoryId: string; filters?: EventFilters } & EventFilters): Reply<{ events: Fields[] }>;
      };
    kvStore: Method<'listInstances', []> &
      Method<'createInstance', [name: string, description?: string]> &
      Method<'updateInstance', [instance: string, changes: Fields]> &
      Method<'getInstance' | 'deleteInstance' | 'getNamespaces', [instance: string]> &
      Method<'deleteNamespace' | 'getRecordCount', [instance: string, namespace?: string]> &
      Method<'get' | 'delete', [instance: string, namespace: string, key: string]> &
      Method<'set', [instance: string, namespace: string, key: string, value: unknown, createInstance?: boolean]> &
      Method<'query', [query: Fields]>;
    knowledgeGraph: Method<'listInstanceTemplates' | 'listViewTemplates' | 'listInstances', [template?: string]> &
      Method<'createInstanceTemplate' | 'createInstance' | 'createViewTemplate' | 'createView', [Fields]> &
      Method<`${'get' | 'delete'}${'InstanceTemplate' | 'ViewTemplate' | 'Instance'}`, [id: string]> &
      Method<'listViews' | 'executeView' | 'deleteView', [id: string]> &
      Method<'updateInstanceTemplate' | 'updateViewTemplate', [id: string, changes: Fields]> &
      Method<'addMemoryRecord' | 'addEdge' | 'listMemoryRecords' | 'listEdges', [instance: string, fields?: Fields]> &
      Method<'addMemoryRecords' | 'addEdges', [instance: string, items: Fields[]]> &
      Method<`${'get' | 'update' | 'delete'}MemoryRecord` | 'deleteEdge', [instance: string, id: string, Fields?]>;
    memoryIngestion: Method<'create' | 'validate' | 'list' | 'getProcessorSpecs', [Fields?]> &
      Method<'get' | 'update' | 'delete' | 'activate' | 'disable', [pipeline: string, changes?: Fields]> &
      Method<'duplicate', [pipeline: string, newId?: string, newLabel?: string]> & {
        /** Throws. */
        execute(call: { pipelineId: string; payload?: unknown } & Fields): Data<{ result: Fields }>;
      };
    contextAssembly: Method<'getContext' | 'validate' | 'evaluateRules', [request: Fields, ruleSets?: string[]]> &
      Method<'listMemoryTypes', []> &
      Method<'getRequiredVariables', [names: string[]]>;
    contextRuleEngine: Method<'create' | 'list' | 'evaluate' | 'getPossibleVariables', [Fields?]> &
      Method<'get' | 'update' | 'delete', [id: string, changes?: Fields]>;
    persistentMemory: Method<'create' | 'list' | 'validate' | 'getStepSpecs', [Fields?]> &
      Method<'get' | 'update' | 'delete' | 'executeRetrieval', [id: string, fields?: Fields]>;
  };
  export default codebolt;
}
