import { isJsonObject, type Json } from '../json.ts';
import { Budget, withinOutputLimit } from './budget.ts';
import { compiledOnce } from './compiled.ts';
import { liquidJs } from './libraries.ts';
import { compileValue, type Frame, type Names } from './liquid-expression.ts';
import { parseLiquid } from './liquid-parser.ts';
import { compileBlock, textOfBlock } from './liquid-tags.ts';
import { attempt } from './problem.ts';
import { distinct } from './references.ts';
import type { Evaluated, Reference, Scope } from './scope.ts';

const MAX_TEMPLATE_CHARACTERS = 65_536;

const hasTags = (source: string): boolean => source.includes('{{') || source.includes('{%');

const compiled = compiledOnce('template', MAX_TEMPLATE_CHARACTERS, (source) => {
  const templates = parseLiquid(source);
  const names: Names = { locals: new Set(), references: [] };
  const block = compileBlock(templates, names);
  const text = (frame: Frame): string => textOfBlock(block, frame);
  const [only] = templates;
  const value = templates.length === 1 && only instanceof liquidJs().Output ? compileValue(only.value, names) : text;
  return { text, value, references: distinct(names.references) };
});

function referencesWithin(template: Json): Reference[] {
  if (typeof template === 'string') return hasTags(template) ? compiled(template).references : [];
  return typeof template === 'object' && template !== null ? Object.values(template).flatMap(referencesWithin) : [];
}

function render(template: Json, scope: Scope, budget: Budget): Json | undefined {
  if (typeof template === 'string') {
    return hasTags(template) ? compiled(template).value({ scope, budget, locals: new Map() }) : template;
  }
  if (Array.isArray(template)) return template.map((item) => render(item, scope, budget) ?? null);
  if (!isJsonObject(template)) return template;
  const entries = Object.entries(template).flatMap(([key, field]) => {
    const value = render(field, scope, budget);
    return value === undefined ? [] : [[key, value] as const];
  });
  return Object.fromEntries(entries);
}

/** What every string within the template reads. */
export const referencesOfTemplate = (template: Json): Evaluated<Reference[]> =>
  attempt(() => distinct(referencesWithin(template)));

export function renderText(source: string, scope: Scope): Evaluated<string> {
  if (!hasTags(source)) return { value: source };
  return attempt(() => withinOutputLimit(compiled(source).text({ scope, budget: new Budget(), locals: new Map() })));
}

/** A string that is exactly one `{{ … }}` gives the value itself. If that is missing, so is its key. */
export const renderValue = (template: Json, scope: Scope): Evaluated<Json> =>
  attempt(() => withinOutputLimit(render(template, scope, new Budget()) ?? null));
