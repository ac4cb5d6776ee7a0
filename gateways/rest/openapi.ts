import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { STATUS_OF, TRACE_HEADER } from '../http/envelope.ts';
import { mayOmit } from '../http/json-body.ts';
import { isRateLimited, type Route } from '../http/route.ts';
import { BESIDE_A_LIST, Failure, successSchema } from './envelope-schemas.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Gives a schema as the document has it, and keeps the named ones within it as components. */
type Convert = (schema: z.ZodType) => JsonSchema;

const API_VERSION = '1';

const TRACE_PARAMETER = {
  name: TRACE_HEADER,
  in: 'header',
  description: 'Up to 128 letters, digits and "_.:-". Anything else is replaced by a new id.',
  schema: { type: 'string' },
};

const header = (description: string): object => ({ description, schema: { type: 'string' } });

const TRACED = { [TRACE_HEADER]: header("The request's trace id.") };

const HEADERS_OF: Record<number, object> = {
  401: { 'WWW-Authenticate': header('The Bearer challenge.') },
  429: { 'Retry-After': header('Seconds to wait.') },
};

function converterInto(components: Record<string, unknown>): Convert {
  return (schema) => {
    // Within an array, so that a named schema is a reference at the root too.
    // As input, an object stays open, so that a generated client survives a new field.
    const plain = z.toJSONSchema(z.array(schema), { io: 'input', unrepresentable: 'any' });
    const linked = JSON.stringify(plain).replaceAll('"#/$defs/', '"#/components/schemas/');
    const { items, $defs }: { items: JsonSchema; $defs?: object } = JSON.parse(linked);
    Object.assign(components, $defs);
    return items;
  };
}

function parametersIn(place: 'path' | 'query' | 'header', { properties = {}, required = [] }: JsonSchema): object[] {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    description: typeof schema === 'object' ? schema.description : undefined,
    schema,
  }));
}

function successContent({ form, response }: Route, isList: boolean, convert: Convert): object {
  if (form === 'stream') return { 'text/event-stream': { schema: convert(response) } };
  if (form === 'text') return { 'text/plain': { schema: convert(response) } };
  const whole = form === 'bare' ? response : successSchema(response, isList ? BESIDE_A_LIST : {});
  return { 'application/json': { schema: convert(whole) } };
}

function errorStatusesOf(route: Route): number[] {
  const writes = route.method !== 'get';
  const applies = {
    400: true,
    401: !route.public || writes,
    403: true,
    404: route.params !== undefined || (writes && !route.public),
    409: writes,
    413: route.body !== undefined,
    429: isRateLimited(route),
    500: true,
    503: !route.public || writes,
  };
  const usual = Object.entries(applies).flatMap(([status, does]) => (does ? [Number(status)] : []));
  return [...usual, ...(route.alsoFails ?? [])];
}

const operationIdOf = ({ method, path }: Route): string =>
  method + path.replace(/^\/api/, '').replace(/[\W_]+(\w)/g, (_all, letter: string) => letter.toUpperCase());

function operationOf(route: Route, convert: Convert): object {
  const { summary, permission, params, query, headers, body, form, status = 200 } = route;
  const queried = query ? convert(query) : {};
  const content = successContent(route, queried.properties?.cursor !== undefined, convert);
  const outcomes = route.outcomes ?? {
    [status]: form === 'stream' ? "Server-Sent Events. The schema is that of each event's data." : STATUS_CODES[status],
  };
  return {
    operationId: operationIdOf(route),
    summary,
    description: permission && `Needs the permission \`${permission}\`.`,
    security: route.public ? [] : [{ bearer: [] }],
    parameters: [
      ...parametersIn('path', params ? convert(params) : {}),
      ...parametersIn('query', queried),
      ...parametersIn('header', headers ? convert(headers) : {}),
      { $ref: '#/components/parameters/TraceId' },
    ],
    requestBody: body && { required: !mayOmit(body), content: { 'application/json': { schema: convert(body) } } },
    responses: Object.fromEntries([
      ...Object.entries(outcomes).map(([code, description]) => [code, { description, headers: TRACED, content }]),
      ...errorStatusesOf(route).map((code) => [code, { $ref: `#/components/responses/Error${code}` }]),
      ['default', { $ref: '#/components/responses/Error' }],
    ]),
  };
}

function errorResponses(convert: Convert): object {
  const failure = convert(Failure);
  const response = (description: string, schema: unknown, headers: object = {}): object => ({
    description,
    headers: { ...TRACED, ...headers },
    content: { 'application/json': { schema } },
  });
  const byStatus = [...new Set(Object.values(STATUS_OF))].map((status) => {
    const codes = Object.entries(STATUS_OF).flatMap(([code, its]) => (its === status ? [code] : []));
    const schema = { allOf: [failure], type: 'object', properties: { code: { enum: codes } } };
    return [`Error${status}`, response(`${STATUS_CODES[status]}: ${codes.join(', ')}.`, schema, HEADERS_OF[status])];
  });
  return { Error: response('Any other error.', failure), ...Object.fromEntries(byStatus) };
}

function documentOf(routes: readonly Route[]): object {
  const schemas: Record<string, unknown> = {};
  const convert = converterInto(schemas);
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method]: operationOf(route, convert) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'refold', version: API_VERSION },
    paths,
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' } },
      parameters: { TraceId: TRACE_PARAMETER },
      responses: errorResponses(convert),
      schemas,
    },
  };
}

/** The route that describes these routes, and itself. */
export function openApiRoute(routes: readonly Route[]): Route {
  // Made when it is first asked for, so that no start pays for it.
  let document: object | undefined;
  const route: Route = {
    method: 'get',
    path: '/openapi.json',
    summary: 'Read this description of the API.',
    public: true,
    form: 'bare',
    response: z.looseObject({ openapi: z.string() }),
    handler: () => (req, res) => {
      document ??= documentOf([...routes, route]);
      res.json({ ...document, servers: [{ url: req.baseUrl || '/' }] });
    },
  };
  return route;
}
