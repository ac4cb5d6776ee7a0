import { describe, expect, test } from 'vitest';
import { EXAMPLE, project } from '../cli/refold.ts';
import { lacksBrowser, useBrowser } from '../harness/browser.ts';
import { token } from '../harness/server.ts';
import { button, confine, mountDesk, signIn, textOf } from './desk.ts';

const newPage = useBrowser();
const MARKUP = '<img src=x onerror=alert(1)><b>bold</b> &amp; [a](javascript:alert(1))';

const link = (page, name) => page.getByRole('link', { name });
const selected = (page) => page.getByRole('treeitem', { selected: true });

async function say(page, text) {
  await button(page, 'Send').waitFor();
  await page.getByLabel('Message').fill(text);
  await page.keyboard.press('Enter');
}

describe.skipIf(lacksBrowser)('in Chromium', () => {
  test("under `refold dev`, a fork of the example's refund gives a new answer, and no second refund", async () => {
    const shop = project();
    const { url, seen, api } = await shop.listening(['dev', EXAMPLE]);
    const page = confine(await newPage(), url);
    await page.goto(/Console +(\S+)/.exec(seen.stdout)[1]);
    await link(page, 'Start a chat').click();
    await say(page, 'Please refund order 1001');
    await button(page, 'Approve').click();
    await link(page, 'Open the run').click();
    await page.getByRole('treeitem', { name: 'turn-2' }).click();
    const [{ run_id }] = (await api('GET', '/api/runs')).body.data;
    const recorded = async () => (await api('GET', `/api/runs/${run_id}/events`)).body.data;
    const [before, refunds] = [await recorded(), shop.ledger()];
    expect(refunds).toMatchObject([{ orderId: '1001', amountCents: 4999 }]);

    await button(page, 'Fork from here').click();
    const instructions = page.getByLabel('Instructions');
    await expect.poll(() => instructions.inputValue()).toContain('You help the customers');
    await instructions.fill(`${await instructions.inputValue()}\nEnd each answer with "Sorry for the trouble."`);
    await page.getByLabel('Tools that may run').fill('orders.nothing');
    await button(page, 'Fork').click();
    await textOf(page.getByRole('dialog').getByRole('alert')).toContain("none of the run's tools");
    await page.getByLabel('Tools that may run').clear();
    await button(page, 'Fork').click();

    const [original, fork] = ['Original', 'Fork'].map((name) => page.getByRole('region', { name, exact: true }));
    await textOf(fork.getByRole('region', { name: 'Answer' })).toMatch(
      /\$49.99 for order 1001. Sorry for the trouble.$/,
    );
    await textOf(original.getByRole('region', { name: 'Answer' })).toMatch(/\$49.99 for order 1001.$/);
    await textOf(fork.getByRole('tree')).toMatch(
      /turn-1 model recorded orders.lookup tool recorded turn-2 model \d.* orders.refund tool recorded/,
    );
    await textOf(fork.getByRole('region', { name: 'Request' })).toMatch(
      /matches the recorded digest .*"Sorry for the trouble/,
    );
    expect(shop.ledger()).toEqual(refunds);
    expect(await recorded()).toEqual(before);
  });

  test("a failed run is retried, and forked with a step's result edited", async () => {
    const desk = await mountDesk();
    const { id } = await desk.runtime.run('nightly', 'Monday');
    const page = await signIn(await newPage(), desk, `run?id=${id}`);
    await textOf(page.getByRole('region', { name: 'Answer' })).toContain('The warehouse is shut.');
    desk.seen.isBroken = false;
    await button(page, 'Retry').click();
    await textOf(page.getByRole('main')).toMatch(/Trigger retry .* Answer Exported\. .* load tool recorded/);
    await page.getByRole('tree').press('End');
    await textOf(page.getByRole('complementary')).toContain('Exported.');
    await button(page, 'Fork from here').press('Enter');
    await page.getByLabel('Result of this step').fill('Skipped.');
    await button(page, 'Fork').click();
    await textOf(page.getByRole('region', { name: 'Answer' })).toBe('Answer Exported. Answer Skipped.');
  });

  test('a password or a token signs in, until the user signs out or the token is revoked', async () => {
    const desk = await mountDesk();
    const account = { username: 'ada', email: 'ada@example.com', password: 'long enough' };
    const { id } = (await desk.api('POST', '/api/users', account)).body.data;
    await desk.runtime.run('clerk', 'Not for Ada');
    const page = confine(await newPage(), desk.url);
    await page.goto(`${desk.url}/console`);
    async function logIn(password) {
      await page.getByLabel('Username').fill('ada');
      await page.getByLabel('Password').fill(password);
      await page.keyboard.press('Enter');
    }
    await logIn('wrong');
    await textOf(page.getByRole('alert')).toMatch(/password/);
    await logIn(account.password);
    await page.getByText('No runs yet').waitFor();
    await page.reload();
    await page.getByText('No runs yet').waitFor();
    await desk.api('DELETE', `/api/users/${id}`);
    await link(page, 'Charts').click();

    await button(page, 'Token').click();
    for (const [pasted, says] of [
      ['nonsense', /token/],
      ['“quoted”', /not a token/],
    ]) {
      await page.getByLabel('Bearer token').fill(pasted);
      await page.keyboard.press('Enter');
      await textOf(page.getByRole('alert')).toMatch(says);
    }
    await page.getByLabel('Bearer token').fill(` Bearer ${desk.admin} `);
    await page.keyboard.press('Enter');
    await textOf(page.getByRole('region', { name: 'Failures' })).toContain('0% of 1 run');
    await button(page, 'Sign out').click();
    await page.getByLabel('Username').waitFor();
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });

  test('a chat shows text as text, keeps its approval over a reload, takes a thumb and can be stopped', async () => {
    const authenticate = ({ headers }) => (headers.cookie === 'user=ada' ? { id: 'ada' } : null);
    const desk = await mountDesk({ authenticate });
    const page = confine(await newPage(), desk.url);
    await page.context().addCookies([{ name: 'user', value: 'ada', url: desk.origin }]);
    await page.goto(`${desk.url}/console#/chat`);
    const said = page.getByRole('log');
    await say(page, MARKUP);
    await textOf(said).toContain(`${MARKUP} Heard ${MARKUP}`);
    await button(page, 'Bad answer').click();
    await page.getByRole('button', { name: 'Bad answer', pressed: true }).waitFor();

    await say(page, `pay ${MARKUP}`);
    await button(page, 'Approve').waitFor();
    await page.reload();
    await textOf(page.getByRole('form', { name: 'Approval desk.pay' })).toContain(MARKUP);
    expect(await page.locator('main img, main b').count()).toBe(0);
    await button(page, 'Approve').click();
    await textOf(said).toContain('Got {"receipt":1}');
    expect(desk.seen.payments).toEqual([MARKUP]);

    await say(page, 'wait');
    await textOf(said).toContain('desk_wait');
    await page.reload();
    await textOf(said).toContain('desk_wait');
    await button(page, 'Stop').click();
    await button(page, 'Send').waitFor();
    await link(page, 'Its runs').click();
    await textOf(page.locator('tbody td:first-child')).toBe('cancelled success success');
    await page.getByRole('row').last().getByRole('link').click();
    await textOf(page.getByRole('main')).toContain('Scores feedback 0');
    await page.getByRole('treeitem', { name: 'turn-1' }).click();
    await textOf(page.getByRole('region', { name: 'Request' })).toContain('only an admin');
    expect(await page.locator('main img, main b').count()).toBe(0);
  });

  test("an approver's inbox edits and denies calls, and neither Enter nor a second click approves one", async () => {
    const desk = await mountDesk();
    for (const note of ['first', 'second \u202e001'])
      await desk.runtime.run('clerk', `wire ${note}`, { principal: { id: 'ada' } });
    const page = await signIn(await newPage(), desk, 'inbox', await token('meg', { scopes: ['boss'] }));
    await link(page, 'Inbox 2').waitFor();
    const [first, second] = [page.getByRole('form').first(), page.getByRole('form').last()];
    await textOf(second).toContain('second \\u202e001');
    await button(second, 'Approve').hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await second.getByLabel('Reason').fill('Too much');
    await page.keyboard.press('Enter');
    await button(second, 'Deny').click();
    await link(page, 'Inbox 1').waitFor();
    await button(first, 'Edit').click();
    for (const [edit, says] of [['{note: 1}', 'must be JSON'], ['{"note": "edited"}']]) {
      await first.getByLabel('Arguments').fill(edit);
      await button(first, 'Approve').click();
      await textOf(page.getByRole('main')).toContain(says ?? 'Nothing waits for you');
    }
    const outputs = async () => (await desk.api('GET', '/api/runs')).body.data.map(({ output }) => output);
    await expect.poll(outputs).toEqual([expect.stringContaining('Too much'), 'Got {"receipt":1}']);
    expect(desk.seen.payments).toEqual(['edited']);
  });

  test('a run is followed live into its sub-run and its graph, and back through its events, by keyboard', async () => {
    const desk = await mountDesk();
    await desk.api('POST', '/api/runs', { agent_code: 'order', run_id: 'r', input: 'wait here' });
    const page = await signIn(await newPage(), desk, 'run?id=r');
    const [steps, panel] = [page.getByRole('tree'), page.getByRole('complementary', { name: 'Step' })];
    await textOf(steps).toContain('desk.wait tool running');
    const { version } = (await desk.api('GET', '/api/runs/r')).body.data;
    desk.gate.open();
    await textOf(steps).toMatch(/turn-2 model \$0\.004 .* review ask waiting/);

    await steps.focus();
    for (const key of ['Home', 'ArrowRight', 'ArrowDown']) await page.keyboard.press(key);
    await textOf(panel).toContain('Tokens 1,000 in, 200 out Cost $0.004');
    await textOf(panel).toContain('matches the recorded digest system Keep the desk. user wait here');
    for (const key of ['ArrowLeft', 'ArrowLeft', 'ArrowDown']) await page.keyboard.press(key);
    await textOf(selected(page)).toContain('review');
    expect(await page.getByRole('treeitem').count()).toBe(3);

    await button(page, 'Graph').click();
    const nodes = page.getByRole('region', { name: 'Graph' }).getByRole('button');
    await textOf(nodes).toBe('prepare agent · success review interrupt · waiting ship tool · not started');
    await page.getByRole('combobox', { name: 'ship' }).selectOption('No');
    await page.getByLabel('boxes').fill('3');
    await page.keyboard.press('Enter');
    await textOf(page.getByRole('region', { name: 'Answer' })).toContain('{ "ship": false, "boxes": 3 }');
    await textOf(page.getByRole('main')).toContain('Cost $0.00 With sub-runs $0.008');

    await page.getByRole('slider').fill(String(version));
    await textOf(nodes).toMatch(/prepare agent · (running|waiting) review interrupt · not started/);
    await button(page, 'Steps').click();
    await page.getByRole('slider').press('Home');
    await textOf(page.getByRole('main')).toMatch(
      /order queued .* Event 1 of .* RunCreated .* No step has been scheduled/,
    );
    await page.keyboard.press('End');
    await textOf(steps).toContain('ship tool');
  });

  test('of a long run only the rows in sight are drawn, and the last can be reached', async () => {
    const desk = await mountDesk();
    const { id } = await desk.runtime.run(
      'wide',
      Array.from({ length: 100 }, (_, n) => n),
    );
    const page = await signIn(await newPage(), desk, `run?id=${id}`);
    await page.getByRole('tree').press('End');
    await textOf(page.getByRole('complementary')).toMatch(/all\/99\/one .* Result 99/);
    await textOf(selected(page)).toContain('one');
    expect(await page.getByRole('treeitem').count()).toBeLessThan(50);
    const [row, tree] = [await selected(page).boundingBox(), await page.getByRole('tree').boundingBox()];
    expect(row.y + row.height).toBeCloseTo(tree.y + tree.height, -1);
  });

  test('runs are filtered and charted, in either theme, and an outage is told and outlived', async () => {
    const desk = await mountDesk();
    const { id } = await desk.runtime.run('clerk', 'Hello');
    await desk.runtime.run('nightly', 'Monday');
    await desk.api('POST', `/api/runs/${id}/feedback`, { rating: 'up' });
    const page = await signIn(await newPage({ colorScheme: 'dark' }), desk, 'runs');
    const [main, rows] = [page.getByRole('main'), page.locator('tbody tr')];
    await textOf(rows).toMatch(/^failed nightly Monday .* success clerk Hello .* 1,200 \$0\.004 just now$/);
    await page.getByLabel('Status').selectOption('failed');
    await textOf(rows).toMatch(/^failed nightly [^$]*\$0\.00 just now$/);
    await page.getByLabel('Agent').selectOption('clerk');
    await textOf(main).toContain('No run fits');

    const background = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
    expect(await background()).toBe('rgb(15, 16, 21)');
    await button(page, 'Switch theme').click();
    await page.reload();
    await page.getByLabel('Open a run by its id').fill('a/b?c');
    expect(await background()).toBe('rgb(246, 246, 249)');
    await page.keyboard.press('Enter');
    await textOf(page.getByRole('alert')).toContain('There is no run "a/b?c"');

    await page.context().setOffline(true);
    await link(page, 'Charts').click();
    await textOf(page.getByRole('alert')).toContain('The server cannot be reached');
    await page.context().setOffline(false);
    await button(page, 'Last 30 days').click();
    await textOf(main).toMatch(/Cost \$0\.004 .* Latency \d.* Failures 50% of 2 runs .* Scores 1 given feedback/);
    const scores = page.getByRole('region', { name: 'Scores' });
    await scores.getByText('Figures').press('Enter');
    await textOf(scores.getByRole('cell').last()).toBe('1.00');
  });
});
