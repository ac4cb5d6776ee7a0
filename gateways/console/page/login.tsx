import { useState } from 'preact/hooks';
import { get, ICON, post, session } from './api/client.ts';
import { useAction } from './api/hooks.ts';
import { Segments, withFields } from './parts/controls.tsx';
import { Problem } from './parts/states.tsx';

const WAYS = { password: 'Password', token: 'Token' };

/** It may have been copied with its header's "Bearer", or across the lines of a terminal. */
function tokenIn(pasted: string): string {
  const token = pasted.replace(/^\s*Bearer\s/i, '').replace(/\s/g, '');
  if (!/^[!-~]+$/.test(token)) throw new Error('That is not a token. "refold token USER" prints one.');
  return token;
}

export function Login({ onDone }: { onDone(): void }) {
  const [way, setWay] = useState('password');
  const { perform, error } = useAction();
  const signIn = withFields(({ token, ...credentials }) =>
    perform(async () => {
      session.begin(token ? tokenIn(token) : (await post<{ token: string }>('auth/login', credentials)).token);
      await get('api/agents/published?limit=1');
      onDone();
    }),
  );
  return (
    <main class="login">
      <form class="card form" onSubmit={signIn}>
        <img src={ICON} alt="" width="40" height="40" />
        <h1>Sign in to refold</h1>
        <Segments label="Sign in with" value={way} options={WAYS} onChange={setWay} />
        {way === 'password' ? (
          <>
            <label>
              Username
              <input name="username" autocomplete="username" required />
            </label>
            <label>
              Password
              <input name="password" type="password" autocomplete="current-password" required />
            </label>
          </>
        ) : (
          <label key="token">
            Bearer token
            <input name="token" type="password" autocomplete="off" required />
            <small>
              <code>refold token USER</code> prints one.
            </small>
          </label>
        )}
        <Problem message={error?.message} />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
