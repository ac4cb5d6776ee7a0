import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';
import { eventsIn } from './sse.ts';

/** The document leaves objects open for what later versions add. Today's server may send no key that it does not name. */
const closed = (_key, value) =>
  value?.type === 'object' && value.required && !('additionalProperties' in value)
    ? { ...value, additionalProperties: false }
    : value;

const pointerTo = (...keys) => keys.map((key) => `/${encodeURIComponent(key.replaceAll('/', '~1'))}`).join('');

/** Holds requests and responses to an OpenAPI document. A route is named as `GET /api/runs/:id`. */
export function contractOf(document) {
  const ajv = addFormats(new Ajv2020({ strict: false }));
  ajv.addSchema(JSON.parse(JSON.stringify(document), closed), 'api');
  function expectFit(pointer, type, value, what) {
    const fits = ajv.getSchema(`api${pointer}${pointerTo('content', type, 'schema')}`);
    expect(fits, `${what} as ${type} is in the document`).toBeDefined();
    expect(fits(value) ? [] : fits.errors, what).toEqual([]);
  }
  return (route, sent, { status, headers, text, body }) => {
    const [method, path] = route
      .replace(/:(\w+)/g, '{$1}')
      .toLowerCase()
      .split(' ');
    const operation = `#${pointerTo('paths', path, method)}`;
    const described = document.paths[path][method].responses[status];
    expect(described, `${route} has a ${status} in the document`).toBeDefined();
    if (sent) expectFit(`${operation}/requestBody`, 'application/json', sent, `the body of ${route}`);
    const [type] = headers.get('content-type').split(';');
    const values = type === 'text/event-stream' ? eventsIn(text).map(({ data }) => data) : [body ?? text];
    expect(values.length).toBeGreaterThan(0);
    for (const value of values)
      expectFit(described.$ref ?? `${operation}/responses/${status}`, type, value, `${route} ${status}`);
  };
}
