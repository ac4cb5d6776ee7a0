import type { Token, Value } from 'liquidjs';
import type { Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { liquidJs } from './libraries.ts';
import { FILTERS } from './liquid-filters.ts';
import { isBlank, isEmpty, isTruthy, type Maybe, OPERATORS, property } from './liquid-operators.ts';
import { fail, quoted } from './problem.ts';
import { referenceTo } from './references.ts';
import type { Reference, Scope } from './scope.ts';

const MAX_OPERANDS = 500;

export type Frame = { scope: Scope; budget: Budget; locals: Map<string, Maybe> };
type Code = (frame: Frame) => Maybe;

/** What a template has named so far, and what it has read from outside. */
export type Names = { locals: Set<string>; references: Reference[] };

const writtenOut = (token: Token | undefined): Maybe =>
  token && 'content' in token ? (liquidJs().toValue(token.content) as Json) : undefined;

function compileVariable(name: string, keys: Token[], names: Names): { root: Code; keys: Token[] } {
  if (names.locals.has(name)) return { root: ({ locals }) => locals.get(name), keys };
  const { TypeGuards } = liquidJs();
  const reference = referenceTo(name, TypeGuards.isNumberToken(keys[0]) ? keys[0].getText() : writtenOut(keys[0]));
  names.references.push(reference);
  return { root: ({ scope }) => scope(reference), keys: 'node' in reference ? keys.slice(1) : keys };
}

function compileRange(low: Code, high: Code): Code {
  return (frame) => {
    const [first, last] = [low(frame), high(frame)];
    if (typeof first !== 'number' || typeof last !== 'number') return [];
    const length = Math.max(Math.trunc(last) - Math.trunc(first) + 1, 0);
    frame.budget.spend(length);
    return Array.from({ length }, (_, index) => Math.trunc(first) + index);
  };
}

export function compileOperand(token: Token, names: Names): Code {
  const { TypeGuards } = liquidJs();
  const constant = writtenOut(token);
  if (typeof constant === 'number' && !Number.isFinite(constant)) fail(`${quoted(token.getText())} is too large.`);
  if (constant !== undefined) return () => constant;
  if (TypeGuards.isRangeToken(token))
    return compileRange(compileOperand(token.lhs, names), compileOperand(token.rhs, names));
  if (!TypeGuards.isPropertyAccessToken(token)) fail(`Cannot read ${quoted(token.getText())}.`);
  const [first, ...rest] = token.props;
  const { root, keys } = token.variable
    ? { root: compileOperand(token.variable, names), keys: token.props }
    : compileVariable(String(writtenOut(first) ?? token.getText()), rest, names);
  const path = keys.map((key) => compileOperand(key, names));
  return (frame) => path.reduce((value, key) => property(value, key(frame), frame.budget), root(frame));
}

type Operand = { code: Code; token?: Token };

/** `empty` and `blank` are no values, but tests of the other operand. */
const testOf = ({ token }: Operand): typeof isEmpty | undefined =>
  token?.getText() === 'empty' ? isEmpty : token?.getText() === 'blank' ? isBlank : undefined;

function compileOperator(name: string, operands: Operand[]): Code {
  const next = (): Operand => operands.pop() ?? fail(`"${name}" lacks a value.`);
  const right = next();
  if (name === 'not') return (frame) => !isTruthy(right.code(frame));
  const left = next();
  const [test, tested] = testOf(right) ? [testOf(right), left] : [testOf(left), right];
  if (test && (name === '==' || name === '!='))
    return (frame) => test(tested.code(frame), frame.budget) === (name === '==');
  const operator = OPERATORS.get(name) ?? fail(`Unknown operator ${quoted(name)}.`);
  return (frame) => operator(left.code(frame), right.code(frame), frame.budget);
}

function compileFilter({ name, args }: Value['filters'][number], names: Names): (value: Maybe, frame: Frame) => Maybe {
  const filter = FILTERS.get(name) ?? fail(`Unknown filter ${quoted(name)}. Known: ${[...FILTERS.keys()].join(', ')}.`);
  const operands = args.map((operand) =>
    Array.isArray(operand) ? fail(`The filter "${name}" takes no named arguments.`) : compileOperand(operand, names),
  );
  return (value, frame) => {
    frame.budget.spend(1 + operands.length);
    return filter(frame.budget, value, ...operands.map((operand) => operand(frame)));
  };
}

export function compileValue({ initial: { postfix }, filters }: Value, names: Names): Code {
  if (postfix.length > MAX_OPERANDS) fail(`A tag passes the limit of ${MAX_OPERANDS} values and operators.`);
  const operands: Operand[] = [];
  for (const token of postfix) {
    if (liquidJs().TypeGuards.isOperatorToken(token))
      operands.push({ code: compileOperator(token.operator, operands) });
    else operands.push({ code: compileOperand(token, names), token });
  }
  const [only, extra] = operands;
  if (!only || extra) fail('Two values have no operator between them. To calculate, use a filter such as "| plus: 1".');
  const pipeline = filters.map((filter) => compileFilter(filter, names));
  return (frame) => {
    frame.budget.spend(postfix.length);
    return pipeline.reduce((value, filter) => filter(value, frame), only.code(frame));
  };
}
