import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { ROLES } from '../roles.ts';
import type { ExitCode } from './exit.ts';
import { collect, enterFolder, once, wholeNumber } from './option-values.ts';
import { warn } from './terminal.ts';

const APP = 'the file whose default export is the app';
const AGENT = 'may be left out when the app has one';
const VERSION = 'of an agent that was saved over REST (default: the highest active one)';

const { version } = createRequire(import.meta.url)('refold/package.json') as { version: string };

/** A command's file is loaded only when it runs, so that no command pays for another's imports. */
const lazily =
  <Arguments extends unknown[]>(load: () => Promise<{ default(...args: Arguments): Promise<ExitCode> }>) =>
  async (...args: Arguments): Promise<void> => {
    const code = await (await load()).default(...args);
    process.exitCode ||= code;
  };

export const program = new Command('refold')
  .description('Runs AI agents, and records everything that they do. Settings are variables, also read from .env.')
  .version(version)
  .configureOutput({ outputError: (message) => warn(message.replace(/^error: /, '')) });

/** Adds a command that takes the filters of src/cli/run-filters.ts. */
const selectingRuns = (name: string): Command =>
  program
    .command(name)
    .option('--agent <name>', 'only runs of this agent', once)
    .option('--status <status>', 'only with this status, such as waiting_input or failed', once)
    .option('--thread <id>', 'only of this thread', once)
    .option('--tenant <tenant>', 'only of this tenant', once)
    .option('--release <release>', 'only those created by this release of the app', once)
    .option('--since <time>', 'only those created since then: 2026-03-14, "2026-03-14 09:30" (UTC), 30m or 2d', once)
    .option('--before <time>', 'only those created before then', once)
    .option('--limit <count>', 'only the newest so many', wholeNumber);

program
  .command('init')
  .description('make a project with an agent, a test and a Dockerfile; no file is overwritten')
  .argument('[folder]', 'by default, the current one')
  .action(lazily(() => import('./commands/init.ts')));

program
  .command('dev')
  .description('serve an app on loopback with no token needed, and reload it when its source changes')
  .argument('<app>', APP)
  .action(lazily(() => import('./commands/dev.ts')));

program
  .command('serve')
  .description('serve an app to callers with tokens; needs JWT_SECRET or JWT_JWKS_URL')
  .argument('<app>', APP)
  .addOption(new Option('--role <role>', 'do only one of the three jobs').choices(ROLES).default('all'))
  .action(lazily(() => import('./commands/serve.ts')));

program
  .command('mcp')
  .description("serve an app's tools and agents to the MCP client that starts it, over standard input and output")
  .argument('<app>', APP)
  .option('--dir <folder>', 'start in this folder, which has .env and .refold', enterFolder)
  .option('--scope <scope>', 'act with only this scope, and not as an admin; may be repeated', collect)
  .action(lazily(() => import('./commands/mcp.ts')));

program
  .command('check')
  .description("list the mistakes in an app's agents, flows and triggers, and run nothing")
  .argument('<app>', APP)
  .action(lazily(() => import('./commands/check.ts')));

program
  .command('graph')
  .description('print a flow as a Mermaid diagram')
  .argument('<app>', APP)
  .argument('[flow]', AGENT)
  .action(lazily(() => import('./commands/graph.ts')));

program
  .command('token')
  .description('print a token signed with JWT_SECRET')
  .argument('<user>', "the user's id")
  .option('--role <role>', 'a role, such as admin; may be repeated', collect)
  .option('--tenant <tenant>', "the user's tenant")
  .option('--scope <scope>', 'a scope, or * for all; may be repeated', collect)
  .option('--expires-in <seconds>', 'how long it lasts (default: a day)', wholeNumber)
  .action(lazily(() => import('./commands/token.ts')));

program
  .command('chat')
  .description('talk to an agent, and answer what it asks')
  .argument('<app>', APP)
  .argument('[agent]', AGENT)
  .option('--thread <id>', 'continue this conversation, or open it')
  .option('--workflow-version <number>', VERSION, wholeNumber)
  .action(lazily(() => import('./commands/chat.ts')));

program
  .command('run')
  .description('run an agent once, and print its output')
  .usage('[options] <app> [agent] <input>')
  .argument('<app>', APP)
  .argument('[agent]', AGENT)
  .argument('[input]', 'text or JSON')
  .option('--thread <id>', 'continue this conversation, or open it')
  .option('--workflow-version <number>', VERSION, wholeNumber)
  .addHelpText('after', '\nExits with 0 on success, 1 if the run failed or was cancelled, 3 if it waits for a person.')
  .action(lazily(() => import('./commands/run.ts')));

selectingRuns('runs')
  .description("list every user's runs, newest first; 20, unless --limit says otherwise")
  .action(lazily(() => import('./commands/runs.ts')));

selectingRuns('cancel')
  .description('cancel runs: those named, or the unfinished ones that match the filters')
  .argument('[run-id...]', 'as "refold runs" lists them')
  .option('--dry-run', 'list them, and change nothing')
  .action(lazily(() => import('./commands/cancel.ts')));

selectingRuns('replay')
  .description("check that today's code would do what recorded runs did; it calls no model or tool")
  .argument('<app>', APP)
  .argument('[run-id...]', 'by default, every run that matches the filters')
  .option('--jobs <count>', 'threads, each of which loads the app (default: one for each core, up to 4)', wholeNumber)
  .addHelpText('after', '\nExits with 0 if all match, and otherwise with 1.')
  .action(lazily(() => import('./commands/replay.ts')));

selectingRuns('retry')
  .description("finish failed runs on today's code, keeping what succeeded; with filters, those that failed")
  .argument('<app>', APP)
  .argument('[run-id...]', 'also of a run that succeeded although items of a map failed')
  .option('--allow <agent>', 'give this agent again a task that it may have begun; may be repeated', collect)
  .option('--dry-run', 'list them, and start nothing')
  .action(lazily(() => import('./commands/retry.ts')));

program
  .command('fork')
  .description('try a run again from one of its steps, with a change and no side effect')
  .argument('<app>', APP)
  .argument('<run-id>', 'as "refold runs" lists it')
  .option('--step <path>', 'the first step that is not taken from the record (default: the beginning)')
  .option('--instructions <text>', 'in place of those of the agent, or of the llm step')
  .option('--model <name>', 'provider/name')
  .option('--result <value>', "JSON or text, in place of that step's output")
  .option('--current-code', "with today's definition, and not the one that the run had")
  .option('--allow <name>', 'let this tool or agent have its effect; may be repeated', collect)
  .action(lazily(() => import('./commands/fork.ts')));

selectingRuns('eval')
  .description(
    'score a candidate against a baseline, on a dataset or on recorded runs (100, unless --limit says otherwise)',
  )
  .argument('<app>', APP)
  .argument('[run-id...]', 'as "refold runs" lists them')
  .option('--dataset <file>', 'CSV or JSON Lines, with an input or a run_id for each case')
  .option('--score-only', 'score the recorded runs, and run nothing')
  .option('--model <name>', "the candidate's model, as provider/name")
  .option('--instructions <text>', "the candidate's instructions")
  .option('--baseline <app>', 'another version of the app, to compare with')
  .option('--allow <name>', 'let this tool or agent have its real effect; may be repeated', collect)
  .option('--evaluator <name>', 'use only this evaluator; may be repeated', collect)
  .option('--threshold <score>', 'fail below this mean: 0.8 for all, or NAME=0.8; may be repeated', collect)
  .option('--max-drop <score>', "fail if a mean is more than this below the baseline's; given likewise", collect)
  .option('--junit <file>', 'also write the results as JUnit XML')
  .option('--concurrency <count>', 'cases at once', wholeNumber, 4)
  .option('--timeout <seconds>', 'cancel a run after this long', wholeNumber, 600)
  .option('--afresh', 'do not go on with an interrupted eval')
  .action(lazily(() => import('./commands/eval.ts')));

program
  .command('pause')
  .description("hold an agent's work on every server of this store; with no name, list those that are paused")
  .argument('[agent]', 'an agent or a flow')
  .option('--reason <text>', 'for whoever finds it paused')
  .option('--force', 'even if nothing of that name has run yet')
  .action(lazily(() => import('./commands/pause.ts')));

program
  .command('unpause')
  .description("let an agent's work go on")
  .argument('<agent>', 'as "refold pause" lists it')
  .action(lazily(() => import('./commands/unpause.ts')));

program
  .command('show')
  .description('show a run as a timeline')
  .argument('<run-id>', 'as "refold runs" lists it')
  .action(lazily(() => import('./commands/show.ts')));

program
  .command('sql')
  .description('run one read-only query on the tables')
  .argument('<query>', 'a SELECT, in the dialect of the read database')
  .option('--csv', 'print CSV')
  .action(lazily(() => import('./commands/sql.ts')));

program
  .command('rebuild')
  .description('refold the tables from the log, beside the live ones, and then swap them')
  .action(lazily(() => import('./commands/rebuild.ts')));

program
  .command('export')
  .description('write the whole log as JSON Lines: the backup, and the way to another database')
  .argument('[file]', 'by default, standard output')
  .option('--run <id>', 'write only this run, with all that it needs, for replay() in a test')
  .action(lazily(() => import('./commands/export.ts')));

program
  .command('import')
  .description('add an exported log to the event store; it may be run again')
  .argument('[file]', 'by default, standard input')
  .action(lazily(() => import('./commands/import.ts')));

const user = program.command('user').description('manage the users who log in with a password');

user
  .command('add')
  .description('register a user; the password is asked for, or read from standard input')
  .argument('<username>', '3 to 32 letters, digits, "_" or "-"')
  .option('--tenant <tenant>', "the user's tenant, which never changes")
  .option('--email <address>', "the user's address")
  .option('--password <password>', 'other users of this machine can see it; prefer standard input')
  .option('--role <role>', 'a role, such as admin; may be repeated', collect)
  .option('--scope <scope>', 'a scope, or * for all; may be repeated', collect)
  .action(lazily(() => import('./commands/user-add.ts')));

for (const command of [...program.commands, ...user.commands]) {
  // On a parent, the option would be taken before its subcommand saw it.
  if (command !== user) command.option('--json', 'print JSON');
}
