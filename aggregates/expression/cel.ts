import type { ASTNode } from '@marcbachmann/cel-js';
import type { Json } from '../json.ts';
import { Budget, withinOutputLimit } from './budget.ts';
import { CelCompiler } from './cel-compiler.ts';
import { asBoolean } from './cel-operators.ts';
import { compiledOnce } from './compiled.ts';
import { celJs } from './libraries.ts';
import { attempt, fail } from './problem.ts';
import { distinct } from './references.ts';
import type { Evaluated, Reference, Scope } from './scope.ts';

const MAX_EXPRESSION_CHARACTERS = 4096;

/** Habits from other languages, for an expression that does not parse. */
const HINTS: [habit: RegExp, hint: string][] = [
  [/\{\{/, ' Write it without {{ }}.'],
  [/(^|\s)(and|or|not)\s/i, ' Write &&, || and ! for and, or and not.'],
  [/[^=!<>]=[^=]|[=!]==/, ' Compare with == or !=.'],
];

function treeOf(source: string): ASTNode {
  const { parse, ParseError } = celJs();
  try {
    return parse(source).ast;
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const hint = HINTS.find(([habit]) => habit.test(source))?.[1] ?? '';
    return fail(
      `The expression does not parse at character ${(error.range?.start ?? 0) + 1}: ${error.summary}.${hint}`,
    );
  }
}

const compiled = compiledOnce('expression', MAX_EXPRESSION_CHARACTERS, (source) => {
  const compiler = new CelCompiler(source);
  return { code: compiler.compile(treeOf(source)), references: compiler.references };
});

const run = (source: string, scope: Scope): Json => compiled(source).code({ scope, budget: new Budget(), locals: [] });

export const referencesOfExpression = (source: string): Evaluated<Reference[]> =>
  attempt(() => distinct(compiled(source).references));

export const evaluate = (source: string, scope: Scope): Evaluated<Json> =>
  attempt(() => withinOutputLimit(run(source, scope)));

export const holds = (source: string, scope: Scope): Evaluated<boolean> => attempt(() => asBoolean(run(source, scope)));
