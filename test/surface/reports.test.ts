import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { openShop } from '../rest/shop.ts';
import { exportedTypes, storedEvents } from './declarations.ts';
import { SCHEMAS } from './sql.ts';

const expectReport = (name, text) =>
  expect(text, 'If this change is meant, run `npm run surface`').toMatchFileSnapshot(`../../surface/${name}`);

test('the exported types are as reported', () => expectReport('types.txt', exportedTypes()));

test('the stored events are as reported', () => expectReport('events.txt', storedEvents().shapes));

test('the OpenAPI document is as reported', async () => {
  const { body } = await (await openShop({ AUTH_REGISTRATION: 'open' })).api('GET', '/openapi.json');
  await expectReport('openapi.yaml', stringify(body, { sortMapEntries: true, lineWidth: 0 }));
});

test.each(Object.keys(SCHEMAS))('the schema is as %s reports', (name) => expectReport(name, SCHEMAS[name]()));
