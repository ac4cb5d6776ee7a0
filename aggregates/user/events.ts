/** The events of one change share a revision. The first is 1. */
type Revised = { at: string; revision: number };

export type UserEvent = Revised &
  (
    | {
        type: 'UserRegistered';
        userId: string;
        tenant?: string;
        passwordId: string;
        roles: string[];
        scopes: string[];
        content: { username: string; email: string | null };
      }
    | { type: 'UserRenamed'; content: { username: string } }
    | { type: 'EmailChanged'; content: { email: string | null } }
    | { type: 'PasswordChanged'; passwordId: string }
    | { type: 'GrantsChanged'; roles: string[]; scopes: string[]; by: string }
    /** Uses up the revision of a change that stalled, so that the change can never take effect. */
    | { type: 'ChangeAbandoned' }
    /** The marker that is left of a deleted user. */
    | { type: 'UserDeleted'; userId: string; tenant?: string; by: string }
  );
