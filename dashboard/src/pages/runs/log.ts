// A command's output as lines, each of which can be drawn on its own.

export interface Line {
  number: number;
  /** With its colour codes, after those still in force from earlier lines. */
  raw: string;
  plain: string;
}

const MOST_LINES = 200_000;
const LONGEST_LINE = 10_000;
const MOST_CARRIED_CODES = 8;

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these are terminal codes
const COLOUR = /\x1b\[[\d;]*m/g;
const OTHER_CODES = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[\d;?]*[A-Za-ln-z]|\x1b\(B/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: these are terminal codes

export class Log {
  #lines: Line[] = [];
  #count = 0;
  #unfinished = "";
  #carried: string[] = [];

  append(text: string) {
    const pieces = (this.#unfinished + text).split("\n");
    this.#unfinished = redrawn(pieces.pop() ?? "").slice(0, LONGEST_LINE + 1);
    for (const piece of pieces) {
      this.#lines.push(this.#line(piece));
      this.#count += 1;
      this.#carried = [...this.#carried, ...(piece.match(COLOUR) ?? [])].slice(-MOST_CARRIED_CODES);
    }
    if (this.#lines.length > MOST_LINES * 1.5) this.#lines = this.#lines.slice(-MOST_LINES);
  }

  lines() {
    return this.#lines.concat(this.#unfinished ? [this.#line(this.#unfinished)] : []);
  }

  #line(piece: string): Line {
    const whole = redrawn(piece).replace("\r", "");
    const text = whole.slice(0, LONGEST_LINE).replace(OTHER_CODES, "") + (whole.length > LONGEST_LINE ? "…" : "");
    return { number: this.#count + 1, raw: this.#carried.join("") + text, plain: text.replace(COLOUR, "") };
  }
}

/** A progress bar draws over itself with carriage returns. Only its last state counts. */
function redrawn(piece: string) {
  let end = piece.length;
  while (piece[end - 1] === "\r") end -= 1;
  return piece.slice(piece.lastIndexOf("\r", end - 1) + 1, end + 1);
}
