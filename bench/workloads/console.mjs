import assert from 'node:assert/strict';
import { once } from 'node:events';
import express from 'express';
import { createJiti } from 'jiti';
import { app, flow, start } from 'refold';
import { range, round } from '../peers/work.mjs';
import { untilProjected } from '../projected.mjs';

const { chromiumPath, launchBrowser } = await createJiti(import.meta.url, { fsCache: false }).import(
  '../../test/harness/chromium.ts',
);

/** Each item is an iteration and a step within it. */
const ITEMS = 2500;
const ROUNDS = 5;

const steps = (begin) =>
  begin.map('all', { items: 'input', concurrency: 32, steps: (each) => each.step('one', (n) => ({ n })) });
const wide = app({ flows: [flow({ name: 'wide', steps })] });

const median = (values) => round(values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)]);

/** Runs in the page. Gives the time from the start of navigation to the first frame after a step is drawn. */
function untilDrawn() {
  globalThis.drawn = new Promise((resolve) => {
    const look = () =>
      document.querySelector('[role=treeitem]')
        ? setTimeout(() => resolve(performance.now()))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
  });
}

async function timeOpening(browser, url) {
  const page = await browser.newPage();
  await page.addInitScript(untilDrawn);
  await page.goto(url);
  const ms = await page.evaluate('drawn');
  await page.getByRole('tree').press('End');
  await page.getByRole('heading', { name: `all/${ITEMS - 1}/one` }).waitFor();
  await page.close();
  return ms;
}

export const consoleOpening = {
  lacks: chromiumPath ? undefined : 'Chromium',
  columns: ['steps', 'open_ms', 'after_restart_ms'],
  async measure(job) {
    const options = {
      env: job.env,
      expose: ['rest', 'console'],
      authenticate: () => ({ id: 'root', roles: ['admin'] }),
    };
    let runtime = await start(wide, options);
    const { id } = await runtime.run('wide', range(ITEMS));
    await untilProjected(job, 1);
    const server = express()
      .use((req, res, next) => runtime.router(req, res, next))
      .listen(0, '127.0.0.1');
    await once(server, 'listening');
    const origin = `http://127.0.0.1:${server.address().port}`;
    const { data } = await (await fetch(`${origin}/api/runs/${id}/timeline`)).json();
    assert.ok(data.steps.length >= 2 * ITEMS);

    const browser = await launchBrowser();
    const [cold, warm] = [[], []];
    for (const _ of range(ROUNDS)) {
      await runtime.stop();
      runtime = await start(wide, options);
      for (const times of [cold, warm]) times.push(await timeOpening(browser, `${origin}/console#/run?id=${id}`));
    }
    await browser.close();
    await runtime.stop();
    return { steps: data.steps.length, open_ms: median(warm), after_restart_ms: median(cold) };
  },
  targets: ({ open_ms, after_restart_ms }) => [
    { what: 'ms to open a run of 5,000 steps', value: open_ms, atMost: 1000 },
    { what: 'ms to open it when the server has to fold it first', value: after_restart_ms, atMost: 1000 },
  ],
};
