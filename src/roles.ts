export const ROLES = ['all', 'api', 'worker', 'projector'] as const;

/** Which of a server's three jobs a process does. */
export type Role = (typeof ROLES)[number];

export const servesApi = (role: Role): boolean => role === 'all' || role === 'api';

export const performs = (role: Role): boolean => role === 'all' || role === 'worker';

export const projects = (role: Role): boolean => role === 'all' || role === 'projector';
