// Runs inside a server under test. It notes each point that the process passes, and signals the process at the one
// that the test has chosen.
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const trail = join(process.env.TRAP_FOLDER, 'trail');
const trap = join(process.env.TRAP_FOLDER, 'trap');

export function reach(name) {
  const earlier = readFileSync(trail, 'utf8').split('\n');
  const point = `${name} #${earlier.filter((line) => line.startsWith(`${name} #`)).length + 1}`;
  appendFileSync(trail, `${point}\n`);
  const [wanted, signal] = existsSync(trap) ? JSON.parse(readFileSync(trap, 'utf8')) : [];
  if (wanted !== point) return;
  rmSync(trap);
  process.kill(process.pid, signal);
}
