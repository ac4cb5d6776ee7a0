import { re2Js } from './libraries.ts';
import type { Pattern } from './pattern.ts';

type Outline = { lookaheads: string[]; rest: string };

/** Splits `^(?=a)(?!b)c`, which is how generated schemas say "and" and "not", into what RE2 can match. */
function outlineOf(source: string): Outline {
  const whole = { lookaheads: [], rest: source };
  if (!/^\^\(\?[=!]/.test(source)) return whole;
  const lookaheads: string[] = [];
  let [start, depth, inClass] = [1, 0, false];
  for (let at = 1; at < source.length; at++) {
    const character = source[at];
    if (character === '\\') at++;
    else if (inClass || character === '[') inClass = character !== ']';
    else if (character === '|' && depth === 0) return whole;
    else if (character === '(') depth++;
    else if (character === ')' && --depth === 0 && /^\(\?[=!]/.test(source.slice(start, start + 3))) {
      lookaheads.push(source.slice(start + 2, at));
      start = at + 1;
    }
  }
  return { lookaheads, rest: `^${source.slice(start)}` };
}

/** A pattern of JSON Schema, which is written as in JavaScript. */
export function schemaPattern(source: string, compile: (source: string) => Pattern): Pattern {
  const { lookaheads, rest } = outlineOf(source);
  const parts = [
    ...lookaheads.map((part) => ({ expected: part.startsWith('='), source: `^(?:${part.slice(1)})` })),
    { expected: true, source: rest },
  ].map(({ expected, source }) => ({ expected, pattern: compile(re2Js().RE2JS.translateRegExp(source)) }));
  return (text, budget) => parts.every(({ expected, pattern }) => pattern(text, budget) === expected);
}
