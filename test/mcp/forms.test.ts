import { app, flow } from 'refold';
import { expect, test } from 'vitest';
import { serve } from '../harness/server.ts';
import { factsOf, overHttp } from './clients.ts';

const size = { type: 'string', enum: ['small', 'large'] };
const SCHEMAS = {
  size,
  sizes: { type: 'array', items: size },
  sure: { type: 'boolean' },
  order: { type: 'object', properties: { size }, required: ['size'] },
  numbers: { type: 'array', items: { type: 'number' } },
  key: { type: 'string', format: 'uuid' },
  even: { type: 'integer', multipleOf: 2 },
};

/** Gives `fill(flow, ...contents)`, which answers the flow's question with each content in turn. */
async function openForms() {
  const flows = Object.entries(SCHEMAS).map(([name, response_schema]) => {
    const config = { interrupt_id: name, reason: name, message: 'Which?', response_schema };
    return flow({ name, graph: { entry_node: 'ask', nodes: [{ key: 'ask', type: 'interrupt', config }], edges: [] } });
  });
  const { url, token } = await serve(app({ flows }));
  return async (name, ...contents) => {
    const forms = [];
    const elicit = (form) => ({ action: 'accept', content: contents[forms.push(form) - 1] });
    const result = await (await overHttp(url, await token('ada'), elicit)).call(name, { message: 'Go.' });
    return { forms, output: result.structuredContent?.output, ...factsOf(result) };
  };
}

test('a question is a form with fields of its own types, and JSON only where no field will do', async () => {
  const fill = await openForms();
  const key = '123e4567-e89b-42d3-a456-426614174000';
  const json = { type: 'string', description: expect.stringContaining('JSON that fits') };
  const cases = [
    ['size', { answer: size }, { answer: 'small' }, 'small'],
    ['sizes', { answer: SCHEMAS.sizes }, { answer: ['large'] }, ['large']],
    ['sure', { answer: SCHEMAS.sure }, { answer: false }, false],
    ['order', { size }, { size: 'small' }, { size: 'small' }],
    ['numbers', { answer: json }, { answer: '[1, 2]' }, [1, 2]],
    ['key', { answer: { type: 'string' } }, { answer: key }, key],
  ];
  for (const [name, properties, content, output] of cases) {
    expect(await fill(name, content), name).toMatchObject({ forms: [{ requestedSchema: { properties } }], output });
  }
});

test('a person whose answer does not fit is told why, and is asked three times at most', async () => {
  const fill = await openForms();
  expect(await fill('even', { answer: 3 }, { answer: 4 })).toMatchObject({
    forms: [
      { message: 'Which?' },
      { message: 'Which?\nThe last answer was not taken. answer: must be a multiple of 2' },
    ],
    output: 4,
  });
  const { forms, status } = await fill('even', ...Array(4).fill({ answer: 3 }));
  expect([forms.length, status]).toEqual([3, 'waiting_input']);
});
