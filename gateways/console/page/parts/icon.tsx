const THUMB =
  'M2.5 7.5h2.5v6h-2.5zM5 7.5l2.5-5c1.2 0 2 1 1.7 2.2L8.8 6.5h3.4c.9 0 1.5.8 1.3 1.6l-1 4.3c-.2.7-.7 1.1-1.4 1.1H5';

const PATHS = {
  runs: 'M2.5 4h6M5 8h7M8.5 12h5',
  chat: 'M2.5 4.5a1.5 1.5 0 0 1 1.5-1.5h8a1.5 1.5 0 0 1 1.5 1.5v5a1.5 1.5 0 0 1-1.5 1.5H7l-3 2.5V11a1.5 1.5 0 0 1-1.5-1.5z',
  inbox: 'M2.5 9l1.7-5.5h7.6L13.5 9v3.5h-11zM2.5 9H6l.7 1.5h2.6L10 9h3.5',
  charts: 'M3.5 13V9M8 13V3M12.5 13V6.5',
  theme: 'M13 9.5A5.5 5.5 0 0 1 6.5 3a5.3 5.3 0 1 0 6.5 6.5z',
  leave: 'M6.5 3h-3v10h3M7 8h6.5M11 5.5L13.5 8 11 10.5',
  fork: 'M4.5 2.5v11M4.5 11c0-3.5 7-2 7-6.5v-2M9.5 4.5l2-2 2 2',
  next: 'M6.5 4.5L10 8l-3.5 3.5',
  close: 'M4 4l8 8M12 4l-8 8',
  check: 'M3.5 8.5l3 3 6-7',
  alert: 'M8 2.5l6 10.5H2zM8 7v2.5M8 11.3v.1',
  plus: 'M8 3.5v9M3.5 8h9',
  up: THUMB,
  down: THUMB,
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
