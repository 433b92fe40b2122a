// JSON that keeps long integers, such as a chat's ids. JavaScript would round them to another, plausible number.
// A browser that lacks `JSON.rawJSON` gives a reviver no source text either, and still rounds.

Object.defineProperty(BigInt.prototype, "toJSON", {
  value(this: bigint) {
    return JSON.rawJSON?.(String(this)) ?? Number(this);
  },
});

function keepDigits(_: string, value: unknown, context?: { source?: string }) {
  const source = context?.source ?? "";
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
}

/** An integer too long for a number becomes a `bigint`. A reviver is slow, so most texts go without. */
export const parseExact = (text: string) => (/\d{16}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text));
