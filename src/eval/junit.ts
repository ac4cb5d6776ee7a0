import { type CaseResult, casesOf, scoreIn } from './case.ts';
import { type Check, clears, valueFor } from './checks.ts';
import type { Report } from './report.ts';

type Ending = 'failure' | 'error' | 'skipped';

type TestCase = { name: string; seconds?: number; ending?: Ending; message: string };

/** XML cannot hold these even as references. */
const UNWRITABLE = /[^\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

const escaped = (text: string): string =>
  text.replace(UNWRITABLE, '\uFFFD').replace(/[<>&"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);

const attributes = (values: Record<string, string | number | undefined>): string =>
  Object.entries(values)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escaped(String(value))}"`))
    .join('');

function counts(tests: readonly TestCase[]): Record<string, number> {
  const count = (wanted: Ending): number => tests.filter(({ ending }) => ending === wanted).length;
  return { tests: tests.length, failures: count('failure'), errors: count('error'), skipped: count('skipped') };
}

function testOf(each: CaseResult, evaluator: string, checks: readonly Check[]): TestCase {
  const { id: name, baseline, candidate, error } = each;
  const given = candidate?.scores[evaluator];
  if (!candidate || !given) return { name, ending: 'error', message: error ?? '' };
  const seconds = candidate.latency_ms / 1000;
  if (given.status === 'skipped') return { name, seconds, ending: 'skipped', message: 'The scorer does not apply.' };
  const before = scoreIn(baseline, evaluator);
  const scored = given.score === null ? 'The scorer failed' : `Score ${given.score}`;
  const message =
    `${scored}${before === null ? '' : `, baseline ${before}`}, run ${candidate.run_id}. ${given.reason ?? ''}`.trim();
  if (given.status === 'failed') return { name, seconds, ending: 'error', message };
  const misses = checks.some((check) => {
    const value = check.evaluator === evaluator ? valueFor(check, each) : null;
    return value !== null && !clears(check, value);
  });
  return { name, seconds, ending: misses ? 'failure' : undefined, message };
}

const checkTest = ({ evaluator, kind, passed, message }: Check): TestCase => ({
  name: `${evaluator} ${kind}`,
  ending: passed ? undefined : 'failure',
  message,
});

function testXml(classname: string, { name, seconds, ending, message }: TestCase): string {
  const inner = ending ? `<${ending}${attributes({ message })}/>` : `<system-out>${escaped(message)}</system-out>`;
  return `    <testcase${attributes({ classname, name, time: seconds })}>${inner}</testcase>`;
}

/** A suite for each evaluator, in which a case fails if it misses a limit by itself, and a suite of the checks. */
export function junitOf({ eval_id, evaluators, checks, cases }: Report): string {
  const suites = evaluators.map(({ name }) => ({
    name,
    tests: casesOf(cases, name).map((each) => testOf(each, name, checks)),
  }));
  if (checks.length > 0) suites.push({ name: 'refold eval', tests: checks.map(checkTest) });
  const { skipped: _notOfTheRoot, ...totals } = counts(suites.flatMap(({ tests }) => tests));
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: `refold eval ${eval_id}`, ...totals })}>`,
    ...suites.flatMap(({ name, tests }) => [
      `  <testsuite${attributes({ name, ...counts(tests) })}>`,
      ...tests.map((test) => testXml(name, test)),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ].join('\n');
}
