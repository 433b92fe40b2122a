// Calls each store through the SDK, in the spellings of Codebolt's types.
import assert from 'node:assert/strict';
import codebolt from '@codebolt/codeboltjs';

const { llm, memory, dbmemory, vectordb, episodicMemory, kvStore, knowledgeGraph } = codebolt;
const { memoryIngestion, persistentMemory, contextRuleEngine, contextAssembly } = codebolt;

async function data(call) {
  const reply = await call;
  assert.equal(reply.success, true, JSON.stringify(reply));
  return reply.data;
}

assert.equal(await llm.complete({ messages: [{ role: 'user', content: 'hi' }] }), 'You said: hi');
const { completion } = await llm.inference({ input: [{ type: 'message', role: 'user', content: [{ text: 'yo' }] }] });
assert.deepEqual([completion.output_text, completion.choices[0].message.content], ['You said: yo', 'You said: yo']);

const note = await memory.markdown.save('First', { topic: 'a' });
await memory.markdown.update(note.id, 'Second');
await memory.json.save({ n: 1 });
assert.deepEqual((await memory.markdown.list({ topic: 'a' })).items.map((item) => item.markdown), ['Second']);
assert.deepEqual((await memory.json.list()).items.map((item) => item.json), [{ n: 1 }]);
await dbmemory.addKnowledge('k', [1]);
assert.deepEqual((await dbmemory.getKnowledge('k')).value, [1]);

await vectordb.addVectorItem({ key: 'w', text: 'blue whales', metadata: { big: true } });
await vectordb.addVectorItem('red apples');
assert.equal((await vectordb.queryVectorItem('whales')).item.id, 'w');
assert.equal((await vectordb.queryVectorItems(['apples'], './old/path')).items[0].text, 'red apples');
assert.equal((await vectordb.getVector('w')).vector.length, 64);

const { id: memoryId } = await data(episodicMemory.createMemory({ title: 'Plans' }));
const append = (event_type) => episodicMemory.appendEvent({ memoryId, event_type, emitting_agent_id: 'me', payload: 'p' });
await data(append('first'));
await data(append('second'));
const { events } = await episodicMemory.queryEvents({ memoryId, filters: { lastMinutes: 60, lastCount: 1 } });
assert.deepEqual(events.map((event) => event.event_type), ['second']);
assert.deepEqual(await data(episodicMemory.getEventTypes({ memoryId })), ['first', 'second']);
await data(episodicMemory.archiveMemory({ memoryId }));
assert.equal((await append('third')).error.code, 'CONFLICT');

const { instance } = await data(kvStore.createInstance('scores'));
for (const [key, points] of [['a', 3], ['b', 9], ['c', 5]]) await data(kvStore.set(instance.id, 'n', key, { points }));
const where = [{ field: 'points', operator: 'gt', value: 3 }];
const query = { from: { instance: instance.id }, where, orderBy: { field: 'points', direction: 'desc' }, select: ['key'] };
assert.deepEqual((await data(kvStore.query(query))).result.records, [{ key: 'b' }, { key: 'c' }]);
assert.deepEqual(await data(kvStore.get(instance.id, 'n', 'z')), { exists: false, value: null });
assert.deepEqual(await data(kvStore.getRecordCount(instance.id)), { count: 3 });

const record_kinds = [{ name: 'service', attributes: { name: { type: 'string', required: true } } }];
const template = await data(knowledgeGraph.createInstanceTemplate({ name: 't', record_kinds, edge_types: [] }));
const { id: graph } = await data(knowledgeGraph.createInstance({ templateId: template.id, name: 'team' }));
assert.match((await knowledgeGraph.addMemoryRecord(graph, { kind: 'service' })).error, /name: this is required/);
const services = ['web', 'billing'].map((name) => ({ kind: 'service', attributes: { name } }));
const [web, billing] = await data(knowledgeGraph.addMemoryRecords(graph, services));
await data(knowledgeGraph.addEdge(graph, { kind: 'uses', from_node_id: web.id, to_node_id: billing.id }));
assert.equal((await data(knowledgeGraph.listEdges(graph, { to_node_id: billing.id })))[0].from_node_id, web.id);
const shape = await data(knowledgeGraph.createViewTemplate({ name: 'second', match: { kind: 'service' }, skip: 1 }));
const view = await data(knowledgeGraph.createView({ name: 'v', instanceId: graph, templateId: shape.id }));
assert.deepEqual(await data(knowledgeGraph.executeView(view.id)), [billing]);
await data(knowledgeGraph.updateViewTemplate(shape.id, { patterns: [{}] }));
assert.match((await knowledgeGraph.executeView(view.id)).error, /patterns: .* runs only/);
const [upper, lower] = [await codebolt.memory.json.save({ id: 'A' }), await codebolt.memory.json.save({ id: 'a' })];
assert.notEqual(upper.id, lower.id);

const routing = [{ from: 'event.payload.text', write_to: { type: 'kv', instanceId: 'facts', key_template: 'last' } }];
await data(memoryIngestion.create({ id: 'p', label: 'P', trigger: 'manual', routing }));
assert.equal((await memoryIngestion.execute({ pipelineId: 'p', payload: { text: 'Frozen' } })).routedCount, 1);
assert.equal((await data(memoryIngestion.disable('p'))).pipeline.status, 'disabled');

await data(persistentMemory.create({ id: 'facts', label: 'Facts', retrieval: { source_type: 'kv', source_id: 'facts' } }));
const conditions = [{ variable: 'phase', operator: 'eq', value: 'release' }];
const rules = [{ name: 'r', conditions, action: 'force_include', action_config: { memory_ids: ['facts'] } }];
await data(contextRuleEngine.create({ name: 'rules', rules }));
const request = { scope_variables: {}, additional_variables: { phase: 'release' }, explicit_memory: [] };
const { context } = await data(contextAssembly.getContext(request));
assert.deepEqual(context.contributions.map((part) => [part.memory_label, part.content]), [['Facts', '- last: Frozen']]);

console.log('all stores answered');
