// Imports point one way: src → gateways → {commands, projections} → aggregates.
const mayNotImport = (room, others) => ({
  name: `${room}-imports-inward`,
  severity: 'error',
  from: { path: `^${room}/` },
  to: { path: `^(${others.join('|')})/` },
});

// It runs in a browser, and is built with its one library inside.
const CONSOLE_PAGE = '^gateways/console/page/';

module.exports = {
  forbidden: [
    mayNotImport('aggregates', ['commands', 'projections', 'gateways', 'src']),
    mayNotImport('commands', ['projections', 'gateways', 'src']),
    mayNotImport('projections', ['commands', 'gateways', 'src']),
    mayNotImport('gateways', ['src']),
    {
      name: 'aggregates-are-pure',
      severity: 'error',
      from: { path: '^aggregates/' },
      to: {
        pathNot:
          '^(aggregates/|(node:)?(crypto|module|util)$|node_modules/(xstate|zod|immutable|safe-stable-stringify|lru-cache|@marcbachmann/cel-js|liquidjs|ajv|ajv-formats|re2js|croner)/)',
      },
    },
    {
      name: 'loaded-on-first-use',
      comment: 'They slow the start. Take them from aggregates/expression/libraries.ts.',
      severity: 'error',
      from: {},
      to: {
        path: 'node_modules/(@marcbachmann/cel-js|liquidjs|ajv|ajv-formats|re2js)/',
        dependencyTypesNot: ['type-only', 'type-import'],
      },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true } },
    {
      name: 'the-console-knows-only-the-api',
      severity: 'error',
      from: { path: CONSOLE_PAGE },
      to: { pathNot: `${CONSOLE_PAGE}|^node_modules/preact/` },
    },
    {
      name: 'no-dev-dependencies',
      severity: 'error',
      from: { pathNot: CONSOLE_PAGE },
      to: { dependencyTypes: ['npm-dev', 'npm-no-pkg'] },
    },
  ],
  options: {
    exclude: { path: '\\.test\\.ts$' },
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    preserveSymlinks: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default', 'types'] },
  },
};
