// The conversation with the server: calls and their replies, invocations and their results.
const connect = require('./socket.cjs');

const { HOOKWRIGHT_URL, agentId } = process.env;
if (!HOOKWRIGHT_URL || !agentId) throw new Error('run this file as a block, or with `hookwright exec`');

/** Under `hookwright exec`, where no invocation will come. */
const isScript = Boolean(process.env.HOOKWRIGHT_SCRIPT);
const SECONDS_TO_REGISTER = 15;

const pending = new Map();
const unsent = [];
let link;
let calls = 0;
let handler;
/** The invocation that has no result yet. */
let current;
/** Whether the handler has returned, so that only a callback can still send the result. */
let returned = false;

const connected = connect(`${HOOKWRIGHT_URL}/codebolt?agentId=${agentId}`, receive).then((opened) => {
  link = opened;
  link.socket.on('close', () => process.exit(current || pending.size > 0 ? 1 : undefined));
  unsent.splice(0).forEach(link.send);
  holdOpen();
});

/** The socket keeps the process alive only while something can come of it. */
function holdOpen() {
  if (pending.size > 0 || (handler && !current)) link?.socket.ref();
  else link?.socket.unref();
}

process.on('beforeExit', () => {
  if (current && handler) complete(returned ? {} : { error: 'its handler waits for something that can never happen' });
});

function send(frame) {
  const text = JSON.stringify(frame);
  if (link) link.send(text);
  else unsent.push(text);
}

/** Resolves to the whole reply, also when it says `success: false`. */
function call(frame) {
  const requestId = String(++calls);
  return new Promise((resolve) => {
    send({ ...frame, requestId });
    pending.set(requestId, resolve);
    holdOpen();
  });
}

function receive(text) {
  const frame = JSON.parse(text);
  if (frame.type === 'actionBlockInvocation') {
    [current, returned] = [frame, false];
    if (handler) invoke(frame);
    else setTimeout(giveUpOnHandler, SECONDS_TO_REGISTER * 1000).unref();
  }
  pending.get(frame.requestId)?.(frame);
  pending.delete(frame.requestId);
  holdOpen();
}

/** A script with no handler may still be making calls, and then sends its result itself. */
function giveUpOnHandler() {
  if (handler || !current || calls > 0) return;
  complete({ error: `it registered no handler within ${SECONDS_TO_REGISTER}s; call \`onActionBlockInvocation\`` });
}

async function invoke(invocation) {
  const { threadContext, params, sideExecutionId, threadId, timestamp } = invocation;
  try {
    const result = await handler.run({ ...threadContext, params }, { sideExecutionId, threadId, timestamp });
    if (current !== invocation) return;
    returned = true;
    if (result !== undefined || !handler.maySendLater) complete({ result });
  } catch (error) {
    console.error(error);
    if (current === invocation) complete({ error: String(error?.message ?? error) });
  }
}

function complete(outcome) {
  if (!current) return console.error('A result was dropped, because no call is waiting for one.');
  send({ type: 'actionBlockComplete', sideExecutionId: current.sideExecutionId, ...outcome });
  current = undefined;
  holdOpen();
}

function handle(run, maySendLater) {
  if (isScript) throw new Error('this file waits to be called as a block; use `hookwright blocks run NAME`');
  const early = !handler && current;
  handler = { run, maySendLater };
  if (early) invoke(early);
  holdOpen();
}

module.exports = { call, complete, connected, handle, isScript, send };
