import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { readWorkflowFile } from './workflow-file.ts';
import { parseWorkflowText } from './workflow-text.ts';

const folder = mkdtempSync(join(tmpdir(), 'refold-workflow-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name: string, content: string | Buffer): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const VALUE = { nodes: [{ key: 'no', config: { prompt: 'Café\n{{ input }}\n' } }], edges: [{ on: 'error' }] };
const YAML =
  'nodes:\n  - key: no\n    config:\n      prompt: |\n        Café\n        {{ input }}\nedges:\n  - on: error\n';
const TABBED_JSON = JSON.stringify(VALUE, null, '\t');

test.each([
  ['plain.yaml', YAML],
  ['WINDOWS.YML', `\uFEFF${YAML.replaceAll('\n', '\r\n')}`],
  ['marked.yml', `%YAML 1.1\n---\n# A comment\n\n${YAML}...\n`],
  ['tabs.json', TABBED_JSON],
  ['WINDOWS.JSON', `\uFEFF\r\n${TABBED_JSON.replaceAll('\n', '\r\n')}\r\n`],
])('%s gives the same value', (name, content) => {
  expect(readWorkflowFile(saved(name, content))).toEqual(VALUE);
  expect(readWorkflowFile(pathToFileURL(join(folder, name)))).toEqual(VALUE);
});

const bomb = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]`).join('\n');

test.each([
  ['tab.yaml', 'nodes:\n\t- key: a\n', 'line 2: It is indented with a tab'],
  ['twice.yaml', 'a: 1\nb: 2\n"a": 3\n', 'line 3: The key "a" is given twice'],
  ['twice.json', '{\n"a": 1,\n"\\u0061": 2}', 'line 3: The key "a" is given twice'],
  ['bare.json', '{\n// why\n"a": 1}', 'line 2: '],
  ['titled.json', '// Refunds\n{"a": 1}', 'line 1: JSON has no comments'],
  ['cut.json', '{"a": [1,\n2', 'line 2: It is not valid JSON'],
  ['fenced.json', '```json\n{"a": 1}\n```', 'line 1: It begins or ends a Markdown code block'],
  ['fenced.yaml', '```yaml\na: 1\n```', 'line 1: It begins or ends a Markdown code block'],
  ['pasted.yaml', 'a: 1\nb:\u00A02\nc: 3\n', 'line 2: It has a no-break space'],
  ['negation.yaml', 'a: 1\nwhen: ! steps.a.ok\n', 'line 2: YAML takes a leading "!" for a tag'],
  ['tag.yaml', 'when: !steps.a.ok\n', 'line 1: YAML takes a leading "!" for a tag'],
  ['template.yaml', 'a: 1\nprompt: {{ input.topic }}\n', 'line 2: YAML takes a leading "{{"'],
  ['sentence.yaml', 'prompt: {{ input.topic }} in brief\n', 'Put the whole value in quotes'],
  ['colon.yaml', 'prompt: Answer this: why\n', 'put the whole value in quotes'],
  ['account.yaml', 'account: 00123\n', '00123 would not stay as it is written'],
  ['id.json', '{"id": 9007199254740993}', '9007199254740993 would not stay as it is written'],
  ['two.yaml', 'a: 1\n---\na: 2\n', 'line 2: A second document'],
  ['bomb.yaml', `a0: &a0 x\n${bomb}`, 'alias'],
  ['itself.yaml', 'a: &a [*a]', 'nests too deeply'],
  ['deep.json', `${'['.repeat(5000)}${']'.repeat(5000)}`, 'nests too deeply'],
  ['empty.yaml', '# nothing\n', 'It is empty'],
  ['wide.yaml', Buffer.from('a: 1', 'utf16le'), 'Save it as UTF-8'],
  ['latin.yaml', Buffer.from('a: é', 'latin1'), 'Save it as UTF-8'],
  ['big.yaml', Buffer.alloc(3_000_000, ' '), 'limit of 2 MiB'],
  ['flow.txt', 'a: 1', 'must end in .json, .yaml or .yml'],
])('%s is refused, with its cause', (name, content, cause) => {
  const read = () => readWorkflowFile(saved(name, content));
  expect(read).toThrow(`${name}: `);
  expect(read).toThrow(cause);
});

test('a missing file is named', () => {
  expect(() => readWorkflowFile(join(folder, 'gone.yaml'))).toThrow('gone.yaml: There is no such file.');
});

test('anchors and merges share a config', () => {
  expect(parseWorkflowText('a: &shared { x: 1, y: 1 }\nb: { <<: *shared, y: 2 }', 'yaml')).toEqual({
    value: { a: { x: 1, y: 1 }, b: { x: 1, y: 2 } },
  });
});

test('JSON is read as JSON.parse reads it', () => {
  const leaf = fc.oneof(fc.string({ unit: 'binary' }), fc.integer(), fc.double({ min: -1e9, max: 1e9, noNaN: true }));
  const anyObject = fc.dictionary(fc.string({ unit: 'binary' }), fc.anything({ values: [leaf, fc.constant(null)] }));
  const agrees = fc.property(anyObject, fc.constantFrom('', '\t', '  '), (value, indent) => {
    const text = JSON.stringify(value, null, indent);
    expect(parseWorkflowText(text, 'json')).toEqual({ value: JSON.parse(text) });
  });
  fc.assert(agrees, { seed: 1, numRuns: 50 });
});
