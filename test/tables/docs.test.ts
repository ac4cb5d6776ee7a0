import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ALL_TABLES } from '../../projections/tables/all-tables.ts';

const section = ({ name, comment, key, columns }) => [
  `## ${name}`,
  '',
  `${comment} Key: ${key.map((column) => `\`${column}\``).join(', ')}.`,
  '',
  '| Column | Type | Meaning |',
  '|---|---|---|',
  ...Object.entries(columns).map(
    ([column, { type, nullable, comment }]) => `| \`${column}\` | ${type}${nullable ? '?' : ''} | ${comment} |`,
  ),
  '',
];

// After a change to the schema, `vitest run -u` rewrites the page.
test('docs/tables.md lists the tables and columns of the schema', async () => {
  const [introduction] = readFileSync(new URL('../../docs/tables.md', import.meta.url), 'utf8').split(/^## threads$/m);
  await expect(introduction + ALL_TABLES.flatMap(section).join('\n')).toMatchFileSnapshot('../../docs/tables.md');
});

test.each(ALL_TABLES)('$name has an owner', ({ columns }) => {
  expect(columns).toHaveProperty('user_id');
});
