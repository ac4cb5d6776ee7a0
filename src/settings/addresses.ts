import { z } from 'zod';
import { isAllowance } from '../../gateways/outbound/address.ts';
import { list, listOrNone, lowerCaseList } from './values.ts';

const isWebUrl = (text: string): boolean => URL.canParse(text) && /^https?:$/.test(new URL(text).protocol);

export const origins = list
  .refine(
    (words) => words.every((text) => isWebUrl(text) && !text.includes('*')),
    'must list origins, such as https://shop.example',
  )
  .transform((words) => words.map((text) => new URL(text).origin));

export const hostNames = lowerCaseList.refine(
  (words) => words.every((name) => /^([\w.-]+|\[[\da-f:]+\])$/.test(name)),
  'must list host names with no port, such as tools.example',
);

// Whoever can change the keys in transit can sign in as anyone.
export const keysUrl = z
  .string()
  .refine(
    (text) => isWebUrl(text) && /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/])/.test(new URL(text).href),
    'must be an https URL, or an http one on loopback',
  );

export const baseUrl = keysUrl
  .refine((text) => !/[?#@]/.test(text), 'must hold no user name, query or fragment')
  .transform((text) => new URL(text).href.replace(/\/$/, ''));

export const allowances = listOrNone.refine(
  (words) => words.every(isAllowance),
  'must list private, loopback, link-local or ranges such as 10.1.0.0/16',
);
