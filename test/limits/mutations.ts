import fc from 'fast-check';

const nested = (depth) => JSON.parse(`${'['.repeat(depth)}${']'.repeat(depth)}`);

const ODD_TEXTS = ['', ' ', '\0', '\ud800', '%', '../x', '__proto__', 'constructor', '-1', '1e999', '9'.repeat(30)];
const ODD_TIMES = ['0000-00-00T00:00:00Z', '0000-01-01T00:00:00Z', '9999-12-31T23:59:59-23:59'];
const ODD_VALUES = [undefined, null, true, 0, -1, 1.5, 2 ** 53, 1e308, [], [null], [[]], {}, nested(70)];
const ODD_OBJECTS = ['{"__proto__":{"a":1}}', '{"toString":1,"valueOf":1}', '{"length":1e9}'].map((text) =>
  JSON.parse(text),
);

/** None is a URL, so that a request can name no server but the test's own. */
export const anyText = fc
  .oneof(fc.constantFrom(...ODD_TEXTS, ...ODD_TIMES, 'x'.repeat(300)), fc.string({ unit: 'binary', maxLength: 8 }))
  .filter((text) => !URL.canParse(text));

const anyValue = fc.oneof(anyText, fc.constantFrom(...ODD_VALUES), fc.constantFrom(null, ...ODD_OBJECTS));

const pathsIn = (value) => [
  [],
  ...Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([key, inner]) =>
    pathsIn(inner).map((path) => [key, ...path]),
  ),
];

function replaced(value, [key, ...rest], by) {
  if (key === undefined) return by;
  return Object.assign(structuredClone(value), { [key]: replaced(value[key], rest, by) });
}

/** A good body with one part replaced or left out, which gets much further into a parser than noise does. */
export const spoilt = (body) =>
  fc.tuple(fc.constantFrom(...pathsIn(body)), anyValue).map(([path, by]) => replaced(body, path, by));

const ODD_HEADERS = ['*', '*/*', 'null', ',', ';', '"', '[', ':', 'a@b', 'ÿþ', 'gzip', 'br', 'x'.repeat(4000)];

/** Only what HTTP lets a header hold, since Node refuses the rest before refold sees it. */
const headerText = fc
  .oneof(anyText, fc.constantFrom(...ODD_HEADERS))
  .map((text) => text.replace(/[^ -~\x80-\xff]/g, 'é'));

/** Good headers with one of them left out, replaced, sent twice, or changed from some place on. */
export const spoiltHeader = (headers) =>
  fc.tuple(fc.constantFrom(...Object.keys(headers)), headerText, fc.nat(60)).chain(([name, text, place]) => {
    const good = headers[name] ?? '';
    const twice = name === 'host' ? [] : [[good, text]];
    return fc
      .constantFrom(undefined, text, good.slice(0, place) + text, ...twice)
      .map((value) => ({ ...headers, [name]: value }));
  });
