// Preloaded into each Node process that a test starts. Hundreds of them load the same few apps, and live for a second.
const { createHash } = require('node:crypto');
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { basename, dirname, join } = require('node:path');
const { setFlagsFromString } = require('node:v8');

// The optimizing compiler costs so short a life more than it saves.
setFlagsFromString('--no-opt');

const babelPath = join(dirname(require.resolve('jiti/package.json')), 'dist/babel.cjs');
let babel;

function transform(options) {
  if (!babel) {
    delete require.cache[babelPath];
    babel = require(babelPath);
  }
  return babel(options);
}

/** Loading jiti's Babel is a quarter of a start, so each source goes through it once in a run of the tests. */
function transformOnce(options) {
  // Only `import.meta` puts a file's folder into its output.
  const filename = options.source.includes('import.meta') ? options.filename : basename(options.filename ?? '');
  const key = createHash('sha256').update(JSON.stringify({ ...options, filename }));
  const file = join(process.env.TEST_TRANSFORMS_FOLDER, key.digest('hex'));
  if (existsSync(file)) return { code: readFileSync(file, 'utf8') };
  const result = transform(options);
  if (!result.error) {
    writeFileSync(`${file}.${process.pid}`, result.code);
    renameSync(`${file}.${process.pid}`, file);
  }
  return result;
}

require.cache[babelPath] = { id: babelPath, loaded: true, exports: transformOnce };
