import { Liquid, LiquidError, Parser, type Template, type TopLevelToken, TypeGuards } from 'liquidjs';
import { fail, quoted } from './problem.ts';

const TAGS = 'if unless case for break continue assign capture echo liquid raw comment #'.split(' ');
const MAX_DEPTH = 64;

/** It stops before the stack is full, which would happen at another depth on another machine. */
class BoundedParser extends Parser {
  #depth = 0;

  override parseToken(token: TopLevelToken, rest: TopLevelToken[]): ReturnType<Parser['parseToken']> {
    if (TypeGuards.isTagToken(token) && !TAGS.includes(token.name)) {
      fail(`The tag ${quoted(token.name)} is unknown or out of place. The known ones are ${TAGS.join(', ')}.`);
    }
    if (++this.#depth > MAX_DEPTH) fail(`Tags nest past the limit of ${MAX_DEPTH} levels.`);
    const template = super.parseToken(token, rest);
    this.#depth--;
    return template;
  }
}

let liquid: Liquid | undefined;

export function parseLiquid(source: string): Template[] {
  // Naming a locale spares the slow look-up of the machine's. Nothing uses it.
  liquid ??= new Liquid({ locale: 'en-US' });
  try {
    return new BoundedParser(liquid).parse(source);
  } catch (error) {
    if (!(error instanceof LiquidError)) throw error;
    return fail(`The template does not parse: ${error.message.replace('., line:', ', line:')}`);
  }
}
