import type { Budget } from './budget.ts';
import { re2Js } from './libraries.ts';
import { attempt, fail, quoted } from './problem.ts';

const MAX_PATTERN_CHARACTERS = 1024;
const MAX_STATES = 20_000;

export type Pattern = (text: string, budget: Budget) => boolean;

/** Compiles the regular expressions of one condition or schema, which share a limit. They match in linear time. */
export function patternCompiler(): (source: string) => Pattern {
  let allStates = 0;
  return (source) => {
    if (source.length > MAX_PATTERN_CHARACTERS) {
      fail(`The pattern ${quoted(source)} is longer than the limit of ${MAX_PATTERN_CHARACTERS} characters.`);
    }
    const compiled = attempt(() => re2Js().RE2JS.compile(source));
    if (compiled.problem !== undefined) {
      fail(`The pattern ${quoted(source)} is not RE2, which has no lookaround or backreference: ${compiled.problem}`);
    }
    const states = compiled.value.programSize();
    allStates += states;
    if (allStates > MAX_STATES) fail(`The patterns pass the limit of ${MAX_STATES} states. Use smaller repeat counts.`);
    return (text, budget) => {
      budget.spend(8 + (text.length * states) / 4);
      return compiled.value.matcher(text).find();
    };
  };
}
