import fc from 'fast-check';
import { Liquid } from 'liquidjs';
import { expect, test } from 'vitest';
import { evaluate } from './cel.ts';
import { compiledOnce } from './compiled.ts';
import { FILTERS } from './liquid-filters.ts';
import { referencesOfTemplate, renderText, renderValue } from './template.ts';

const input = {
  n: 3,
  name: ' Ada <b> ',
  none: null,
  tags: ['b', 'a', 'b'],
  rows: [
    { id: 2, paid: true },
    { id: 1, paid: false },
  ],
  sly: '{{ input.n }}{% if true %}$&{% endif %}',
  long: 'x'.repeat(1024 * 1024),
};
const steps = { 'a-b': { message: 'hi' } };
const scope = ({ name, node = undefined }) => (name === 'steps' ? steps[node] : name === 'input' ? input : undefined);

const library = new Liquid();

test.each([
  'Dear {{ input.name | strip | upcase }}, {{ steps["a-b"].message }} {{ steps.a-b.message }}{{ steps.gone.x }}',
  'a  {{- input.n -}}\r\n b {%- if true -%} c {%- endif %}',
  '{% if input.n > 5 %}a{% elsif input.tags contains "a" and input.n != 2 %}b{% else %}c{% endif %}',
  '{% unless input.none %}a{% else %}b{% endunless %}{% if input.none == nil and "" == empty and " " == blank %}c{% endif %}',
  '{% case input.n %}{% when 1, 3 %}odd{% else %}even{% endcase %}',
  '{% for t in input.tags reversed limit: 2 %}{{ forloop.index }}{{ t }}{% unless forloop.last %},{% endunless %}{% endfor %}',
  '{% for n in (1..5) %}{% if n == 2 %}{% continue %}{% elsif n == 4 %}{% break %}{% endif %}{{ n }}{% endfor %}',
  '{% for n in input.gone %}a{% else %}none{% endfor %}',
  '{% assign n = input.n | times: 2 %}{% capture c %}<{{ n }}>{% endcapture %}{{ c | escape }}{% echo n %}',
  '{% raw %}{{ a }}{% endraw %}{% comment %}{{ b }}{% endcomment %}{% # c %}{% liquid\nassign a = 1\necho a %}',
  '{{ input.tags | uniq | sort | join: "+" }} {{ input.tags.size }} {{ input.tags.first }} {{ input.tags[-1] }}',
  '{{ input.rows | where: "paid" | map: "id" | json }} {{ input.rows | sum: "id" }} {{ input.rows | sort: "id" | json: 2 }}',
  '{{ input.gone | default: "none" }} {{ "a,b" | split: "," | reverse | last }} {{ "abcdef" | slice: -3, 2 }}',
  '{{ "a b c" | truncatewords: 2 }} {{ "abcdefgh" | truncate: 5 }} {{ 7 | divided_by: 2 | round }} {{ "é" | url_encode }}',
  '{{ "hi" | base64_encode | base64_decode | capitalize | append: 1 | replace: "i", "o" }}',
])('renders as the library does: %s', (source) => {
  expect(renderText(source, scope)).toEqual({ value: library.parseAndRenderSync(source, { input, steps }) });
});

test('a sole output keeps its type, and a missing one drops its key', () => {
  const template = {
    n: '{{ input.n }}',
    text: '{{ input.n }} ',
    none: '{{ input.none }}',
    gone: '{{ input.gone }}',
    deep: [{ tags: '{{ input.tags | uniq }}' }, '{{ input.gone }}', 7],
    printed: 'Rows: {{ input.rows[0] }}',
  };
  expect(renderValue(template, scope)).toStrictEqual({
    value: {
      n: 3,
      text: '3 ',
      none: null,
      deep: [{ tags: ['b', 'a'] }, null, 7],
      printed: 'Rows: {"id":2,"paid":true}',
    },
  });
  expect(renderValue({ rows: '{{ input.rows }}' }, scope)).toSatisfy(({ value }) => value.rows === input.rows);
});

test.each([
  '{{ input.sly }}',
  '{% capture c %}{{ input.sly }}{% endcapture %}{{ c }}',
  '{{ "x" | replace: "x", input.sly }}',
  '{{ "x" | replace_first: "x", input.sly }}',
])('text that flows through stays text: %s', (source) => {
  expect(renderValue(source, scope)).toEqual({ value: input.sly });
});

test('no prototype is reached', () => {
  const source =
    '{{ input.constructor }}{{ input.__proto__ }}{{ input.tags.map }}{{ input.name.length }}' +
    '{% for t in input.tags %}{{ forloop.constructor }}{% endfor %}{{ input.rows | map: "constructor.name" | join: "" }}';
  expect(renderText(source, scope)).toEqual({ value: '' });
});

test.each([
  ['{% include "package.json" %}', 'The tag "include" is unknown'],
  ['{% liquid\nrender "package.json" %}', 'The tag "render" is unknown'],
  ['{{ "now" | date: "%s" }}', 'Unknown filter "date"'],
  ['{{ input.tags | sample }}', 'Unknown filter "sample"'],
  ['{{ input.rows | where_exp: "r", input.sly }}', 'Unknown filter "where_exp"'],
  ['{{ env.HOME }}', 'Unknown variable "env"'],
  ['{{ input.n', 'does not parse'],
  ['{% if input.n %}', 'does not parse'],
  ['{{ input.n input.n }}', 'no operator'],
  ['{{ 1 | divided_by: 0 }}', 'not a finite number'],
  ['{% for n in (1..9999999999) %}{% endfor %}', 'operations'],
  ['{% for a in (1..2000) %}{% for b in (1..2000) %}{% endfor %}{% endfor %}', 'operations'],
  ['{% for n in (1..9) %}{{ input.long }}{% endfor %}', '8 MiB'],
  ['{% assign s = "xx" %}{% for n in (1..40) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}', '8 MiB'],
  ['{{ input.long | replace: "x", input.long }}', 'limit'],
  ['{% if true %}'.repeat(100), 'limit of 64 levels'],
  ['{{ input.n }}'.repeat(6000), 'limit of 65536 characters'],
])('refuses %.60s', (source, problem) => {
  expect(renderText(source, scope)).toEqual({ problem: expect.stringContaining(problem) });
});

test('lists what a template reads, without its own variables', () => {
  const template = { a: ['{% for item in steps.list %}{{ item }}{% endfor %}'], b: '{{ index | plus: previous.n }}' };
  expect(referencesOfTemplate(template)).toEqual({
    value: [{ name: 'steps', node: 'list' }, { name: 'index' }, { name: 'previous', node: 'n' }],
  });
});

test('any filter or operator on any data gives JSON or a problem, the same for a copy, and changes nothing', () => {
  const sources = [
    ...[...FILTERS.keys()].map((name) => [renderValue, `{{ input[0] | ${name}: input[1] }}`] as const),
    ...['+', '-', '*', '/', '%', '<', '==', 'in', '||'].map((sign) => [evaluate, `input[0] ${sign} input[1]`] as const),
  ];
  const property = fc.property(fc.json({ maxDepth: 2 }), fc.json({ maxDepth: 1 }), (one, other) => {
    const parsed = () => JSON.parse(`[${one},${other}]`);
    const data = parsed();
    for (const [run, source] of sources) {
      expect(run(source, () => data)).toEqual(JSON.parse(JSON.stringify(run(source, parsed))));
    }
    expect(data).toEqual(parsed());
  });
  fc.assert(property, { seed: 4, numRuns: 30 });
});

test('compiled sources are kept, but not without end', () => {
  const compiled = compiledOnce('source', 10, () => ({}));
  const first = compiled('first');
  expect(compiled('first')).toBe(first);
  for (let count = 0; count < 2000; count++) compiled(String(count));
  expect(compiled('first')).not.toBe(first);
});
