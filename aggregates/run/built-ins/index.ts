import type { BuiltInName } from '../../definition/definition.ts';
import type { Step } from '../state.ts';
import type { BuiltIn } from './built-in.ts';
import { delegate } from './delegate.ts';
import { plan } from './plan.ts';
import { requestInput } from './request-input.ts';

export const BUILT_INS: Record<BuiltInName, BuiltIn> = { plan, request_input: requestInput, delegate };

export const builtInOf = ({ name, call }: Step): BuiltIn | undefined =>
  call?.runner === 'built_in' ? BUILT_INS[name as BuiltInName] : undefined;
