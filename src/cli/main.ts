#!/usr/bin/env node
import { loadEnvFile } from './env-file.ts';
import { EXIT, reportFailure } from './exit.ts';
import { program } from './program.ts';

const streams = [process.stdout, process.stderr];

for (const stream of streams) {
  stream.on('error', ({ code }: NodeJS.ErrnoException) => {
    // A reader that has seen enough, such as `head`, is no failure. Output lost to a full disk is.
    if (code !== 'EPIPE') process.exitCode = EXIT.failed;
  });
}

try {
  await program.hook('preAction', loadEnvFile).parseAsync();
} catch (error) {
  reportFailure(error);
  process.exitCode = EXIT.failed;
}

// The app may hold timers or connections of its own, which would keep the process alive.
await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write('', flushed))));
process.exit();
