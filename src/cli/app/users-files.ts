import { isAbsolute, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const REFOLD_FOLDER = fileURLToPath(new URL('../', import.meta.resolve('refold')));

/** Whether the user wrote this file, as opposed to installing it. */
export const isUsersFile = (path: string): boolean =>
  isAbsolute(path) && !path.startsWith(REFOLD_FOLDER) && !path.split(sep).includes('node_modules');
