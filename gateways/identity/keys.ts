import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';

/** No refusal holds a secret. */
export type Keys = {
  /** The secret that a `credential_ref` names, to be sent as a bearer token. */
  credential(ref: string): Result<string>;
  /** The same, if it is long enough to sign with. */
  signingCredential(ref: string): Result<string>;
  /** What a local agent signs with. Every process with the same root secret derives the same. */
  localSecret(agentCode: string): Result<string>;
  /** Encrypts the text. It opens only for the same `purpose`, so it cannot be moved to another record. */
  seal(text: string, purpose: string): Result<string>;
  open(sealed: string, purpose: string): Result<string>;
};

const MIN_SIGNING_BYTES = 32;
const CIPHER = 'aes-256-gcm';
const FORMAT = 'v1.';
const [KEY_BYTES, IV_BYTES, TAG_BYTES] = [32, 12, 16];

const NO_ROOT = refused(
  'SERVICE_UNAVAILABLE',
  'This needs a key. Set REFOLD_SECRET to the same value in every process: "openssl rand -hex 32" makes one.',
);
const OTHER_ROOT = refused('SERVICE_UNAVAILABLE', 'Stored credentials cannot be read with this REFOLD_SECRET.');

/** A local delegation needs a dozen keys, and deriving one costs more than using it. */
const derived = new LRUCache<string, Buffer, { root: string; use: string }>({
  max: 1024,
  memoMethod: (_name, _stale, { context: { root, use } }) =>
    Buffer.from(hkdfSync('sha256', root, 'refold', use, KEY_BYTES)),
});

const derive = (root: string, use: string): Buffer =>
  derived.memo(JSON.stringify([root, use]), { context: { root, use } });

function decrypt(root: string, bytes: Buffer, purpose: string): string | undefined {
  try {
    const iv = bytes.subarray(0, IV_BYTES);
    const decipher = createDecipheriv(CIPHER, derive(root, 'sealing'), iv, { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(purpose)).setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/** The first of `roots` signs and seals. The others still open what they once sealed. */
export function createKeys(credentials: ReadonlyMap<string, string>, roots: () => readonly string[]): Keys {
  const credential = (ref: string): Result<string> => {
    const secret = credentials.get(ref);
    const message = `There is no credential ${JSON.stringify(ref)}. Add it to A2A_AUTH_CREDENTIALS_JSON.`;
    return secret === undefined ? refused('SERVICE_UNAVAILABLE', message) : ok(secret);
  };
  const withRoot = (use: (root: string) => string): Result<string> => {
    const [root] = roots();
    return root === undefined ? NO_ROOT : ok(use(root));
  };
  return {
    credential,
    signingCredential(ref) {
      const secret = credential(ref);
      if (!secret.ok || Buffer.byteLength(secret.value) >= MIN_SIGNING_BYTES) return secret;
      const message = `Credential ${JSON.stringify(ref)} in A2A_AUTH_CREDENTIALS_JSON needs ${MIN_SIGNING_BYTES} bytes or more to sign with.`;
      return refused('SERVICE_UNAVAILABLE', message);
    },
    localSecret: (agentCode) => withRoot((root) => derive(root, `agent ${agentCode}`).toString('hex')),
    seal: (text, purpose) =>
      withRoot((root) => {
        const iv = randomBytes(IV_BYTES);
        const cipher = createCipheriv(CIPHER, derive(root, 'sealing'), iv).setAAD(Buffer.from(purpose));
        const parts = [iv, cipher.update(text), cipher.final(), cipher.getAuthTag()];
        return FORMAT + Buffer.concat(parts).toString('base64url');
      }),
    open(sealed, purpose) {
      const bytes = Buffer.from(sealed.slice(FORMAT.length), 'base64url');
      for (const root of roots()) {
        const text = decrypt(root, bytes, purpose);
        if (text !== undefined) return ok(text);
      }
      return roots().length === 0 ? NO_ROOT : OTHER_ROOT;
    },
  };
}
