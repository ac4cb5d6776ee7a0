const KEY = 'refold:theme';

export function restoreTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? '';
}

/** Switching back to the system's own theme follows the system again. */
export function switchTheme(): void {
  if (localStorage.getItem(KEY)) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark');
  restoreTheme();
}
