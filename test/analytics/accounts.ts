import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { query } from '../harness/databases.ts';

export const manual = readFileSync(new URL('../../docs/analytics.md', import.meta.url), 'utf8');

/** Runs the manual's block that has this title for a new account, and gives that account's URL. */
export async function analystAt(url, title) {
  const name = `analyst_${randomBytes(6).toString('hex')}`;
  const [, block] = new RegExp(`\`\`\`sql\n-- ${title}.*\n([^\`]+)`).exec(manual);
  const own = block.replaceAll('analyst', name).replaceAll('refold.', `${new URL(url).pathname.slice(1)}.`);
  const isPostgres = url.startsWith('postgres');
  onTestFinished(() => query(url, `${isPostgres ? `drop owned by ${name}; ` : ''}drop user if exists ${name}`));
  for (const statement of own.trim().split(/(?<=;)\n/)) await query(url, statement);
  return Object.assign(new URL(url), { username: name, password: 'choose-a-password' }).href;
}
