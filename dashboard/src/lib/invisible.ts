// Characters that draw nothing or reorder their neighbours, so that a command can read as another one.

/** Tabs, line ends and the parts of an emoji are left alone. */
const INVISIBLE =
  /(?![\t\n]|\r$|(?<=\p{Emoji})\ufe0f|(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d)[\p{Cc}\p{Default_Ignorable_Code_Point}]/gmu;

export const codePoint = (code: number) => `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;

/** Spells each of them out. */
export const reveal = (text: string) => text.replace(INVISIBLE, (found) => codePoint(found.codePointAt(0) ?? 0));
