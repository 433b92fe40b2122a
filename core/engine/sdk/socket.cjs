// As much of a WebSocket client as text messages need. Node's own cannot be unref'd, so a script would never end.
const { randomBytes } = require('node:crypto');

const [CLOSE, PING, PONG, TEXT] = [8, 9, 10, 1];
const LAST = 0x80;

/** Resolves to `{socket, send}`. `url` is http or https. */
module.exports = (url, onText) =>
  new Promise((resolve, reject) => {
    const key = randomBytes(16).toString('base64');
    const headers = { connection: 'upgrade', upgrade: 'websocket', 'sec-websocket-version': 13, 'sec-websocket-key': key };
    require(url.startsWith('https') ? 'node:https' : 'node:http')
      .get(url, { headers, agent: false })
      .on('error', reject)
      .on('response', (response) => reject(new Error(`the server answered ${response.resume().statusCode}`)))
      .on('upgrade', (_, socket, head) => {
        const read = reader((opcode, payload) => {
          if (opcode === CLOSE) socket.destroy();
          else if (opcode === PING) socket.write(frame(PONG, payload));
          else if (opcode !== PONG) onText(payload.toString());
        });
        // An error is followed by `close`, which is what callers watch.
        socket.setNoDelay().on('error', () => {});
        socket.unshift(head);
        socket.on('data', read);
        resolve({ socket, send: (text) => socket.write(frame(TEXT, Buffer.from(text))) });
      });
  });

/** The mask is left at zero: it guards proxies against web pages, and changes nothing else. */
function frame(opcode, payload) {
  const extra = payload.length < 126 ? 0 : payload.length < 65536 ? 2 : 8;
  const bytes = Buffer.allocUnsafe(6 + extra + payload.length).fill(0, 0, 6 + extra);
  bytes[0] = LAST | opcode;
  bytes[1] = 0x80 | (extra === 0 ? payload.length : extra === 2 ? 126 : 127);
  if (extra === 2) bytes.writeUInt16BE(payload.length, 2);
  if (extra === 8) bytes.writeBigUInt64BE(BigInt(payload.length), 2);
  payload.copy(bytes, 6 + extra);
  return bytes;
}

/** Gives a function to pass arriving bytes to. The server sends each message as one frame. */
function reader(onFrame) {
  let [chunks, size, needed] = [[], 0, 2];
  return (chunk) => {
    chunks.push(chunk);
    size += chunk.length;
    while (size >= needed) {
      const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
      const short = bytes[1] & 0x7f;
      const start = short === 127 ? 10 : short === 126 ? 4 : 2;
      chunks = [bytes];
      needed = start;
      if (size < needed) return;
      needed += start === 10 ? Number(bytes.readBigUInt64BE(2)) : start === 4 ? bytes.readUInt16BE(2) : short;
      if (size < needed) return;
      const payload = bytes.subarray(start, needed);
      [chunks, size, needed] = [size > needed ? [bytes.subarray(needed)] : [], size - needed, 2];
      onFrame(bytes[0] & 0x0f, payload);
    }
  };
}
