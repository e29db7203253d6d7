import { listParts, sentence } from './text';

/** Where a name stands in a text, as the arguments of `slice`. */
export type Mark = [start: number, end: number];

/** Text that knows which of its words are names, so that no reader has to guess. */
export interface Sentence {
  text: string;
  marks: Mark[];
}

/** A plain string holds no name. */
export type Phrase = string | Sentence;

export function toSentence(phrase: Phrase | number): Sentence {
  // biome-ignore lint/nursery/noBaseToString: the rule does not see that no object gets to `String`.
  return typeof phrase === 'object' ? phrase : { text: String(phrase), marks: [] };
}

/** A build, a queue or another object, as a part of a sentence. */
export function named(name: string): Sentence {
  return { text: name, marks: name ? [[0, name.length]] : [] };
}

export function concat(phrases: (Phrase | number)[], separator = ''): Sentence {
  const whole: Sentence = { text: '', marks: [] };
  for (const [index, { text, marks }] of phrases.map(toSentence).entries()) {
    if (index > 0) whole.text += separator;
    for (const [start, end] of marks) whole.marks.push([whole.text.length + start, whole.text.length + end]);
    whole.text += text;
  }
  return whole;
}

/** A template literal that keeps the marks of its parts. */
export function say(texts: TemplateStringsArray, ...parts: (Phrase | number)[]): Sentence {
  return concat(texts.flatMap((text, index) => [text, parts[index] ?? '']));
}

export function listOf(items: Phrase[], most?: number): Sentence {
  return concat(listParts(items, most));
}

export function listNames(names: string[], most?: number): Sentence {
  return listOf(names.map(named), most);
}

export function withFullStop(phrase: Phrase): Sentence {
  const { text, marks } = toSentence(phrase);
  return { text: sentence(text), marks };
}

export function namesIn({ text, marks }: Sentence): string[] {
  return marks.map((mark) => text.slice(...mark));
}

/** The same text, in which only these names stay marked. */
export function markingOnly(names: string[], { text, marks }: Sentence): Sentence {
  return { text, marks: marks.filter((mark) => names.includes(text.slice(...mark))) };
}

export function partsOf({ text, marks }: Sentence): { text: string; start: number; isName: boolean }[] {
  const cuts = [0, ...marks.flat()];
  return cuts
    .map((start, index) => ({ text: text.slice(start, cuts[index + 1]), start, isName: index % 2 === 1 }))
    .filter((part) => part.text !== '');
}
