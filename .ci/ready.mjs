// Installs what is missing and builds what is stale, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json');

if (!installed) console.error('Installing dependencies. SQLite may have to be compiled, which takes a few minutes.');
// `npm ci` builds too, through the prepare script.
const command = installed ? 'npm run --silent build' : 'npm ci --include=dev';
process.exit(spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] }).status ?? 1);
