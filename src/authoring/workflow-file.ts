import { isUtf8 } from 'node:buffer';
import { channel } from 'node:diagnostics_channel';
import { readFileSync, statSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Json } from '../../aggregates/json.ts';
import { SetupError } from '../setup-error.ts';
import { parseWorkflowText, type WorkflowFormat } from './workflow-text.ts';

const MAX_FILE_BYTES = 2 * 1024 * 1024;

const FORMATS: Record<string, WorkflowFormat> = { '.json': 'json', '.yaml': 'yaml', '.yml': 'yaml' };

/** Tells the path of each file that is sought, so that `dev` can watch it. */
export const workflowFiles = channel('refold:workflow-file');

/** What the file holds, for `compileWorkflow` to judge. It throws a SetupError that names the file and the line. */
export function readWorkflowFile(location: string | URL): Json {
  const path = typeof location === 'string' ? location : fileURLToPath(location);
  const mistake = (problem: string): SetupError => new SetupError(`${path}: ${problem}`);
  const format = FORMATS[extname(path).toLowerCase()];
  if (!format) throw mistake('The name of a workflow file must end in .json, .yaml or .yml.');
  workflowFiles.publish(resolve(path));
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile()) throw mistake('There is no such file.');
  if (file.size > MAX_FILE_BYTES) throw mistake('It is larger than the limit of 2 MiB.');
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw mistake('It is not UTF-8 text. Save it as UTF-8.');
  const parsed = parseWorkflowText(bytes.toString(), format);
  if (parsed.problem !== undefined) throw mistake(parsed.problem);
  return parsed.value;
}
