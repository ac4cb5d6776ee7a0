import { FRONTEND_SERVICE } from '../definition/definition.ts';
import { Code } from '../identifiers.ts';

/** The tools of these would pass for a front end's or a flow. */
const RESERVED = [FRONTEND_SERVICE, 'flow'];

export const ServerCode = Code.refine((code) => !RESERVED.includes(code), 'is reserved: choose another');
