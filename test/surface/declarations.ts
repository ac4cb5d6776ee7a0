import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const DIST = fileURLToPath(new URL('../../dist', import.meta.url));
const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

/** The built declarations. Those of libraries are not read: a report names their types and no more. */
function open(files) {
  const options = { lib: ['lib.es5.d.ts'], types: [], strict: true, module: ts.ModuleKind.NodeNext };
  const host = ts.createCompilerHost(options, true);
  host.resolveModuleNameLiterals = (names, from) =>
    names.map(({ text }) => ({
      resolvedModule: text.startsWith('.')
        ? { resolvedFileName: join(from, '..', text.replace(/\.[jt]s$/, '.d.ts')), extension: ts.Extension.Dts }
        : undefined,
    }));
  const program = ts.createProgram(files, options, host);
  const checker = program.getTypeChecker();
  const target = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const exportsOf = (file) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  return { checker, target, exportsOf };
}

const statementsOf = ({ declarations = [] }) =>
  declarations
    .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
    .filter((node) => node.parent && ts.isSourceFile(node.parent) && node.parent.fileName.startsWith(DIST));

/** The compiler writes an inferred enum's members in the order that it met them, which an incremental build changes. */
const withSortedEnums = (text) =>
  text.replace(/(?<=ZodEnum<\{\n)[^}]*;/g, (members) => members.split('\n').sort().join('\n'));

/** All that the nodes refer to, however indirectly. It is by name and has no paths, so moving code changes nothing. */
function reachedFrom({ checker, target }, roots) {
  const found = new Set();
  function visit(node) {
    if (ts.isStatement(node)) {
      if (found.has(node)) return;
      found.add(node);
    }
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) statementsOf(target(symbol)).forEach(visit);
    ts.forEachChild(node, visit);
  }
  roots.forEach(visit);
  const nameOf = (node) => (node.name ?? node.declarationList.declarations[0].name).text;
  const textOf = (node) =>
    printer
      .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
      .replace(/^(export )?(declare )?/, '')
      .replace(/import\(["']\.[^)]*\)\./g, '');
  return [...found]
    .map((node) => `${nameOf(node)}\0${withSortedEnums(textOf(node))}\n`)
    .sort()
    .map((entry) => entry.split('\0')[1]);
}

export function exportedTypes() {
  const { exports } = JSON.parse(readFileSync(join(DIST, '../package.json'), 'utf8'));
  const entries = Object.entries(exports)
    .filter(([, { types }]) => types)
    .map(([path, { types }]) => ({ name: join('refold', path), file: join(DIST, '..', types) }));
  const built = open(entries.map(({ file }) => file));
  const lineOf = (symbol) => {
    const { name } = built.target(symbol);
    const isType = symbol.declarations.some(ts.isTypeOnlyExportDeclaration);
    return `  ${isType ? 'type ' : ''}${name}${name === symbol.name ? '' : ` as ${symbol.name}`},`;
  };
  const lists = entries.map(
    ({ name, file }) => `// ${name}\nexport {\n${built.exportsOf(file).map(lineOf).sort().join('\n')}\n};\n`,
  );
  const roots = entries.flatMap(({ file }) => built.exportsOf(file).map(built.target).flatMap(statementsOf));
  return [...lists, ...reachedFrom(built, roots)].join('\n');
}

/** An event is whatever an aggregate's `evolve` takes. Gives their names, and their shapes as text. */
export function storedEvents() {
  const folder = join(DIST, 'aggregates');
  const files = readdirSync(join(DIST, '../aggregates'), { recursive: true })
    .filter((name) => name.endsWith('.ts') && !name.endsWith('.test.ts'))
    .map((name) => join(folder, name.replace(/\.ts$/, '.d.ts')))
    .filter((file) => /\bevolve\b/.test(readFileSync(file, 'utf8')));
  const built = open(files);
  const { checker } = built;
  const parameters = files
    .flatMap(built.exportsOf)
    .filter(({ name }) => name === 'evolve')
    .map((symbol) => checker.getTypeOfSymbol(symbol).getCallSignatures()[0].parameters[1].valueDeclaration.type);
  const names = parameters.flatMap((node) => {
    const type = checker.getTypeOfSymbol(checker.getTypeFromTypeNode(node).getProperty('type'));
    return (type.isUnion() ? type.types : [type]).map(({ value }) => value);
  });
  return { names: [...new Set(names)].sort(), shapes: reachedFrom(built, parameters).join('\n') };
}
