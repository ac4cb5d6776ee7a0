/** Columns of text that the tables of an older refold lack. Its nodes go on working once they are added. */
export const ADDED_COLUMNS = [
  { table: 'heartbeats', column: 'offer' },
  { table: 'due', column: 'lane' },
] as const;
