import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { type Json, nestsDeeperThan } from '../../aggregates/json.ts';
import { quotedName } from '../../aggregates/refusal.ts';

export type WorkflowFormat = 'json' | 'yaml';

/** A problem names its line, where it has one. */
export type ParsedText = { value: Json; problem?: undefined } | { problem: string };

type Flaw = { offset: number; reason: string };

/** Far past what a workflow may have. It catches an alias that holds itself. */
const MAX_DEPTH = 512;
const MAX_ALIAS_USES = 1000;

const TOO_DEEP = 'It nests too deeply.';
const QUOTE_IT = 'Put the whole value in quotes.';

const REASONS: Partial<Record<Yaml.ErrorCode, string>> = {
  TAB_AS_INDENT: 'It is indented with a tab, and YAML allows only spaces.',
  MULTIPLE_DOCS: 'A second document begins here. A file holds one workflow.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation. If a value holds ": ", put the whole value in quotes.',
};

// Loaded on first use, since most apps have no such file. A flow is declared synchronously, which rules out `import()`.
const library = (): typeof Yaml => createRequire(import.meta.url)('yaml');

/** What YAML accepts, but not with the meaning that its writer had in mind. */
function misreadingIn(document: Yaml.Document): Flaw | undefined {
  const { isMap, isScalar, isNode, visit } = library();
  const flaws: Flaw[] = [];
  const note = (node: unknown, reason: string): void =>
    void flaws.push({ offset: (isNode(node) && node.range?.[0]) || 0, reason });
  visit(document, {
    Value(_, node) {
      if (node.tag) note(node, `YAML takes a leading "!" for a tag. ${QUOTE_IT}`);
      if (isScalar(node) && typeof node.value === 'number') {
        const isExact = Math.abs(node.value) <= Number.MAX_SAFE_INTEGER || /^[-+]?[\d.]+e/i.test(node.source ?? '');
        if (!isExact || !Number.isFinite(node.value) || /^[-+]?0\d/.test(node.source ?? '')) {
          note(node, `As a number, ${node.source?.slice(0, 40)} would not stay as it is written. ${QUOTE_IT}`);
        }
      }
      // The library's own check of keys takes quadratic time.
      const seen = new Set<string>();
      for (const { key } of isMap(node) ? node.items : []) {
        const name = isScalar(key) ? String(key.source) : undefined;
        if (name === undefined) note(key, `YAML takes a leading "{{" for an object. ${QUOTE_IT}`);
        else if (seen.has(name)) note(key, `The key ${quotedName(name)} is given twice.`);
        else seen.add(name);
      }
    },
  });
  return flaws[0];
}

/** The parser stops where it is lost, and speaks of YAML. The line often shows the cause. */
function causeOf({ code, message, pos: [offset] }: Yaml.YAMLError, text: string, format: WorkflowFormat): string {
  const [line = ''] = text.slice(text.slice(0, offset).lastIndexOf('\n') + 1).split('\n', 1);
  if (line.startsWith('```')) return 'It begins or ends a Markdown code block. Remove that line.';
  if (code === 'RESOURCE_EXHAUSTION') return TOO_DEEP;
  if (line.includes('\u00A0')) return 'It has a no-break space, as text from a web page may. Type a plain space there.';
  if (format === 'json') {
    const isBare = code === 'TAG_RESOLVE_FAILED' || /^\s*\/[/*]/.test(line);
    return isBare
      ? 'JSON has no comments, and its text and keys are in double quotes.'
      : 'It is not valid JSON. Check its commas, quotes and brackets.';
  }
  return REASONS[code] ?? `${message.slice(0, 200)}.${/: +(\{\{|\{%|!)/.test(line) ? ` ${QUOTE_IT}` : ''}`;
}

function parse(text: string, format: WorkflowFormat): ParsedText {
  const schema = format === 'json' ? 'json' : 'core';
  const document = library().parseDocument(text, {
    schema,
    merge: format === 'yaml',
    uniqueKeys: false,
    prettyErrors: false,
  });
  const lineAt = (offset: number): string => `line ${text.slice(0, offset).split('\n').length}`;
  const [error] = document.errors;
  if (error) {
    return { problem: `${lineAt(error.pos[0])}: ${causeOf(error, text, format)}` };
  }
  const flaw = misreadingIn(document);
  if (flaw) return { problem: `${lineAt(flaw.offset)}: ${flaw.reason}` };
  const value: Json = document.toJS({ maxAliasCount: MAX_ALIAS_USES });
  if (value === null) return { problem: 'It is empty.' };
  return nestsDeeperThan(value, MAX_DEPTH) ? { problem: TOO_DEEP } : { value };
}

/** JSON is read by the YAML library too, which gives it line numbers and lets a key that is given twice be seen. */
export function parseWorkflowText(text: string, format: WorkflowFormat): ParsedText {
  try {
    return parse(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'), format);
  } catch (error) {
    // The library throws for aliases that are unknown or multiply too far, and runs out of stack on deep nesting.
    return { problem: error instanceof RangeError ? TOO_DEEP : `${(error as Error).message}.` };
  }
}
