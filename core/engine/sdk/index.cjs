// The calls that a block can make. index.d.ts describes them.
const { call, complete, connected, handle, isScript, send } = require('./session.cjs');

/** Like `call`, but a refusal throws. */
async function must(frame) {
  const reply = await call(frame);
  if (reply.success !== false) return reply;
  const message = reply.error?.message ?? reply.error ?? reply.message;
  throw Object.assign(new Error(message), { code: reply.code ?? reply.error?.code, approvalId: reply.approvalId });
}

/**
 * Makes methods from their signatures. Each argument goes in the field of its name, or with `...` is spread.
 * @param {(operation: string, fields: object) => Promise<unknown>} request
 */
function methods(request, signatures) {
  const method = (operation, signature) => (...values) => {
    const names = signature.split(' ').slice(0, values.length);
    const fields = names.map((name, at) => (name === '...' ? values[at] : { [name]: values[at] }));
    return request(operation, Object.assign({}, ...fields));
  };
  return Object.fromEntries(Object.entries(signatures).map(([name, signature]) => [name, method(name, signature)]));
}

const store = (prefix, signatures) => methods((name, params) => call({ type: `${prefix}.${name}`, params }), signatures);
const each = (names, signature) => Object.fromEntries(names.split(' ').map((name) => [name, signature]));

function notes(format) {
  const request = (action, fields) => must({ type: 'memoryEvent', action: `${action}Memory`, format, ...fields });
  const signatures = { save: `${format} metadata`, update: `memoryId ${format} metadata`, delete: 'memoryId' };
  return methods(request, { ...signatures, list: 'filters' });
}

const HOOKS = { list: '...', create: 'config', update: 'hookId config', ...each('get enable disable delete', 'hookId') };
const hookFrame = (action, params) => ({ type: 'hookEvent', action, params });
const blockFrame = (action, fields) => ({ type: 'actionBlock', action, ...fields });
const inference = (prompt, llmrole) => ({ type: 'inference', message: { prompt, llmrole: llmrole ?? prompt?.llmrole } });

const modules = {
  app: {
    onMessage: (handler) => handle(handler, true),
    sendMessage: (result) => complete({ result }),
  },
  chat: {
    sendMessage: (message, payload) => (isScript ? console.log(message) : send({ type: 'sendMessage', message, payload })),
    // These only report progress to Codebolt's own window.
    ...each('processStarted processFinished sendNotificationEvent', () => {}),
  },
  project: { getProjectPath: () => call({ type: 'projectEvent', action: 'getProjectPath' }) },
  llm: {
    inference: (prompt, role) => call(inference(prompt, role)),
    complete: async ({ maxTokens, ...prompt }) =>
      (await must(inference({ max_tokens: maxTokens, ...prompt }))).completion.content,
  },
  actionBlock: {
    list: (filter) => call(blockFrame('listActionBlocks', filter)),
    getDetail: (actionBlockName) => call(blockFrame('getActionBlockDetail', { actionBlockName })),
    start: (actionBlockName, params) => call(blockFrame('startActionBlock', { actionBlockName, params })),
    execute: async ({ actionBlockId, ...rest }) =>
      (await must(blockFrame('startActionBlock', { actionBlockName: actionBlockId, ...rest }))).result,
  },
  sideExecution: {
    listActionBlocks: () => call({ type: 'sideExecution', action: 'listActionBlocks' }),
    startWithActionBlock: (actionBlockPath, params, timeout) =>
      call({ type: 'sideExecution', action: 'startSideExecution', actionBlockPath, params, timeout }),
  },
  hook: methods((action, params) => call(hookFrame(action, params)), { ...HOOKS, initialize: 'projectPath' }),
  hooks: methods(async (action, params) => (await must(hookFrame(action, params))).data, HOOKS),
  memory: { markdown: notes('markdown'), json: notes('json'), todo: notes('todo') },
  dbmemory: {
    addKnowledge: (key, value) => call({ type: 'memoryEvent', action: 'set', key, value }),
    getKnowledge: (key) => call({ type: 'memoryEvent', action: 'get', key }),
  },
  vectordb: methods((action, message) => call({ type: 'vectorDbEvent', action, message }), {
    ...each('addVectorItem getVector queryVectorItem', 'item'),
    queryVectorItems: 'items dbPath',
  }),
  episodicMemory: {
    ...methods((name, fields) => call({ ...fields, type: `episodicMemory.${name}` }), {
      ...each('createMemory getMemory listMemories appendEvent getEventTypes getTags getAgents', '...'),
      ...each('archiveMemory unarchiveMemory updateTitle', '...'),
    }),
    async queryEvents({ filters, ...fields }) {
      const reply = await must({ ...fields, ...filters, type: 'episodicMemory.queryEvents' });
      return { ...reply, ...reply.data };
    },
  },
  kvStore: store('kvStore', {
    ...each('getInstance listInstances deleteInstance getNamespaces', 'instanceId'),
    ...each('deleteNamespace getRecordCount', 'instanceId namespace'),
    ...each('get delete', 'instanceId namespace key'),
    createInstance: 'name description',
    updateInstance: 'instanceId ...',
    set: 'instanceId namespace key value autoCreateInstance',
    query: 'query',
  }),
  knowledgeGraph: store('kg', {
    ...each('createInstanceTemplate listInstanceTemplates createInstance createViewTemplate createView', '...'),
    ...each('getInstanceTemplate deleteInstanceTemplate getViewTemplate deleteViewTemplate listInstances', 'templateId'),
    ...each('updateInstanceTemplate updateViewTemplate', 'templateId updates'),
    ...each('getInstance deleteInstance listViews listMemoryRecords listEdges', 'instanceId ...'),
    ...each('getMemoryRecord updateMemoryRecord deleteMemoryRecord', 'instanceId recordId ...'),
    ...each('executeView deleteView', 'viewId'),
    addMemoryRecord: 'instanceId record',
    addMemoryRecords: 'instanceId records',
    addEdge: 'instanceId edge',
    addEdges: 'instanceId edges',
    deleteEdge: 'instanceId edgeId',
    listViewTemplates: 'applicable_template_id',
  }),
  memoryIngestion: {
    ...store('memoryIngestion', {
      ...each('create list getProcessorSpecs', '...'),
      ...each('get update delete activate disable', 'pipelineId ...'),
      duplicate: 'pipelineId newId newLabel',
      validate: 'pipeline',
    }),
    async execute(params) {
      const reply = await must({ type: 'memoryIngestion.execute', params });
      return { ...reply, ...reply.data.result };
    },
  },
  contextAssembly: store('contextAssembly', {
    ...each('getContext validate listMemoryTypes evaluateRules', '... rule_engine_ids'),
    getRequiredVariables: 'memory_names',
  }),
  contextRuleEngine: store('contextRuleEngine', {
    ...each('create list evaluate getPossibleVariables', '...'),
    ...each('get update delete', 'id ...'),
  }),
  persistentMemory: store('persistentMemory', {
    ...each('create list getStepSpecs', '...'),
    ...each('get update delete executeRetrieval', 'memoryId ...'),
    validate: 'memory',
  }),
};

/** A name that is not there fails with its whole path when it is called, not as "undefined is not a function". */
function strict(object, path) {
  return new Proxy(object, {
    get(target, name) {
      if (name in target || typeof name === 'symbol' || /^(then|toJSON|_.*)$/.test(name)) return target[name];
      const unsupported = () => {
        throw new Error(`${path}.${name} is not supported by Hookwright`);
      };
      return strict(unsupported, `${path}.${name}`);
    },
  });
}

const sdk = {
  ...Object.fromEntries(Object.entries(modules).map(([name, module]) => [name, strict(module, `codebolt.${name}`)])),
  onActionBlockInvocation: (handler) => handle(handler, false),
  onReady: (handler) => connected.then(handler),
  waitForConnection: () => connected,
  waitForReady: () => connected,
};
module.exports = sdk.default = strict(sdk, 'codebolt');

// Never runs. Node reads the names here, so that `import { llm }` and `import * as codebolt` work too.
0 &&
  (module.exports = {
    actionBlock, app, chat, contextAssembly, contextRuleEngine, dbmemory, episodicMemory, hook, hooks, knowledgeGraph,
    kvStore, llm, memory, memoryIngestion, onActionBlockInvocation, onReady, persistentMemory, project, sideExecution,
    vectordb, waitForConnection, waitForReady,
  });
