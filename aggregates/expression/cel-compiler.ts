import type { ASTNode } from '@marcbachmann/cel-js';
import { isJsonObject, type Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { FUNCTIONS } from './cel-functions.ts';
import { MACROS, settle } from './cel-macros.ts';
import { asBoolean, asNumber, asString, member, operate } from './cel-operators.ts';
import { patternCompiler } from './pattern.ts';
import { fail, quoted } from './problem.ts';
import { isByNode, referenceTo } from './references.ts';
import { type Reference, type Scope, VALUES } from './scope.ts';
import { finite, kindOf } from './values.ts';

const MAX_DEPTH = 250;

type Frame = { scope: Scope; budget: Budget; locals: Json[] };
type Code<Value = Json> = (frame: Frame) => Value;

function literal(value: unknown): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return finite(value);
  if (value instanceof Uint8Array) fail('Bytes are not supported. Use a string.');
  return Number.isSafeInteger(Number(value)) ? Number(value) : fail(`${value} is too large to be exact. Use a string.`);
}

const writtenOut = (node: ASTNode | string): unknown =>
  typeof node === 'string' ? node : node.op === 'value' ? node.args : undefined;

/**
 * Turns a syntax tree into closures over JSON. The library's own evaluator cannot count its work, keeps integers apart
 * from JSON's numbers, backtracks in `matches` and trips over data that has a key named `constructor`.
 */
export class CelCompiler {
  readonly references: Reference[] = [];
  readonly #locals: string[] = [];
  readonly #pattern = patternCompiler();
  readonly #source: string;
  #depth = 0;

  constructor(source: string) {
    this.#source = source;
  }

  compile(node: ASTNode): Code {
    const code = this.#optional(node);
    const text = this.#source.slice(node.start, node.end);
    const advice = text.endsWith('.length') ? 'For a length, write size(…).' : 'Test for it with has().';
    return (frame) => {
      const value = code(frame);
      return value === undefined ? fail(`${quoted(text)} has no value. ${advice}`) : value;
    };
  }

  #optional(node: ASTNode): Code<Json | undefined> {
    if (++this.#depth > MAX_DEPTH) fail(`The expression nests past the limit of ${MAX_DEPTH} levels.`);
    const code = this.#node(node);
    this.#depth--;
    return (frame) => {
      frame.budget.spend(1);
      return code(frame);
    };
  }

  #node(node: ASTNode): Code<Json | undefined> {
    switch (node.op) {
      case 'value': {
        const value = literal(node.args);
        return () => value;
      }
      case 'id': {
        const slot = this.#locals.lastIndexOf(node.args);
        return slot < 0 ? this.#reference(node.args) : ({ locals }) => locals[slot];
      }
      case '.':
      case '[]':
        return this.#member(node.args[0], node.args[1]);
      case '.?':
      case '[?]':
        return fail('Optional access is not supported. Use has().');
      case 'call':
        return this.#call(node.args[0], node.args[1]);
      case 'rcall':
        return this.#call(node.args[0], [node.args[1], ...node.args[2]]);
      case 'list': {
        const items = node.args.map((item) => this.compile(item));
        return (frame) => items.map((item) => item(frame));
      }
      case 'map': {
        const entries = node.args.map(([key, value]) => [this.compile(key), this.compile(value)] as const);
        return (frame) => {
          frame.budget.spend(8 * entries.length);
          return Object.fromEntries(entries.map(([key, value]) => [asString(key(frame), frame.budget), value(frame)]));
        };
      }
      case '?:': {
        const [test, yes, no] = [this.compile(node.args[0]), this.compile(node.args[1]), this.compile(node.args[2])];
        return (frame) => (asBoolean(test(frame)) ? yes(frame) : no(frame));
      }
      case '||':
      case '&&': {
        const operands = node.args.map((operand) => this.compile(operand));
        return (frame) => settle(node.op === '||', operands, (operand) => operand(frame), frame.budget);
      }
      case '!_':
      case '-_': {
        const operand = this.compile(node.args);
        return node.op === '!_' ? (frame) => !asBoolean(operand(frame)) : (frame) => 0 - asNumber(operand(frame));
      }
      default: {
        if (node.op === 'in' && this.#byNode(node.args[1])) {
          const value = this.#member(node.args[1], node.args[0]);
          return (frame) => value(frame) !== undefined;
        }
        const [left, right] = [this.compile(node.args[0]), this.compile(node.args[1])];
        return (frame) => operate(node.op, left(frame), right(frame), frame.budget);
      }
    }
  }

  #byNode(node: ASTNode): string | undefined {
    return node.op === 'id' && isByNode(node.args) && !this.#locals.includes(node.args) ? node.args : undefined;
  }

  #reference(name: string, key?: unknown): Code<Json | undefined> {
    const reference = referenceTo(name, key);
    this.references.push(reference);
    return ({ scope }) => scope(reference);
  }

  /** A template reads `steps.first-draft` as one key, and CEL as a subtraction. */
  #refuseHyphen(name: string, owner: ASTNode): void {
    const [, key, after = ''] = /^\.(\w+-([a-z]\w*)[\w-]*)/i.exec(this.#source.slice(owner.end)) ?? [];
    const isVariable = isByNode(after) || [...VALUES, ...this.#locals].includes(after);
    if (key && !isVariable && !FUNCTIONS.has(after)) fail(`A key with "-" is written ${name}["${key}"] here.`);
  }

  #member(owner: ASTNode, key: ASTNode | string): Code<Json | undefined> {
    const name = this.#byNode(owner);
    if (name && typeof key === 'string') this.#refuseHyphen(name, owner);
    if (name) return this.#reference(name, writtenOut(key));
    const value = this.#optional(owner);
    const field = typeof key === 'string' ? () => key : this.compile(key);
    return (frame) => member(value(frame), field(frame), frame.budget);
  }

  #call(name: string, [first, ...rest]: ASTNode[]): Code {
    const known = FUNCTIONS.get(name);
    const names = ['has', 'matches', ...MACROS.keys(), ...FUNCTIONS.keys()];
    if (!names.includes(name)) fail(`Unknown function ${quoted(name)}. The known ones are ${names.join(', ')}.`);
    if (first && known?.operands.includes(rest.length + 1)) {
      const [receiver, others] = [this.compile(first), rest.map((operand) => this.compile(operand))];
      return (frame) => known.call(frame.budget, receiver(frame), ...others.map((operand) => operand(frame)));
    }
    if (first && name === 'has' && rest.length === 0) {
      if (!['id', '.', '[]'].includes(first.op)) fail('has() takes a field, as in has(input.name).');
      const value = this.#optional(first);
      return (frame) => value(frame) !== undefined;
    }
    if (first && name === 'matches' && rest[0] && rest.length === 1) {
      const source = writtenOut(rest[0]);
      if (typeof source !== 'string') fail('The pattern of matches() must be written out in quotes.');
      const [text, pattern] = [this.compile(first), this.#pattern(source)];
      return (frame) => pattern(asString(text(frame), frame.budget), frame.budget);
    }
    return (first && this.#macro(name, first, rest)) ?? fail(`${name}() has the wrong arguments.`);
  }

  #macro(name: string, range: ASTNode, [variable, body, second, ...extra]: ASTNode[]): Code | undefined {
    const macro = MACROS.get(name);
    if (!macro || variable?.op !== 'id' || !body || extra.length > 0 || (second && name !== 'map')) return undefined;
    const collection = this.compile(range);
    const slot = this.#locals.push(variable.args) - 1;
    const [bodyCode, secondCode] = [this.compile(body), second && this.compile(second)];
    this.#locals.pop();
    return (frame) => {
      const value = collection(frame);
      const items = isJsonObject(value) ? frame.budget.keysOf(value) : value;
      if (!Array.isArray(items)) fail(`${name}() needs a list or an object, but got ${kindOf(value)}.`);
      const bound = (code: Code) => (item: Json) => {
        frame.locals[slot] = item;
        return code(frame);
      };
      return macro(items, frame.budget, bound(bodyCode), secondCode && bound(secondCode));
    };
  }
}
