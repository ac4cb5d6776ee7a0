import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { session } from './api/client.ts';
import { Login } from './login.tsx';
import { Shell } from './shell.tsx';
import { restoreTheme } from './theme.ts';

/** It asks for a login only once the server has, so `refold dev` and a host app's own login need none. */
function Console() {
  const [isSignedOut, setSignedOut] = useState(false);
  useEffect(() => session.onEnd(() => setSignedOut(true)), []);
  return isSignedOut ? <Login onDone={() => setSignedOut(false)} /> : <Shell />;
}

restoreTheme();
render(<Console />, document.body.appendChild(document.createElement('div')));
