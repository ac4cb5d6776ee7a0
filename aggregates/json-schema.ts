import type { ErrorObject } from 'ajv';
import { Budget } from './expression/budget.ts';
import { compiledOnce } from './expression/compiled.ts';
import { attempt, fail } from './expression/problem.ts';
import { ajvOf, compileValidator, type Dialect, type Validator } from './expression/schema-validator.ts';
import { type Json, type JsonObject, nestsDeeperThan } from './json.ts';
import type { FieldProblem } from './refusal.ts';

const MAX_SCHEMA_CHARACTERS = 131_072;
const MAX_SCHEMA_DEPTH = 64;
const MAX_PROBLEMS = 10;
const MAX_OPERATIONS = 20_000_000;
/** Finding every problem of a big value is slow. Past this, the first is enough. */
const MAX_OPERATIONS_TO_LIST = 50_000;

const checkers: { [Name in Dialect]?: ReturnType<typeof ajvOf> } = {};

function flawOf(schema: JsonObject, dialect: Dialect): FieldProblem | undefined {
  checkers[dialect] ??= ajvOf(dialect, { validateFormats: false });
  const checker = checkers[dialect];
  checker.validate(`https://json-schema.org/draft/${dialect}/schema`, schema);
  return checker.errors?.map(problemOf)[0];
}

/** Many schemas name no draft, and give `items` as a list, which only the older ones allow. */
function dialectOf(schema: JsonObject): Dialect {
  const older = typeof schema.$schema === 'string' && /draft-0|2019-09/.test(schema.$schema);
  const dialect = older || flawOf(schema, '2020-12') ? '2019-09' : '2020-12';
  const flaw = dialect === '2019-09' && flawOf(schema, dialect);
  return flaw ? fail(`${flaw.field} ${flaw.reason}`) : dialect;
}

function problemOf({ instancePath, params, message = 'is not valid' }: ErrorObject): FieldProblem {
  const path = instancePath.split('/').slice(1);
  const keys = path.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  const at = (reason: string, ...more: string[]): FieldProblem => ({ field: [...keys, ...more].join('.'), reason });
  const unwanted = params.additionalProperty ?? params.unevaluatedProperty ?? params.propertyName;
  if (unwanted !== undefined) return at('is not allowed', unwanted);
  return params.missingProperty === undefined ? at(message) : at('is required', params.missingProperty);
}

const compiled = compiledOnce('schema', MAX_SCHEMA_CHARACTERS, (source) => {
  const schema: JsonObject = JSON.parse(source);
  if (nestsDeeperThan(schema, MAX_SCHEMA_DEPTH)) fail(`The schema nests past the limit of ${MAX_SCHEMA_DEPTH} levels.`);
  const dialect = dialectOf(schema);
  let thorough: Validator | undefined;
  return {
    firstErrors: compileValidator(schema, dialect, false),
    allErrors: (value: Json): ErrorObject[] => {
      thorough ??= compileValidator(schema, dialect, true);
      return thorough(value, new Budget(MAX_OPERATIONS_TO_LIST));
    },
  };
});

/** Why the schema cannot be used, if it cannot. */
export const schemaProblem = (schema: JsonObject): string | undefined =>
  attempt(() => compiled(JSON.stringify(schema))).problem;

/** A value that cannot be checked does not pass. */
export function problemsAgainst(schema: JsonObject, value: Json): FieldProblem[] {
  const found = attempt(() => {
    const { firstErrors, allErrors } = compiled(JSON.stringify(schema));
    const first = firstErrors(value, new Budget(MAX_OPERATIONS));
    if (first.length === 0) return first;
    const all = attempt(() => allErrors(value));
    return all.problem === undefined ? all.value : first;
  });
  if (found.problem !== undefined) return [{ field: '', reason: `cannot be checked: ${found.problem}` }];
  return found.value.slice(0, MAX_PROBLEMS).map(problemOf);
}
