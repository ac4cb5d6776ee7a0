import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../test/harness/server.ts';
import { readDataset } from './dataset.ts';

function read(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return readDataset(path);
}

const FIELDS = [
  { id: 'a', input: 'Où est "1001",\nmerci; vite', expected: '007' },
  { id: 'b', input: { order: 7 } },
];

const csv = (by, end = '\n') =>
  [
    `id${by}input${by}expected`,
    `a${by}"Où est ""1001"",${end}merci; vite"${by}007`,
    `b${by}"{""order"": 7}"${by}`,
    '',
  ].join(end);

test.each([
  ['plain.csv', csv(',')],
  ['Windows.CSV', `\uFEFF${csv(',', '\r\n')}`],
  ['mac.csv', csv(',', '\r')],
  ['european.csv', `sep=;\n${csv(';')}`],
  ['tabs.tsv', csv('\t')],
  ['typed.csv', csv(' , ').replace('input', 'Input').replace('id', 'ID')],
  ['titled.csv', `Cases of May,,\n,,\n${csv(',')},,\n\nid,input,expected\n`],
  ['plain.jsonl', FIELDS.map((each) => JSON.stringify(each)).join('\n')],
  ['Windows.jsonl', `\uFEFF${FIELDS.map((each) => JSON.stringify({ expected: null, ...each })).join('\r\n\r\n')}\r\n`],
])('%s gives the same cases', (name, content) => {
  expect(read(name, content).map(({ fields }) => fields)).toEqual(FIELDS);
});

test('a case with no id is named by its run, or by the row that a spreadsheet shows', () => {
  expect(read('a.csv', 'Run ID,input\nr-1,\n,"Two\nlines"\n\n,1001\n')).toMatchObject([
    { id: 'r-1', runId: 'r-1' },
    { id: 'row 3', input: 'Two\nlines' },
    { id: 'row 5', input: '1001' },
  ]);
});

test.each([
  ['a.csv', 'question,answer\nHi,Hello', 'no column is headed input'],
  ['a.csv', 'input,expected\n\n', 'no case'],
  ['a.csv', 'input,Input\na,b', 'row 1: two columns are headed input'],
  ['a.csv', 'input,expected\n"a\nb",c\n,d', 'row 3 has neither an input'],
  ['a.csv', 'input,expected\nHello, you,Hi', 'row 2: cell 3 is under no heading'],
  ['a.csv', 'input,expected\na,b\n\n"c,d\ne,f', 'row 4: a quote is never closed'],
  ['a.csv', 'input\n#NAME?', "row 2: input is #NAME?, a formula's error"],
  ['a.csv', 'input\n{“id”: 1}', 'row 2: input begins as JSON does'],
  ['a.csv', 'id,input\n1,a\n1,b', 'row 3 has the same id as row 2'],
  ['a.csv', Buffer.from('input\nOù', 'latin1'), 'not UTF-8'],
  ['a.tsv', Buffer.from('\uFEFFinput\nHi', 'utf16le'), 'not UTF-8'],
  ['a.jsonl', '{"input": "a"}\n\n{"input": "b",}', 'line 3 is not valid JSON'],
  ['a.jsonl', '[{"input": "a"}]', 'line 1 is no object'],
  ['a.jsonl', `{"input": ${'['.repeat(99)}${']'.repeat(99)}}`, 'line 1 is nested deeper'],
  ['a.xlsx', 'PK', 'Save it as CSV'],
])('%s with %j is refused: %s', (name, content, message) => {
  expect(() => read(name, content)).toThrow(message);
});
