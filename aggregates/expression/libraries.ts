import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** An app with only agents needs none of these. Decisions are synchronous, so they cannot wait for an `import()`. */
function onFirstUse<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => {
    library ??= require(name) as Library;
    return library;
  };
}

export const celJs = onFirstUse<typeof import('@marcbachmann/cel-js')>('@marcbachmann/cel-js');
export const liquidJs = onFirstUse<typeof import('liquidjs')>('liquidjs');
export const re2Js = onFirstUse<typeof import('re2js')>('re2js');
export const ajv2019 = onFirstUse<typeof import('ajv/dist/2019.js')>('ajv/dist/2019.js');
export const ajv2020 = onFirstUse<typeof import('ajv/dist/2020.js')>('ajv/dist/2020.js');
export const ajvFormats = onFirstUse<{ default: import('ajv-formats').FormatsPlugin }>('ajv-formats');
