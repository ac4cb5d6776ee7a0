import type * as Liquid from 'liquidjs';
import { isJsonObject, type Json } from '../json.ts';
import { checkBytes } from './budget.ts';
import { liquidJs } from './libraries.ts';
import { compileOperand, compileValue, type Frame, type Names } from './liquid-expression.ts';
import { isTruthy, type Maybe, same } from './liquid-operators.ts';
import { fail, quoted } from './problem.ts';

type Page = { text: string };
type Block = (frame: Frame, page: Page) => 'break' | 'continue' | undefined;

function print(value: Maybe, { budget }: Frame, page: Page): undefined {
  const text = budget.textOf(value);
  checkBytes(page.text.length + text.length);
  budget.read(text.length);
  page.text += text;
}

function compileIf(tag: Liquid.IfTag | Liquid.UnlessTag, names: Names): Block {
  const branches = tag.branches.map(({ value, templates }, index) => ({
    test: compileValue(value, names),
    expected: index > 0 || tag.name === 'if',
    block: compileBlock(templates, names),
  }));
  const otherwise = compileBlock(tag.elseTemplates ?? [], names);
  return (frame, page) =>
    (branches.find(({ test, expected }) => isTruthy(test(frame)) === expected)?.block ?? otherwise)(frame, page);
}

function compileCase(tag: Liquid.CaseTag, names: Names): Block {
  const subject = compileValue(tag.value, names);
  const branches = tag.branches.map(({ values, templates }) => ({
    options: values.map((value) => compileOperand(value, names)),
    block: compileBlock(templates, names),
  }));
  const otherwise = compileBlock(tag.elseTemplates, names);
  return (frame, page) => {
    const value = subject(frame);
    const chosen = branches.find(({ options }) => options.some((option) => same(value, option(frame), frame.budget)));
    return (chosen?.block ?? otherwise)(frame, page);
  };
}

function compileItems(tag: Liquid.ForTag, names: Names): (frame: Frame) => Json[] {
  const collection = compileOperand(tag.collection, names);
  const options = tag.hash.hash;
  const unknown = Object.keys(options).find((name) => !['offset', 'limit', 'reversed'].includes(name));
  if (unknown) fail(`A loop takes limit, offset and reversed, but not ${quoted(unknown)}.`);
  if (!(Reflect.get(tag, 'tokenizer') as Liquid.Tokenizer).end())
    fail('A loop takes no filter. Assign the filtered list first.');
  const [offset, limit] = [options.offset, options.limit].map((token) => token && compileOperand(token, names));
  const count = (value: Maybe, otherwise: number): number =>
    typeof value === 'number' ? Math.max(value, 0) : otherwise;
  return (frame) => {
    const value = collection(frame);
    const listed = isJsonObject(value) ? frame.budget.keysOf(value).map((key) => [key, value[key] ?? null]) : value;
    const all = Array.isArray(listed) ? listed : typeof listed === 'string' && listed !== '' ? [listed] : [];
    const start = count(offset?.(frame), 0);
    const items = all.slice(start, start + count(limit?.(frame), all.length));
    frame.budget.spend(items.length);
    return 'reversed' in options ? items.reverse() : items;
  };
}

function compileFor(tag: Liquid.ForTag, names: Names): Block {
  const { variable } = tag;
  const itemsOf = compileItems(tag, names);
  const added = [variable, 'forloop'].filter((name) => !names.locals.has(name));
  for (const name of added) names.locals.add(name);
  const body = compileBlock(tag.templates, names);
  for (const name of added) names.locals.delete(name);
  const otherwise = compileBlock(tag.elseTemplates, names);
  return (frame, page) => {
    const items = itemsOf(frame);
    const { length } = items;
    if (length === 0) return otherwise(frame, page);
    const { locals } = frame;
    const [shadowed, parentloop = null] = [locals.get(variable), locals.get('forloop')];
    for (const [index0, item] of items.entries()) {
      frame.budget.spend(2);
      const [index, rindex] = [index0 + 1, length - index0];
      const [first, last, rindex0] = [index === 1, rindex === 1, rindex - 1];
      locals.set(variable, item).set('forloop', { index, index0, rindex, rindex0, first, last, length, parentloop });
      if (body(frame, page) === 'break') break;
    }
    locals.set(variable, shadowed).set('forloop', parentloop);
    return undefined;
  };
}

function compileAssignment(name: string, value: (frame: Frame) => Maybe, names: Names): Block {
  names.locals.add(name);
  return (frame) => void frame.locals.set(name, value(frame));
}

export function textOfBlock(block: Block, frame: Frame): string {
  const page = { text: '' };
  block(frame, page);
  return page.text;
}

function compileTemplate(template: Liquid.Template, names: Names): Block {
  const liquid = liquidJs();
  if (template instanceof liquid.IfTag || template instanceof liquid.UnlessTag) return compileIf(template, names);
  if (template instanceof liquid.CaseTag) return compileCase(template, names);
  if (template instanceof liquid.ForTag) return compileFor(template, names);
  if (template instanceof liquid.LiquidTag) return compileBlock(template.templates, names);
  if (template instanceof liquid.BreakTag) return () => 'break';
  if (template instanceof liquid.ContinueTag) return () => 'continue';
  if (template instanceof liquid.CaptureTag) {
    const block = compileBlock(template.templates, names);
    return compileAssignment(template.variable, (frame) => textOfBlock(block, frame), names);
  }
  const [argument] = template.arguments?.() ?? [];
  const [assigned] = template.localScope?.() ?? [];
  if (argument instanceof liquid.Value) {
    const value = compileValue(argument, names);
    return assigned
      ? compileAssignment(assigned.content, value, names)
      : (frame, page) => print(value(frame), frame, page);
  }
  const { token } = template;
  const raw = template instanceof liquid.RawTag ? template.render() : '';
  const text = liquid.TypeGuards.isHTMLToken(token) ? token.getContent() : raw;
  return (frame, page) => print(text, frame, page);
}

/**
 * Turns parsed Liquid into closures over JSON. The library's own renderer bounds its work by the clock, and lets a
 * template call the methods of `forloop`, inherited ones included.
 */
export function compileBlock(templates: Liquid.Template[], names: Names): Block {
  const blocks = templates.map((template) => compileTemplate(template, names));
  return (frame, page) => {
    for (const block of blocks) {
      frame.budget.spend(1);
      const jump = block(frame, page);
      if (jump) return jump;
    }
    return undefined;
  };
}
