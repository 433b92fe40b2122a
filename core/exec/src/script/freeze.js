// Freezes everything that one call could change for the next.

// These setters write to the interpreter itself, frozen or not.
delete Error.prepareStackTrace;
delete Error.stackTraceLimit;

// Besides the globals, the prototypes that only syntax or a call can reach.
const waiting = [
  globalThis,
  function* () {},
  async function () {},
  async function* () {},
  [].values(),
  ""[Symbol.iterator](),
  "".matchAll(/./g),
  new Map().values(),
  new Set().values(),
  [].values().drop(0),
  Iterator.from({ next() {} }),
  Iterator.concat?.(),
  Iterator.zip?.([]),
];
const seen = new Set();
while (waiting.length > 0) {
  const value = waiting.pop();
  if (Object(value) !== value || seen.has(value)) continue;
  seen.add(value);
  waiting.push(Object.getPrototypeOf(Object.freeze(value)));
  for (const key of Reflect.ownKeys(value)) {
    const property = Object.getOwnPropertyDescriptor(value, key);
    waiting.push(property.value, property.get, property.set);
  }
}
