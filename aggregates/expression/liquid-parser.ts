import type { Liquid, Parser, Template } from 'liquidjs';
import { liquidJs } from './libraries.ts';
import { fail, quoted } from './problem.ts';

const TAGS = 'if unless case for break continue assign capture echo liquid raw comment #'.split(' ');
const MAX_DEPTH = 64;

let liquid: Liquid | undefined;

/** It stops before the stack is full, which would happen at another depth on another machine. */
function boundedParser(): Parser {
  const { Liquid, Parser, TypeGuards } = liquidJs();
  // Naming a locale spares the slow look-up of the machine's. Nothing uses it.
  liquid ??= new Liquid({ locale: 'en-US' });
  const parser = new Parser(liquid);
  const parseToken = parser.parseToken.bind(parser);
  let depth = 0;
  parser.parseToken = (token, rest) => {
    if (TypeGuards.isTagToken(token) && !TAGS.includes(token.name)) {
      fail(`The tag ${quoted(token.name)} is unknown or out of place. The known ones are ${TAGS.join(', ')}.`);
    }
    if (++depth > MAX_DEPTH) fail(`Tags nest past the limit of ${MAX_DEPTH} levels.`);
    const template = parseToken(token, rest);
    depth--;
    return template;
  };
  return parser;
}

export function parseLiquid(source: string): Template[] {
  try {
    return boundedParser().parse(source);
  } catch (error) {
    if (!(error instanceof liquidJs().LiquidError)) throw error;
    return fail(`The template does not parse: ${error.message.replace('., line:', ', line:')}`);
  }
}
